// Package cursor reads the chats of Cursor's editor and of its command line.
//
// Both keep a session as a graph of blobs, each named by its hash, of which only the current root's count. The
// editor also keeps it as a list of bubbles, which are all that older sessions have.
package cursor

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/base/statefile"
)

const (
	id             = "cursor"
	product        = "Cursor"
	editorDatabase = "state.vscdb"
	chatDatabase   = "store.db"
	editorFolder   = "Cursor/User/globalStorage"
)

// Client is the editor and the command line alike.
var Client = agents.Client{ID: id, Home: home{}, Source: source{}}

type home struct{}

func (home) Roots() (roots []string, byVariable bool) {
	dir := agents.DirectoryIn("HOME")
	config := agents.DirectoryIn("XDG_CONFIG_HOME")
	own := agents.DirectoryIn("CURSOR_CONFIG_DIR")
	byVariable = config != "" || own != ""
	if dir == "" {
		return nil, false
	}
	if own == "" && config != "" {
		own = filepath.Join(config, "cursor")
	}
	config = cmp.Or(config, filepath.Join(dir, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(dir, "Library/Application Support")
	}
	return append(chatsIn(cmp.Or(own, filepath.Join(dir, ".cursor"))), filepath.Join(config, editorFolder)), byVariable
}

func chatsIn(dir string) []string {
	return []string{filepath.Join(dir, "chats"), filepath.Join(dir, "acp-sessions")}
}

// RootsUnder takes a home from any system, the editor's folder or the command line's.
func (home) RootsUnder(dir string) []string {
	roots := slices.Concat(chatsIn(dir), chatsIn(filepath.Join(dir, ".cursor")))
	for _, above := range []string{".config", "Library/Application Support", "AppData/Roaming", ".", "..", "../.."} {
		roots = append(roots, filepath.Join(dir, above, editorFolder))
	}
	roots = slices.DeleteFunc(roots, func(root string) bool {
		return !strings.HasPrefix(root, dir) || !statefile.Exists(root)
	})
	if len(roots) == 0 {
		return []string{dir}
	}
	return roots
}

type source struct{}

func (source) Format() string { return id }

func (source) Holds(root, dir, name string) bool {
	return name == chatDatabase || name == editorDatabase && dir == root
}

// Skips passes over what the editor's extensions keep.
func (source) Skips(_, dir, _ string) bool { return strings.HasSuffix(dir, "/globalStorage/") }

func (source) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	if filepath.Base(from.Path) == chatDatabase {
		return database.Read(from, chat{folder: filepath.Dir(from.Path)}, take)
	}
	return database.Read(from, &editor{workspaces: workspacesBeside(from.Path)}, take)
}
