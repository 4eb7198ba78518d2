// Package gemini reads Gemini CLI's chats.
//
// A message that changes is written again under its id, and the last copy counts. What a rewind undoes
// was still said, so it is kept. The directory is in no line, but in a file beside the chats.
package gemini

import (
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/base/statefile"
)

const id = "gemini"

// Client is Gemini CLI.
var Client = agents.Client{
	ID:     id,
	Home:   home{agents.Folders{Dir: ".gemini", Inside: []string{"tmp"}}},
	Source: source{},
}

type home struct{ agents.Folders }

// Roots allows for a variable that stands for the home, and for macOS's sandbox, under which Gemini may
// write only to the user's cache.
func (h home) Roots() (roots []string, byVariable bool) {
	dir := agents.DirectoryIn("GEMINI_CLI_HOME")
	byVariable = dir != ""
	if !byVariable {
		dir = agents.DirectoryIn("HOME")
	}
	if dir == "" {
		return nil, false
	}
	return append(h.RootsIn(filepath.Join(dir, h.Dir)), h.RootsIn(filepath.Join(dir, ".cache", h.Dir))...), byVariable
}

func (h home) RootsUnder(dir string) []string {
	roots := h.Folders.RootsUnder(dir)
	if sandboxed := h.RootsIn(filepath.Join(dir, ".cache", h.Dir)); statefile.Exists(sandboxed[0]) {
		return append(h.RootsIn(filepath.Join(dir, h.Dir)), sandboxed...)
	}
	return roots
}

type source struct{}

func (source) Format() string { return id }

func (source) Holds(_, dir, name string) bool {
	return (lines.IsNamed(name) || strings.HasSuffix(name, ".json")) && strings.Contains(dir, "/chats/")
}

func (source) Skips(_, _, _ string) bool { return false }

func (source) LastingName(path string) string { return lines.LastingName(path) }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	var log lines.Log
	return lines.Read(from, newReader(from.Path, &log), &log, take)
}
