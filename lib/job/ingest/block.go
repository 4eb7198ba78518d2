package ingest

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache/segment"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
)

// maxBlockLines bounds what is kept for each line, when lines are short.
const maxBlockLines = 32 << 10

// block is a run of input lines on its way to being one row group.
type block struct {
	text  []byte
	lines []span

	parser  *parser
	group   *segment.Rows
	notes   sessions.Notes
	ignored int64
	done    chan error
}

type span struct {
	position
	end int // in text
}

func newBlock(l *layout, group *segment.Rows) *block {
	return &block{
		text:   make([]byte, 0, rowfile.GroupBytes+readBytes),
		parser: l.newParser(),
		group:  group,
		done:   make(chan error, 1),
	}
}

func (b *block) add(at position, line []byte) {
	b.text = append(b.text, line...)
	b.lines = append(b.lines, span{at, len(b.text)})
}

func (b *block) isFull() bool {
	return len(b.text) >= rowfile.GroupBytes || len(b.lines) >= maxBlockLines
}

// recycled returns this block emptied, or nil if a huge row made it grow.
func (b *block) recycled() *block {
	if len(b.text) > 2*rowfile.GroupBytes {
		return nil
	}
	b.text = b.text[:0]
	b.lines = b.lines[:0]
	b.notes = sessions.Notes{}
	b.ignored = 0
	return b
}

// origin is what a row says of its session.
type origin struct {
	session, parent string
	place           dirs.Place
}

// encode parses the lines, notes where each was made, and compresses those that are to be recorded.
func (b *block) encode(policy Policy) error {
	var last origin
	var ignored bool
	p := b.parser
	start := 0
	for _, span := range b.lines {
		line := b.text[start:span.end]
		start = span.end
		if err := p.parse(line); err != nil {
			return span.blame(withAdvice(err, line))
		}
		if !p.isFrom(&last) {
			last = p.origin()
			b.notes.Saw(last.session, last.place)
			b.notes.Link(last.session, last.parent)
			ignored = last.place.Cwd != "" && policy.Ignores(last.place.Cwd)
		}
		if ignored {
			b.notes.Message(last.session, p.message())
			b.notes.Message(last.session, p.value(p.parentID))
			b.notes.Link(last.session, string(p.value(p.thread)))
			noteContent(&b.notes, line, last)
			b.ignored++
		} else {
			b.group.Add(p.row.Values)
		}
	}
	return b.group.Encode()
}

func (p *parser) origin() origin {
	return origin{
		session: string(p.value(p.session)),
		parent:  string(p.value(p.parentThread)),
		place:   dirs.Place{Cwd: string(p.value(p.cwd)), Remote: string(p.value(p.remote)), RepoRoot: p.repoRoot},
	}
}

// isFrom is p.origin() == *o, with no copies.
func (p *parser) isFrom(o *origin) bool {
	return string(p.value(p.session)) == o.session && string(p.value(p.parentThread)) == o.parent &&
		string(p.value(p.cwd)) == o.place.Cwd && string(p.value(p.remote)) == o.place.Remote &&
		p.repoRoot == o.place.RepoRoot
}

// message returns the row's message_id, else its part_id up to the #.
func (p *parser) message() []byte {
	if id := p.value(p.messageID); len(id) > 0 {
		return id
	}
	id, _, _ := bytes.Cut(p.value(p.partID), []byte("#"))
	return id
}

// noteContent notes what a row that is not recorded has touched, as the index would have on reading it.
func noteContent(notes *sessions.Notes, line []byte, from origin) {
	fields := map[string]gjson.Result{}
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		fields[strings.ToLower(key.Str)] = value
		return true
	})
	session, cwd := from.session, from.place.Cwd
	notes.BelongsTo(session, catalog.Source(catalog.ClientID(fields["client_name"].Str), fields["entrypoint"].Str))
	if arguments := fields["tool_args"]; arguments.Exists() {
		notes.Call(session, cwd, fields["tool_name"].Str, []byte(arguments.Raw))
	}
	if fields["part_type"].Str == "tool_result" || fields["tool_result_for"].Str != "" {
		notes.Result(session, cwd, []byte(fields["content_text"].Str))
	} else if fields["role"].Str == "user" {
		notes.Prompt(session, cwd, []byte(fields["content_text"].Str))
	}
}
