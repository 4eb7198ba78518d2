// Package config reads a config layer: the org's document, or the owner's hypaware-config.json.
//
// Keys that hypkit doesn't know are left alone, but a slip in one that it obeys is an error, since the
// rule would have no effect:
//
//	config.Check([]byte(`{"version":2,"syncRepos":["git.example.com/acme"]}`))
//	// the key "syncRepos" would have no effect; did you mean "sync_repos"?
package config

import (
	"encoding/json"
	"fmt"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/redact"
)

// Layer is what hypkit reads of a config layer.
type Layer struct {
	Version       int             `json:"version"`
	Plugins       []Plugin        `json:"plugins"`
	Sinks         map[string]Sink `json:"sinks"`
	FirstSyncHold *bool           `json:"first_sync_hold"`
	OwnerRecall   *bool           `json:"owner_recall"`
	SyncRepos     []string        `json:"sync_repos"` // nil if there is no list
	Redaction     struct {
		CustomPatterns []redact.Pattern `json:"custom_patterns"`
	} `json:"redaction"`
}

// Plugin turns a source on.
type Plugin struct {
	Name string `json:"name"`
}

// Sink is one of HypAware's exporters.
type Sink struct {
	Plugin string          `json:"plugin"`
	Config json.RawMessage `json:"config"`
}

// ObeyedKeys makes this a file that people edit.
func (*Layer) ObeyedKeys() statefile.Keys {
	return statefile.Keys{
		"version": nil, "first_sync_hold": nil, "owner_recall": nil, "sync_repos": nil,
		"plugins":   {"name": nil},
		"sinks":     {statefile.AnyKey: {"plugin": nil, "config": nil}},
		"redaction": {"custom_patterns": {"pattern": nil, "flags": nil}},
	}
}

// Validate refuses another version, whose restrictions might go unread, and spells sync_repos in one way.
func (l *Layer) Validate() (err error) {
	if l.Version != 2 {
		return fmt.Errorf("its version is %d, not 2", l.Version)
	}
	l.SyncRepos, err = policy.ParseRepos(l.SyncRepos)
	return err
}

// Sources returns the sources whose plugins the layer names, sorted.
func (l *Layer) Sources() (sources []string) {
	var names []string
	for _, plugin := range l.Plugins {
		names = append(names, catalog.ClientID(plugin.Name))
	}
	for _, source := range catalog.Sources {
		if slices.Contains(names, catalog.Plugin(source)) {
			sources = append(sources, source)
		}
	}
	return sources
}

// Check returns the reason for which a machine would refuse the document, or nil.
func Check(document []byte) error {
	var layer Layer
	if err := statefile.Parse(document, &layer); err != nil {
		return err
	}
	_, err := redact.New(layer.Redaction.CustomPatterns)
	return err
}
