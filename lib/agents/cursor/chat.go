package cursor

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"path/filepath"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

const commandLine = "cli"

// chat reads the database of one session of the command line.
type chat struct{ folder string }

// metaMember returns an expression for one member of the session's record, which also holds a key.
func metaMember(path string) string {
	return fmt.Sprintf("iif(json_valid(record), record ->> '$.%s', NULL)", path)
}

const metaRecord = " FROM (SELECT CAST(unhex(value) AS TEXT) AS record FROM meta WHERE key = '0')"

func (chat) List(db *database.DB, list *database.Listing) {
	if db.IsEmpty() {
		return
	}
	if version := db.UserVersion(); version != 1 {
		db.Fail(agents.UnknownVersion(product, fmt.Sprint("user_version ", version)))
	}
	db.Require(product, "meta", "key", "value")
	db.Require(product, "blobs", "id", "data")
	version := "concat(" + metaMember("latestRootBlobId") + ", " + metaMember("name") + ")"
	list.Sessions("SELECT " + metaMember("agentId") + " AS id, " + version + " AS version" + metaRecord)
}

var selectMeta = "SELECT " + metaMember("latestRootBlobId") + " AS root, " + metaMember("name") + " AS title, " +
	metaMember("createdAt") + " AS created, " + metaMember("lastUsedModel") + " AS model, " +
	metaMember("subagentInfo.parentAgentId") + " AS parent" + metaRecord

var selectChatBlob = "SELECT " + database.Bounded("data") + " FROM blobs WHERE id = ?"

func (c chat) Read(db *database.DB, session *database.Session[state]) {
	if session.ID == "" {
		session.Damaged()
		session.Settle()
		return
	}
	meta := db.First(selectMeta)
	beside := jsonscan.Parse(agents.ReadSmallFile(filepath.Join(c.folder, "meta.json")))
	r := newReader(db, session, commandLine)
	r.blob = func(hash []byte) []byte { return blobIn(db.First(selectChatBlob, hex.EncodeToString(hash)), "data") }
	r.context.Started = cmp.Or(meta.Int("created")*1000, agents.TimeOf(beside.Get("createdAtMs")))
	r.context.Model = modelOf(meta.Text("model"))
	if title := meta.Text("title"); title != "New Agent" {
		r.title = title
	}
	r.Log.Link(r.ID, meta.Text("parent"))
	hash, _ := hex.DecodeString(meta.Text("root")) // a bad one finds no blob
	root := decode(r.blob(hash))
	if root != nil && r.begin(beside.Get("cwd").Text()) {
		r.readGraph(root)
	}
}

// blobIn returns a blob, which may be stored as hex. It is nil only if there is none.
func blobIn(row database.Row, column string) []byte {
	if !row.Exists() || row.Oversized(column) {
		return nil
	}
	if !row.IsBlob(column) {
		if data, err := hex.AppendDecode([]byte{}, row.Bytes(column)); err == nil {
			return data
		}
	}
	return append([]byte{}, row.Bytes(column)...)
}
