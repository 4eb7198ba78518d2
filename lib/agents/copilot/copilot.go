// Package copilot reads the events of GitHub Copilot CLI. Each message is whole when it is written.
package copilot

import (
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
)

const id = "copilot"

// Client is Copilot CLI.
var Client = agents.Client{
	ID:     id,
	Home:   agents.Folders{Dir: ".copilot", Variable: "COPILOT_HOME", Inside: []string{"session-state"}},
	Source: source{},
}

type source struct{}

func (source) Format() string { return id }

// Holds takes <session>/events.jsonl, and the older <session>.jsonl.
func (source) Holds(root, dir, name string) bool {
	return lines.IsNamed(name) && (dir == root || strings.HasPrefix(name, "events."))
}

// Skips passes over what a session's tools saved.
func (source) Skips(root, dir, _ string) bool { return dir != root }

func (source) LastingName(path string) string {
	name := lines.LastingName(path)
	if name == "events.jsonl" {
		return filepath.Base(filepath.Dir(path))
	}
	return name
}

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	var log lines.Log
	return lines.Read(from, newReader(from.Path, &log), &log, take)
}
