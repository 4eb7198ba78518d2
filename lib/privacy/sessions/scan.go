package sessions

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// findings is what a scan learns from rows. Nothing of it is kept unless the whole scan succeeds.
type findings struct {
	table      *cache.Table
	notes      Notes
	clients    map[string]bool
	firstSeen  []FirstSeen
	masks      maskNotes
	numbered   []numberedRow // of HypAware's tables
	numbers    comparison
	identified []identifiedRow  // of hypkit's own messages
	rows       map[uint64]int64 // by unit, for its own segments
}

// rowReader fills one worker's findings.
type rowReader struct {
	findings
	masking *maskReader // nil if what must be masked is not wanted
	seenAt  int64       // the time by which these rows count as having been in the cache

	origin       *cache.Origin // of the last row
	session      policy.SessionKey
	rowsKey      policy.SessionKey // as KeyOfRows gives it
	earliest     int64             // of the dates in this run of the origin's rows
	content      cache.Content
	threads      [2]string
	lastMessages [2]uint64
}

// scanRows reads the rows of a table that the record doesn't have.
func (x *Index) scanRows(
	ctx context.Context, table *cache.Table, record *partitionRecord, options CatchUpOptions,
) (*findings, error) {
	files, err := table.Files(record.Units.Contains)
	if err != nil {
		return nil, err
	}
	readers := make([]rowReader, cache.WorkersFor(files))
	for i := range readers {
		readers[i].seenAt = cmp.Or(record.UnreadSince, options.Now.UnixMicro())
		readers[i].findings = findings{table: table, clients: map[string]bool{}, rows: map[uint64]int64{}}
		if !options.SkipCalls {
			readers[i].masking = newMaskReader(&readers[i].masks, redact.Key(x.file.Key))
		}
	}
	err = table.Scan(ctx, files, len(readers), func(worker int, row *cache.Row) error {
		if table.Own {
			readers[worker].rows[row.Group.File.Unit]++
		}
		wasRead := cache.InSpans(record.Spans, row.Key) // in a segment that has since been merged or pruned
		if !wasRead {
			readers[worker].read(row)
		}
		return nil
	})
	all := &readers[0].findings
	for i := range readers[1:] {
		all.merge(&readers[1+i].findings)
	}
	return all, err
}

func (f *findings) merge(other *findings) {
	f.notes.Merge(&other.notes)
	maps.Copy(f.clients, other.clients)
	f.firstSeen = append(f.firstSeen, other.firstSeen...)
	f.masks.merge(&other.masks)
	f.numbered = append(f.numbered, other.numbered...)
	f.identified = append(f.identified, other.identified...)
	for unit, rows := range other.rows {
		f.rows[unit] += rows
	}
}

func (r *rowReader) read(row *cache.Row) {
	if row.Origin != r.origin {
		r.startOrigin(row.Origin)
	}
	message := hashOf(row.MessageID())
	if r.session != noSession {
		r.readThreads(row)
		// HypAware keeps a fork's copy of the history only once, so the parent may be all that ties them.
		r.readMessage(hashOf(row.ParentMessageID()))
		r.readMessage(message)
	}
	r.readDate(row)
	r.readContent(row)
	if !r.table.Own && row.Key < cache.Unnumbered {
		r.numbered = append(r.numbered, numberedRow{row.Key, uint32(row.Fingerprint())})
	}
	if r.table.Own && r.table.Dataset.Name == catalog.Messages {
		r.identified = append(r.identified, identifiedRow{xxh3.Hash(row.PartID()), row.Key})
	}
}

// hashOf returns 0 for no id.
func hashOf(id []byte) uint64 {
	if len(id) == 0 {
		return 0
	}
	return xxh3.Hash(id)
}

func (r *rowReader) startOrigin(origin *cache.Origin) {
	r.origin = origin
	r.session = policy.KeyOf(origin.Session)
	r.threads = [2]string{}
	r.lastMessages = [2]uint64{}
	r.rowsKey = KeyOfRows(origin)
	r.earliest = math.MaxInt64
	place := PlaceOf(origin)
	r.notes.Saw(origin.Session, place)
	r.notes.saw(r.rowsKey, place)
	r.notes.BelongsTo(origin.Session, origin.Source)
	for _, client := range r.table.Dataset.ClientsThatWithhold(origin.Source) {
		r.clients[client] = true
	}
}

