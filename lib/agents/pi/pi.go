// Package pi reads Pi's sessions, and lends the reading of their entries to OpenClaw, which writes the same.
//
// An entry is appended whole, once it is final. Entries form a tree, and abandoned branches are kept, since
// they were said too.
package pi

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

const id = "pi"

// Client is Pi.
var Client = agents.Client{
	ID:     id,
	Home:   home{agents.Folders{Dir: ".pi/agent", Variable: "PI_CODING_AGENT_DIR", Inside: []string{"sessions"}}},
	Source: source{},
}

type home struct{ agents.Folders }

// Roots adds the folders to which a variable or the user's settings have moved the sessions.
func (h home) Roots() (roots []string, byVariable bool) {
	roots, byVariable = h.Folders.Roots()
	if len(roots) == 0 {
		return nil, false
	}
	settings := jsonscan.Parse(agents.ReadSmallFile(filepath.Join(filepath.Dir(roots[0]), "settings.json")))
	bySetting := settings.Get("sessionDir").Text()
	if rest, found := strings.CutPrefix(bySetting, "~/"); found {
		bySetting = filepath.Join(agents.DirectoryIn("HOME"), rest)
	}
	chosen := agents.DirectoryIn("PI_CODING_AGENT_SESSION_DIR")
	for _, dir := range []string{bySetting, chosen} {
		if filepath.IsAbs(dir) && !slices.Contains(roots, filepath.Clean(dir)) {
			roots = append(roots, filepath.Clean(dir))
		}
	}
	return roots, byVariable || chosen != ""
}

type source struct{}

func (source) Format() string { return id }

func (source) Holds(_, _, name string) bool { return lines.IsNamed(name) }

func (source) Skips(_, _, _ string) bool { return false }

func (source) LastingName(path string) string { return lines.LastingName(path) }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	return NewFile(&dialect).Read(from, take)
}

var dialect = Dialect{Client: id, Product: "Pi", NewestVersion: 3, MessageID: messageID}

// messageID is HypAware's, since an entry's own id is unique only in its file.
func messageID(s *State, entry string) string {
	text := jsonscan.AppendJavaScriptString([]byte("["), s.Session)
	text = jsonscan.AppendJavaScriptString(append(text, ','), s.HeaderCwd)
	text = jsonscan.AppendJavaScriptString(append(text, ','), entry)
	sum := sha256.Sum256(append(text, ']'))
	return "pi:" + hex.EncodeToString(sum[:])
}
