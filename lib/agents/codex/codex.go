// Package codex reads Codex's rollouts, of all three generations.
//
// A header and each turn's context say where the items after them were made, and a count of tokens
// follows each response. A fork may begin with a copy of its parent's lines.
package codex

import (
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
)

const id = "codex"

// Client is the command line, the editor's extension and the desktop app alike.
var Client = agents.Client{
	ID:     id,
	Home:   agents.Folders{Dir: ".codex", Variable: "CODEX_HOME", Inside: []string{"sessions", "archived_sessions"}},
	Source: source{},
}

type source struct{}

func (source) Format() string { return id }

func (source) Holds(_, _, name string) bool {
	if strings.HasSuffix(name, ".json") {
		return strings.HasPrefix(name, "rollout-")
	}
	return lines.IsNamed(name) && name != "history.jsonl" && name != "session_index.jsonl"
}

func (source) Skips(_, _, _ string) bool { return false }

func (source) LastingName(path string) string { return lines.LastingName(path) }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	var log lines.Log
	return lines.Read(from, newReader(from, &log), &log, take)
}

// threadOf returns the thread that a rollout's file is named after.
func threadOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	if thread := agents.UUIDIn(name); thread != "" {
		return thread
	}
	const stamped = len("rollout-2026-11-02T09-00-00-")
	if len(name) > stamped && name[stamped-1] == '-' {
		return name[stamped:]
	}
	return strings.TrimPrefix(name, "rollout-")
}

// homeOf returns Codex's own directory, given a rollout in it.
func homeOf(path string) string {
	at := max(strings.LastIndex(path, "/sessions/"), strings.LastIndex(path, "/archived_sessions/"))
	if at < 0 {
		return filepath.Dir(path)
	}
	return path[:at]
}
