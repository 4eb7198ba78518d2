package enrol

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hypkit/lib/catalog"
	"hypkit/lib/redact"
	"hypkit/lib/statefile"
)

// Layer is what hypkit reads of a config layer.
type Layer struct {
	Version int
	Plugins []struct{ Name string }
	Sinks   map[string]struct {
		Plugin string
		Config json.RawMessage
	}
	FirstSyncHold *bool    `json:"first_sync_hold"`
	SyncRepos     []string `json:"sync_repos"` // nil if there is no list
	Redaction     struct {
		CustomPatterns []redact.Pattern `json:"custom_patterns"`
	}
}

// Validate refuses another version, whose restrictions might go unread.
func (l *Layer) Validate() error {
	if l.Version != 2 {
		return fmt.Errorf("its version is %d, not 2", l.Version)
	}
	return nil
}

// Sources returns the sources whose plugins the layer names.
func (l *Layer) Sources() (sources []string) {
	for _, source := range catalog.Sources {
		if slices.ContainsFunc(l.Plugins, func(p struct{ Name string }) bool { return catalog.ClientID(p.Name) == catalog.Plugin(source) }) {
			sources = append(sources, source)
		}
	}
	return sources
}

// SyncRepos returns the repository list in force, or nil.
func (m *Machine) SyncRepos() []string {
	if m.Central.SyncRepos != nil {
		return m.Central.SyncRepos
	}
	return m.Local.SyncRepos
}

func localLayerPath(state statefile.Dir) string {
	return cmp.Or(os.Getenv("HYP_CONFIG"), filepath.Join(filepath.Dir(string(state)), "hypaware-config.json"))
}

// OrgConfig is the org's answer to a request for its config.
type OrgConfig struct {
	statefile.Version
	ETag     string          `json:"etag,omitempty"`
	Document json.RawMessage `json:"config,omitempty"` // empty if the org has none

	layer Layer
}

// Layer returns the config of a validated answer.
func (c *OrgConfig) Layer() Layer { return c.layer }

// Validate also parses the document.
func (c *OrgConfig) Validate() error {
	if len(c.Document) == 0 {
		return c.Version.Validate()
	}
	return errors.Join(c.Version.Validate(), statefile.Parse(c.Document, &c.layer))
}

// save keeps the last config if the org now has none. It drops sinks, which may hold a token.
func (c *OrgConfig) save(state statefile.Dir) error {
	if len(c.Document) == 0 {
		if found, err := (*statefile.Watch)(nil).Load(orgConfigPath(state), &OrgConfig{}); found {
			return err
		}
		return statefile.Save(orgConfigPath(state), c)
	}
	var keys map[string]json.RawMessage
	err := json.Unmarshal(statefile.Text(c.Document), &keys)
	if delete(keys, "sinks"); err == nil {
		c.Document, err = json.Marshal(keys)
	}
	if err != nil {
		return err
	}
	return statefile.Save(orgConfigPath(state), c)
}

// SaveConfig stores the org's answer.
func (m *Machine) SaveConfig(ctx context.Context, config *OrgConfig) error {
	if m.Answered && len(config.Document) == 0 {
		return nil
	}
	return m.whileEnrolled(ctx, func() error { return config.save(m.state) })
}
