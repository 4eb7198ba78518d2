// Package openclaw reads OpenClaw's sessions: those in each agent's database, and the older, reset and cold
// ones in files beside it. Their entries are Pi's.
//
// A session's directory is only the agent's workspace. Where it really worked shows in its calls and results.
package openclaw

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/agents/lines"
	"hypkit/lib/agents/pi"
)

const (
	id           = "openclaw"
	product      = "OpenClaw"
	databaseName = "openclaw-agent.sqlite"
)

// Client is OpenClaw.
var Client = agents.Client{
	ID:     id,
	Home:   home{agents.Folders{Dir: ".openclaw", Variable: "OPENCLAW_STATE_DIR", Inside: []string{"agents"}}},
	Source: source{},
	Notice: fmt.Sprintf(agents.ChatNotice, product),
}

type home struct{ agents.Folders }

// Roots allows for a variable that stands for the home.
func (h home) Roots() (roots []string, byVariable bool) {
	if agents.DirectoryIn(h.Variable) != "" {
		return h.Folders.Roots()
	}
	chosen := agents.DirectoryIn("OPENCLAW_HOME")
	dir := cmp.Or(chosen, agents.DirectoryIn("HOME"))
	if dir == "" {
		return nil, false
	}
	return append(h.RootsIn(filepath.Join(dir, h.Dir)), h.otherRoots(dir)...), chosen != ""
}

// RootsUnder is part of agents.Home.
func (h home) RootsUnder(dir string) []string {
	if others := h.otherRoots(dir); others != nil {
		return append(h.RootsIn(filepath.Join(dir, h.Dir)), others...)
	}
	return h.Folders.RootsUnder(dir)
}

// otherRoots returns those of the profiles in a home, and of OpenClaw's former name.
func (h home) otherRoots(dir string) (roots []string) {
	entries, _ := os.ReadDir(dir) // a home that can't be listed shows none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), h.Dir+"-") || entry.Name() == ".clawdbot" && entry.IsDir() {
			roots = append(roots, h.RootsIn(filepath.Join(dir, entry.Name()))...)
		}
	}
	return roots
}

type source struct{}

func (source) Format() string { return id }

// Holds takes agent/openclaw-agent.sqlite, and the transcripts in sessions and sessions/cold.
func (source) Holds(_, dir, name string) bool {
	if name == databaseName {
		return true
	}
	isTranscript := lines.IsNamed(name) || strings.Contains(name, ".jsonl.reset.") || isDeleted(name)
	isPlaced := strings.HasSuffix(dir, "/sessions/") || strings.HasSuffix(dir, "/sessions/cold/")
	return isTranscript && isPlaced && !strings.Contains(name, ".trajectory.") && !strings.HasSuffix(name, ".tmp")
}

func isDeleted(name string) bool { return strings.Contains(name, ".jsonl.deleted.") }

// Skips passes over all else that an agent keeps, such as its own home for Codex.
func (source) Skips(root, dir, name string) bool {
	return dir != root && name != "agent" && name != "sessions" && name != "cold"
}

// LastingName is the name before a reset.
func (source) LastingName(path string) string {
	if filepath.Base(path) == databaseName {
		return path
	}
	name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	return name
}

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	if filepath.Base(from.Path) == databaseName {
		return database.Read(from, store{from}, take)
	}
	return readFile(from, take)
}

var dialect = pi.Dialect{Client: id, Product: product, NewestVersion: 4, MessageID: messageID, ByBlocks: true}

// messageID is the entry's own id. Those of older files are so short that they repeat between sessions.
func messageID(s *pi.State, entry string) string {
	const shortID = 8
	if len(entry) <= shortID {
		return s.Session + ":" + entry
	}
	return entry
}
