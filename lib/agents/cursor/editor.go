package cursor

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

const newestSession = 18

// editor reads the editor's one database. It never opens ItemTable there, which holds the sign-in.
type editor struct{ workspaces *workspaces }

func (*editor) List(db *database.DB, list *database.Listing) {
	if db.IsEmpty() {
		return
	}
	db.Require(product, "cursorDiskKV", "key", "value")
	// A value that is written again mostly takes a new rowid. Neither that nor its size needs it to be loaded.
	version := "k.rowid, octet_length(k.value)"
	if db.Has("composerHeaders", "composerId", "lastUpdatedAt") {
		times := db.Present("composerHeaders", "lastUpdatedAt", "checkpointAt")
		version += ", (SELECT concat_ws(' ', " + times + ") FROM composerHeaders WHERE composerId = substr(k.key, 14))"
	}
	list.Sessions("SELECT substr(k.key, 14) AS id, concat_ws(' ', " + version + ") AS version FROM cursorDiskKV k " +
		"WHERE k.key > 'composerData:' AND k.key < 'composerData;'")
}

var selectValue = "SELECT " + database.Bounded("value") + " FROM cursorDiskKV WHERE key = ?"

// composer holds the members of a session's record.
type composer map[string]jsonscan.Value

func (e *editor) Read(db *database.DB, session *database.Session[state]) {
	r := newReader(db, session, "editor")
	c := composer{}
	var row database.Row
	r.Aside(func() { row = db.First(selectValue, "composerData:"+r.ID) })
	for key, value := range row.JSON("value").Members() {
		c[string(key)] = value
	}
	if version, _ := c["_v"].Int(); version > newestSession {
		r.Refuse(agents.UnknownVersion(product, fmt.Sprint("a session with _v ", version)))
		return
	}
	if len(c) == 0 && !row.IsNull("value") {
		r.Damaged()
		r.Settle()
	}
	r.blob = func(hash []byte) []byte {
		return blobIn(db.First(selectValue, "agentKv:blob:"+hex.EncodeToString(hash)), "value")
	}
	r.context.Started = agents.TimeOf(c["createdAt"])
	r.context.Model = modelOf(c["modelConfig"].Get("modelName").Text())
	r.title = c["name"].Text()
	r.isBusy = c["status"].IsString() && !c["status"].Is("completed")
	r.tellRelatives(c)
	root := r.rootOf(c)
	turns := bubbleTurnsOf(c)
	if root == nil && turns == nil || !r.begin(e.directoriesOf(r, c)...) {
		return
	}
	r.tellAttachments(c["context"])
	if hasRoom := r.readBubbles(turns, r.countBeforeGraph(turns, root)); hasRoom && root != nil {
		r.readGraph(root)
	}
}

func (r *reader) tellRelatives(c composer) {
	if parent := agents.Name(c["subagentInfo"].Get("parentComposerId"), ""); parent != "" {
		r.context.ParentThread = parent
		r.context.Sidechain = agents.True
		r.Log.Link(r.ID, parent)
	}
	for _, key := range []string{"subComposerIds", "subagentComposerIds"} {
		for child := range c[key].Elements() {
			r.Log.Link(r.ID, agents.Name(child, ""))
		}
	}
}

// rootOf returns the root of a session's graph, or nil if it has none that can be read.
func (r *reader) rootOf(c composer) message {
	encoded, found := strings.CutPrefix(c["conversationState"].Text(), "~")
	data, err := base64.StdEncoding.DecodeString(encoded)
	root := decode(data)
	if !found || err != nil || r.firstPromptOf(root) == nil {
		return nil
	}
	return root
}

// firstPromptOf returns the first prompt of a graph, or nil.
func (r *reader) firstPromptOf(root message) message {
	for _, hash := range root.all(rootTurns) {
		if turn := decode(r.blob(hash)); !turn.has(turnInShell) {
			return decode(r.blob(turn.inner(turnByAgent).bytes(agentPrompt)))
		}
	}
	return nil
}

// countBeforeGraph returns how many turns only the bubbles have, as when an older session was resumed.
func (r *reader) countBeforeGraph(turns []bubbleTurn, root message) int {
	if root == nil {
		return len(turns)
	}
	first := r.firstPromptOf(root).text(promptID)
	return max(slices.IndexFunc(turns, func(t bubbleTurn) bool { return t[0].id == first }), 0)
}

// directoriesOf returns the folders of a session's workspace.
func (e *editor) directoriesOf(r *reader, c composer) []string {
	workspace := c["workspaceIdentifier"]
	if dir := workspace.Get("uri").Get("path").Text(); dir != "" {
		return []string{dir}
	}
	dirs := foldersIn(workspace.Get("configPath").Get("path").Text())
	const contexts = "SELECT value FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"
	r.Aside(func() {
		for row := range r.db.Rows(contexts, "messageRequestContext:"+r.ID) {
			for layout := range row.JSON("value").Get("projectLayouts").Elements() {
				dirs = append(dirs, rootPathIn(layout))
			}
		}
	})
	if cmp.Or(dirs...) == "" {
		return e.workspaces.foldersOf(r.ID, workspace.Get("id").Text())
	}
	return slices.Compact(dirs)
}

// rootPathIn returns the first absPath in a project's layout, which is that of its top.
func rootPathIn(layout jsonscan.Value) string {
	layout = jsonIn(layout)
	if path := layout.Get("absPath"); path != nil {
		return path.Text()
	}
	for _, inner := range layout.Members() {
		if inner.IsObject() {
			if path := rootPathIn(inner); path != "" {
				return path
			}
		}
	}
	return ""
}

// tellAttachments tells of the files and folders that were attached to a prompt or selected.
func (r *reader) tellAttachments(context jsonscan.Value) {
	for _, key := range []string{"fileSelections", "folderSelections", "selections"} {
		for item := range context.Get(key).Elements() {
			uri := item.Get("uri")
			for _, path := range []jsonscan.Value{uri.Get("path"), uri.Get("fsPath"), item.Get("relativePath")} {
				r.Log.Attached(r.ID, r.context.Cwd, path)
			}
		}
	}
}
