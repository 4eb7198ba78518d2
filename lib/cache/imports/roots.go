package imports

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
)

// location says where a client keeps its transcripts.
type location struct {
	variable string   // names the client's own directory, in place of dir under the home
	dir      string   // under the home
	inside   []string // the folders of transcripts, in the client's own directory
}

func locationOf(client string) location {
	switch client {
	case Codex:
		return location{"CODEX_HOME", ".codex", []string{"sessions", "archived_sessions"}}
	case Gemini:
		return location{"GEMINI_CLI_HOME", ".gemini", []string{"tmp"}}
	case Copilot:
		return location{"COPILOT_HOME", ".copilot", []string{"session-state"}}
	}
	return location{"CLAUDE_CONFIG_DIR", ".claude", []string{"projects"}}
}

func (l location) rootsIn(dir string) []string {
	var roots []string
	for _, name := range l.inside {
		roots = append(roots, filepath.Join(dir, name))
	}
	return roots
}

// desktopFolder holds the sessions that Claude Desktop runs in a home of their own.
const desktopFolder = "local-agent-mode-sessions"

// DefaultRoots returns where the client keeps its transcripts for this user, whether or not it has any.
// byVariable says whether one of the client's own variables chose the place.
func DefaultRoots(client string) (roots []string, byVariable bool) {
	where := locationOf(client)
	home := os.Getenv("HOME")
	dir := os.Getenv(where.variable)
	byVariable = dir != ""
	if rest, found := strings.CutPrefix(dir, "~/"); found {
		dir = filepath.Join(home, rest)
	}
	switch {
	case byVariable && client == Gemini: // its variable stands for the home
		roots = where.rootsIn(filepath.Join(dir, where.dir))
	case byVariable:
		roots = where.rootsIn(dir)
	case home != "":
		roots = where.rootsIn(filepath.Join(home, where.dir))
	}
	if client == catalog.Desktop && home != "" {
		support := filepath.Join(home, "Library", "Application Support")
		roots = append(roots,
			filepath.Join(support, "Claude-3p", desktopFolder), filepath.Join(support, "Claude", "Claude-3p", desktopFolder))
	}
	for i, root := range roots {
		if absolute, err := filepath.Abs(root); err == nil {
			roots[i] = absolute
		}
	}
	return roots, byVariable
}

// RootsUnder returns the client's roots, given an absolute directory that a user named: a home, the
// client's own directory, or a folder of transcripts.
func RootsUnder(client, dir string) []string {
	where := locationOf(client)
	for _, own := range []string{filepath.Join(dir, where.dir), dir} {
		roots := where.rootsIn(own)
		if slices.ContainsFunc(roots, isDirectory) {
			return roots
		}
	}
	if filepath.Base(dir) == where.dir {
		return where.rootsIn(dir)
	}
	return []string{dir}
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Found reports whether the client has transcripts in its default place on this machine.
func Found(client string) bool {
	roots, _ := DefaultRoots(client)
	return FoundIn(client, roots)
}

// FoundIn reports whether the client has transcripts under the roots. It lists their files, and for the
// two Claude clients, which share a tree, reads the start of each until one is the client's.
func FoundIn(client string, roots []string) bool {
	var room []byte
	for _, root := range roots {
		tree := TreeOf(client, root)
		files, _ := tree.List()
		for _, file := range files {
			if tree.Format != catalog.Claude {
				return true
			}
			if room == nil {
				room = make([]byte, 256<<10)
			}
			if ClaudeClient(file.Path, firstEntrypoint(file.Path, room)) == client {
				return true
			}
		}
	}
	return false
}

// ClaudeClient returns whose a Claude session is, given its file and its first entrypoint.
func ClaudeClient(path, entrypoint string) string {
	inOwnHome := strings.Contains(path, "/"+desktopFolder+"/")
	if inOwnHome || entrypoint == catalog.Desktop || entrypoint == "claude-desktop-3p" {
		return catalog.Desktop
	}
	return catalog.Claude
}

// DesktopEntrypointOfParent returns the entrypoint of a subagent's session if that is Desktop's, and
// otherwise "". The subagent's own file may name another, or none.
func DesktopEntrypointOfParent(path, session string) string {
	if !strings.HasPrefix(filepath.Base(path), "agent-") {
		return ""
	}
	parent, _, isNested := strings.Cut(path, "/subagents/")
	if !isNested {
		parent = filepath.Join(filepath.Dir(path), filepath.Base(session))
	}
	entrypoint := firstEntrypoint(parent+".jsonl", make([]byte, 64<<10))
	if ClaudeClient("", entrypoint) != catalog.Desktop {
		return ""
	}
	return entrypoint
}

// firstEntrypoint returns the first entrypoint among as much of a file's start as fits in room.
func firstEntrypoint(path string, room []byte) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	filled := 0
	for size := 4 << 10; size <= len(room); size *= 4 {
		n, err := io.ReadFull(file, room[filled:size])
		filled += n
		_, rest, _ := bytes.Cut(room[:filled], []byte(`"entrypoint":`))
		if fields := bytes.SplitN(rest, []byte(`"`), 3); len(fields) == 3 {
			return string(fields[1])
		}
		if err != nil {
			break
		}
	}
	return ""
}
