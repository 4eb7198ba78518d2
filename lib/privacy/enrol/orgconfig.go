package enrol

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/config"
)

// OrgConfig is hypkit's copy of the org's answer to a request for its config.
type OrgConfig struct {
	statefile.Version
	ETag     string         `json:"etag,omitempty"`
	Document map[string]any `json:"config,omitempty"` // nil if the org has none
	// HypAware is set where HypAware enrolled the machine, and so has a copy of its own.
	HypAware *besideHypAware `json:"beside_hypaware,omitempty"`

	Layer config.Layer `json:"-"`
}

type besideHypAware struct {
	URL       string    `json:"url"`
	FetchedAt time.Time `json:"fetched_at"`
	LayerTime time.Time `json:"layer_time"` // when HypAware had last written its own copy
}

func ownConfigPath(state statefile.Dir) string { return state.HypkitPath("org-config.json") }
func besideConfigPath(state statefile.Dir) string {
	return state.HypkitPath("hypaware-org-config.json")
}

func (m *Machine) orgConfigPath() string {
	if m.By == ByHypAware {
		return besideConfigPath(m.state)
	}
	return ownConfigPath(m.state)
}

// NewOrgConfig reads an org's document. It drops the sinks, which may hold a token.
func NewOrgConfig(etag string, document []byte) (*OrgConfig, error) {
	c := &OrgConfig{Version: statefile.V1, ETag: etag}
	if err := statefile.Parse(document, &c.Layer); err != nil {
		return nil, err
	}
	c.Layer.Sinks = nil
	err := json.Unmarshal(statefile.Text(document), &c.Document)
	delete(c.Document, "sinks")
	return c, err
}

// Validate also fills in Layer.
func (c *OrgConfig) Validate() error {
	if c.Document == nil {
		return c.Version.Validate()
	}
	document, err := json.Marshal(c.Document)
	return errors.Join(err, c.Version.Validate(), statefile.Parse(document, &c.Layer))
}

// saveAtJoin keeps the last config if the org now has none.
func (c *OrgConfig) saveAtJoin(path string) error {
	found, err := statefile.Load(path, &OrgConfig{})
	if found && c.Document == nil {
		return err
	}
	return statefile.Save(path, c)
}

func (m *Machine) useCopy(stored OrgConfig) {
	m.orgConfig = stored
	m.copyApplies = true
	m.Answered = true
	if stored.Document != nil {
		m.Central = stored.Layer
	}
}

// loadCopy applies hypkit's copy on a machine that HypAware enrolled, unless HypAware's own is newer.
// That includes the seed of a later `hyp join`.
func (m *Machine) loadCopy(watch *statefile.Watch) error {
	var stored OrgConfig
	found, err := watch.Load(m.orgConfigPath(), &stored)
	if !found || err != nil || stored.HypAware == nil || stored.HypAware.URL != m.URL {
		return err
	}
	theirsIsNewer := m.layerTime.After(stored.HypAware.FetchedAt) && !m.layerTime.Equal(stored.HypAware.LayerTime)
	hasLeft := !m.HasCentralLayer && !stored.HypAware.LayerTime.IsZero() // and the sink is now the local config's
	if !theirsIsNewer && !hasLeft {
		m.useCopy(stored)
	}
	return nil
}

// DropVoidCopy removes the copy of the org's config that `hyp leave` has made void. The caller holds
// the policy lock.
func (m *Machine) DropVoidCopy() error {
	if m.By == ByHypAware {
		return nil
	}
	return statefile.Discard(besideConfigPath(m.state))
}

// SaveConfig stores the org's answer to a request made at the given time, if it is news. An answer
// that the org has no config keeps the last one.
func (m *Machine) SaveConfig(ctx context.Context, answer *OrgConfig, asked time.Time) error {
	isSame := reflect.DeepEqual(answer.Document, m.orgConfig.Document)
	if m.Answered && answer.Document == nil || m.copyApplies && isSame && answer.ETag == m.orgConfig.ETag {
		return nil
	}
	if m.By == ByHypAware {
		answer.HypAware = &besideHypAware{m.URL, asked, m.layerTime}
	}
	err := m.whileEnrolled(ctx, func() error { return statefile.Save(m.orgConfigPath(), answer) })
	if err != nil || isSame {
		return err
	}
	return journal.Append(ctx, m.state, journal.Changes("the org's config changed")...)
}

// ETag returns the tag of hypkit's copy of the config, or "" if none applies.
func (m *Machine) ETag() string { return m.orgConfig.ETag }

// AllowsRecall reports whether the org's config lets a machine have a session deleted. HypAware's server
// refuses all the same, and its config doesn't say so.
func (m *Machine) AllowsRecall() bool {
	return m.URL != "" && (m.Central.OwnerRecall == nil || *m.Central.OwnerRecall)
}
