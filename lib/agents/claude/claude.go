// Package claude reads the transcripts of Claude Code and Claude Desktop, which share a folder.
//
// Each line names its own session and directory. A response is one line for each block, with tool
// results in between. A subagent has a file of its own, under its parent's session id.
package claude

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/rowfile"
)

var folders = agents.Folders{Dir: ".claude", Variable: "CLAUDE_CONFIG_DIR", Inside: []string{"projects"}}

// The two clients.
var (
	Code    = agents.Client{ID: catalog.Claude, Home: folders, Source: source{}}
	Desktop = agents.Client{ID: catalog.Desktop, Home: desktopHome{folders}, Source: source{}}
)

// desktopFolder holds the sessions that Claude Desktop runs in a home of their own.
const desktopFolder = "local-agent-mode-sessions"

type desktopHome struct{ agents.Folders }

func (h desktopHome) Roots() (roots []string, byVariable bool) {
	roots, byVariable = h.Folders.Roots()
	if home := agents.DirectoryIn("HOME"); home != "" {
		support := filepath.Join(home, "Library", "Application Support")
		roots = append(roots,
			filepath.Join(support, "Claude-3p", desktopFolder), filepath.Join(support, "Claude", "Claude-3p", desktopFolder))
	}
	return roots, byVariable
}

type source struct{}

func (source) Format() string { return catalog.Claude }

func (source) Holds(_, dir, name string) bool {
	_, nested, isDesktops := strings.Cut(dir, "/"+desktopFolder+"/")
	return lines.IsNamed(name) && (!isDesktops || strings.Contains("/"+nested, "/.claude/projects/"))
}

func (source) Skips(_, _, name string) bool { return name == "tool-results" }

func (source) LastingName(path string) string { return lines.LastingName(path) }

func (source) Owner(path string) string { return clientOf(path, firstEntrypoint(path)) }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	var log lines.Log
	return lines.Read(from, newReader(from, &log), &log, take)
}

// clientOf returns whose a line is, given its file and its entrypoint.
func clientOf(path, entrypoint string) string {
	if strings.Contains(path, "/"+desktopFolder+"/") {
		return catalog.Desktop
	}
	return catalog.Source(catalog.Claude, entrypoint)
}

// desktopEntrypointOfParent returns the entrypoint of a subagent's session if that is Desktop's, and
// otherwise "". The subagent's own file may name another, or none.
func desktopEntrypointOfParent(path, session string) string {
	parent, _, isNested := strings.Cut(path, "/subagents/")
	if !isNested {
		parent = filepath.Join(filepath.Dir(path), filepath.Base(session))
	}
	entrypoint := firstEntrypoint(parent + ".jsonl")
	if catalog.Source(catalog.Claude, entrypoint) != catalog.Desktop {
		return ""
	}
	return entrypoint
}

// firstEntrypoint returns the entrypoint of the first line that gives a version, if that is among the first few.
func firstEntrypoint(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	start := bufio.NewScanner(file)
	start.Buffer(nil, rowfile.MaxRowBytes)
	for n := 0; n < 64 && start.Scan(); n++ {
		record := jsonscan.Value(bytes.TrimPrefix(start.Bytes(), []byte("\uFEFF")))
		if entrypoint := record.Get("entrypoint"); entrypoint != nil || record.Get("version") != nil {
			return entrypoint.Text()
		}
	}
	return ""
}
