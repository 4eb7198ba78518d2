package pi

import (
	"encoding/json"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

// File is the lines.Reader of a file of entries.
type File struct {
	Reader
	// Unwrap, if set, returns the entry in a line, or nil if it holds none.
	Unwrap func(line []byte) []byte

	saved State
	log   lines.Log
	entry Entry
}

// NewFile returns a reader that has read nothing.
func NewFile(dialect *Dialect) *File {
	f := &File{}
	f.Reader = Reader{Dialect: dialect, At: &f.saved}
	return f
}

// Read does the work of agents.Source's Read.
func (f *File) Read(from agents.Start, take agents.Take) (agents.Stop, error) {
	// This outlives the rest of the state when the file is rewritten.
	f.saved.UnnamedUntil, _ = lines.SavedState(from.Bookmark).Get("unnamed_until").Int()
	stop, err := lines.Read(from, f, &f.log, func(log *agents.Log) bool { return take(log) && f.Refusal == nil })
	if f.Refusal != nil {
		return agents.Stop{}, f.Refusal
	}
	return stop, err
}

// Parse is part of lines.Reader, as are the methods below.
func (f *File) Parse(record []byte) lines.Kind {
	if f.Unwrap != nil && jsonscan.Parse(record).IsObject() {
		record = f.Unwrap(record)
	}
	f.entry = Entry{}
	if record == nil {
		return lines.Unknown
	}
	return f.entry.Parse(record)
}

// Apply adds the last entry to the log.
func (f *File) Apply() { f.Add(&f.entry, &f.log.Log) }

// State returns a copy of the state.
func (f *File) State() any { return f.saved }

// Restore takes up an earlier reader's state.
func (f *File) Restore(state json.RawMessage) error { return json.Unmarshal(state, &f.saved) }

// Session returns the header's id.
func (f *File) Session() string { return f.saved.Session }
