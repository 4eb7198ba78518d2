package enrol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/redact"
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