// readThreads links a session to its thread and to that thread's parent, which is how Codex names a subagent's.
func (r *rowReader) readThreads(row *cache.Row) {
	own, parent := row.Threads()
	for i, thread := range [2][]byte{own, parent} {
		if string(thread) != r.threads[i] {
			r.threads[i] = string(thread)
			r.notes.Link(r.origin.Session, r.threads[i])
		}
	}
}

func (r *rowReader) readMessage(message uint64) {
	if message == 0 || message == r.lastMessages[0] || message == r.lastMessages[1] {
		return // most rows repeat or follow the last message
	}
	r.lastMessages = [2]uint64{message, r.lastMessages[0]}
	r.notes.messages = append(r.notes.messages, sessionMessage{message, r.session})
}

// readDate notes the first sight of a row whose date doesn't show that it is in the cache by now.
func (r *rowReader) readDate(row *cache.Row) {
	date := row.Time()
	if date != cache.Undated && date < r.earliest {
		r.earliest = date
		r.notes.hadBegun(r.origin.Session, date)
	}
	if date <= r.seenAt && row.HasOwnTime() {
		return
	}
	seenAt := r.seenAt
	if date != cache.Undated {
		seenAt = min(seenAt, date) // a segment dates an undated row when it records it
	}
	for _, identity := range row.Identities() {
		r.firstSeen = append(r.firstSeen, FirstSeen{identity, seenAt})
	}
}

// readContent notes what the row's call names, its result shows, or its prompt brings in.
func (r *rowReader) readContent(row *cache.Row) {
	r.content.At(row)
	own, answered := row.Calls()
	read := content{role: string(r.content.Role(row)), text: r.content.Text(row)}
	read.arguments, read.argumentsErr = row.ToolArguments()
	if read.argumentsErr != nil {
		r.notes.note(r.rowsKey, detail{kind: drawsOnAll, remark: "a tool whose arguments can't be read"})
	} else if len(read.arguments) > 0 {
		l := r.lineOf(row, own)
		read.call = touch.InCall(l.tool, read.arguments, r.origin.Cwd)
		r.notes.noteCall(l, read.call, policy.NamedByCall)
	}
	if answered != 0 || read.role == "tool" || string(r.content.PartType(row)) == "tool_result" {
		read.role = "tool"
		read.shown = touch.InResult(read.text)
		if len(read.shown) > 0 {
			r.notes.noteResult(r.lineOf(row, cmp.Or(answered, own)), read.shown)
		}
	} else if read.role == "user" {
		read.prompt = touch.InPrompt(read.text, r.origin.Cwd)
		r.notes.notePrompt(r.lineOf(row, 0), read.prompt)
	}
	if r.content.IsSummary(row) || read.prompt.SumsUp {
		r.noteSummary(row)
	}
	if r.masking != nil {
		r.masking.read(row, r.rowsKey, &read)
	}
}

// content is what a row says, and what package touch has found in it.
type content struct {
	role            string // "tool" for any result
	text, arguments []byte
	argumentsErr    error
	call            touch.Call
	shown           []touch.Shown
	prompt          touch.Prompt
}

func (r *rowReader) lineOf(row *cache.Row, call uint64) line {
	return line{
		session: r.origin.Session, key: r.rowsKey, place: dirs.Place{Cwd: r.origin.Cwd, RepoRoot: r.origin.RepoRoot},
		call: cmp.Or(call, uint64(r.rowsKey)), tool: string(r.content.Tool(row)), at: max(row.Time(), 0),
	}
}

func (r *rowReader) noteSummary(row *cache.Row) {
	identity := binary.LittleEndian.AppendUint64(nil, row.Identities()[0])
	r.notes.note(r.rowsKey, detail{kind: summary, subject: string(identity)})
	if started, isKnown := r.content.StartedAt(row); isKnown {
		r.notes.hadBegun(r.origin.Session, started)
	}
}
