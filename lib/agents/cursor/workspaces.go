package cursor

import (
	"os"
	"path/filepath"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

// workspaces finds the directories of the sessions that don't name theirs, in the editor's workspaceStorage.
type workspaces struct {
	dir       string
	bySession map[string]string // the workspace's id; nil until it is needed
}

func workspacesBeside(editorPath string) *workspaces {
	return &workspaces{dir: filepath.Join(filepath.Dir(filepath.Dir(editorPath)), "workspaceStorage")}
}

// foldersOf returns the folders of a session's workspace, whose id may be "".
func (w *workspaces) foldersOf(session, workspace string) []string {
	if workspace == "" {
		workspace = w.listing(session)
	}
	if workspace == "" {
		return nil
	}
	settings := jsonscan.Parse(agents.ReadSmallFile(filepath.Join(w.dir, filepath.Base(workspace), "workspace.json")))
	if folder := settings.Get("folder").Text(); folder != "" {
		return []string{pathOf(folder)}
	}
	return foldersIn(pathOf(settings.Get("workspace").Text()))
}

// listing returns the workspace whose own database lists a session, or "".
func (w *workspaces) listing(session string) string {
	if w.bySession != nil {
		return w.bySession[session]
	}
	w.bySession = map[string]string{}
	entries, _ := os.ReadDir(w.dir) // a session that can't be placed is counted
	for _, entry := range entries {
		db, err := database.Open(filepath.Join(w.dir, entry.Name(), editorDatabase))
		if err != nil {
			continue
		}
		list := db.First("SELECT value FROM ItemTable WHERE key = 'composer.composerData'").JSON("value")
		db.Close()
		for item := range list.Get("allComposers").Elements() {
			w.bySession[item.Get("composerId").Text()] = entry.Name()
		}
	}
	return w.bySession[session]
}

// foldersIn returns the folders that a .code-workspace file lists.
func foldersIn(path string) (dirs []string) {
	for folder := range jsonscan.Parse(agents.ReadSmallFile(path)).Get("folders").Elements() {
		dir := folder.Get("path").Text() + pathOf(folder.Get("uri").Text())
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(path), dir)
		}
		dirs = append(dirs, dir)
	}
	return dirs
}
