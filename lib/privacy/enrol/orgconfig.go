package enrol

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
)

// OrgConfig is the org's answer to a request for its config.
type OrgConfig struct {
	statefile.Version
	ETag     string         `json:"etag,omitempty"`
	Document map[string]any `json:"config,omitempty"` // nil if the org has none

	Layer Layer `json:"-"`
}

// NewOrgConfig reads an org's document. It drops the sinks, which may hold a token.
func NewOrgConfig(etag string, document []byte) (*OrgConfig, error) {
	c := &OrgConfig{Version: statefile.V1, ETag: etag}
	if err := json.Unmarshal(document, &c.Document); err != nil {
		return nil, errors.New("it is not a JSON object")
	}
	delete(c.Document, "sinks")
	return c, c.Validate()
}

// Validate also fills in Layer.
func (c *OrgConfig) Validate() error {
	if c.Document == nil {
		return c.Version.Validate()
	}
	document, err := json.Marshal(c.Document)
	return errors.Join(err, c.Version.Validate(), statefile.Parse(document, &c.Layer))
}

// save keeps the last config if the org now has none.
func (c *OrgConfig) save(state statefile.Dir) error {
	if found, err := statefile.Load(orgConfigPath(state), &OrgConfig{}); found && c.Document == nil {
		return err
	}
	return statefile.Save(orgConfigPath(state), c)
}

// SaveConfig stores the org's answer, if it is news.
func (m *Machine) SaveConfig(ctx context.Context, config *OrgConfig) error {
	isSame := reflect.DeepEqual(config.Document, m.config.Document)
	if m.Answered && (config.Document == nil || isSame && config.ETag == m.config.ETag) {
		return nil
	}
	err := m.whileEnrolled(ctx, func() error { return config.save(m.state) })
	if err != nil || isSame {
		return err
	}
	return journal.Append(ctx, m.state, journal.Changes("the org's config changed")...)
}

// ETag returns the tag of the stored config, or "".
func (m *Machine) ETag() string { return m.config.ETag }
