package openclaw

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/agents/lines"
	"hypkit/lib/agents/pi"
	"hypkit/lib/format/rowfile"
)

const newestLayout = 23

// store reads an agent's database, in which entries are only appended.
type store struct{ from agents.Start }

// state is how far a session has been read.
type state struct {
	Entries pi.State `json:"entries"`
	Next    int64    `json:"next"` // the seq to go on from
	// Generation changes when the entries are rewritten. LastTime is that of the entry before Next, and
	// tells a database that was restored and has grown again.
	Generation string `json:"generation,omitempty"`
	LastTime   int64  `json:"last_time,omitempty"`
}

func (store) List(db *database.DB, list *database.Listing) {
	layout := db.UserVersion()
	if layout > newestLayout {
		db.Fail(agents.UnknownVersion(product, fmt.Sprint("user_version ", layout)))
	}
	if layout < newestLayout && !db.Has("session_windows") && !db.Has("transcript_events") {
		return // its sessions are still in files
	}
	db.Require(product, "session_windows", "session_id", "session_key", "created_at")
	db.Require(product, "transcript_events", "session_id", "seq", "event_json", "created_at")
	version := db.Present("session_windows", "session_key", "updated_at", "transcript_updated_at")
	if db.Has("transcript_rewrite_watermarks") {
		version += ", (SELECT generation FROM transcript_rewrite_watermarks WHERE session_id = s.session_id)"
	}
	list.Sessions("SELECT session_id AS id, concat_ws(' ', " + version + ") AS version " +
		"FROM session_windows s ORDER BY rowid")
	list.Appended("transcript_events", "concat_ws(' ', session_id, seq, created_at)")
}

func (s store) Read(db *database.DB, page *database.Session[state]) {
	about, _ := lookUp(db, page.ID)
	if about.isLeftOut {
		page.LeaveOut()
	}
	about.tell(page.Log)
	at := &page.State
	restartIfRewritten(db, page)
	at.Entries.Session = page.ID
	at.Entries.IsFork = at.Entries.IsFork || about.forkOf != ""
	reader := pi.Reader{Dialect: &dialect, At: &at.Entries}
	reader.Adjust = func(message *agents.Message, api string, log *agents.Log) {
		about.adjust(s.from, message, api, log)
		if message.Cwd == "" {
			page.LeaveOut()
		}
	}
	columns := "seq, created_at, " + database.Bounded("event_json")
	if db.Has("transcript_events", "event_zstd") {
		columns += ", " + database.Bounded("event_zstd")
	}
	query := "SELECT " + columns + " FROM transcript_events WHERE session_id = ? AND seq >= ? ORDER BY seq"
	for row := range db.Rows(query, page.ID, at.Next) {
		var entry pi.Entry
		if entry.Parse(entryIn(row, page)) == lines.Corrupt {
			page.Damaged()
		} else {
			reader.Add(&entry, page.Log)
		}
		if reader.Refusal != nil {
			page.Refuse(reader.Refusal)
			return
		}
		at.Next = row.Int("seq") + 1
		at.LastTime = row.Int("created_at")
		if !page.Settle() {
			return
		}
	}
}

func restartIfRewritten(db *database.DB, page *database.Session[state]) {
	generation := ""
	if db.Has("transcript_rewrite_watermarks") {
		const query = "SELECT generation FROM transcript_rewrite_watermarks WHERE session_id = ?"
		generation = db.First(query, page.ID).Text("generation")
	}
	at := &page.State
	last := db.First("SELECT created_at FROM transcript_events WHERE session_id = ? AND seq = ?", page.ID, at.Next-1)
	if page.Again || generation != at.Generation || last.Int("created_at") != at.LastTime {
		page.Restart()
	}
	at.Generation = generation
}

var decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(rowfile.MaxRowBytes), zstd.WithDecoderConcurrency(1))
})

// entryIn returns a row's entry, or nil if it can't be unpacked.
func entryIn(row database.Row, page *database.Session[state]) []byte {
	if !row.IsNull("event_json") {
		return row.Bytes("event_json")
	}
	unpacker, err := decoder()
	if err != nil {
		return nil
	}
	entry, err := unpacker.DecodeAll(row.Bytes("event_zstd"), nil)
	if err != nil {
		return nil
	}
	page.Holds(len(entry))
	return entry
}
