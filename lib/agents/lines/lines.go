// Package lines reads a history that is a file of JSON lines, to which its client appends.
//
// It finds where the last run stopped, even in a file that was moved or compressed, takes what it can
// from damaged lines, and holds an unfinished response back. A client supplies a Reader of its records.
package lines

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// Reader reads one file, a record at a time. Each record is parsed and then applied, so that in between
// the messages before it can be handed over, and the State saved.
type Reader interface {
	// Parse looks at a record, which stays as it is until Apply returns. It changes no state.
	Parse(record []byte) Kind
	// Apply adds what the last record says to the log. It is not called for a Corrupt one.
	Apply()
	// State returns a copy of what the reader has learnt from earlier records, for encoding/json.
	State() any
	// Restore takes up an earlier reader's State, before the first record.
	Restore(state json.RawMessage) error
	// Session returns the session of the last record, or "".
	Session() string
}

// DocumentReader is a Reader whose client also writes a session as one JSON document.
type DocumentReader interface {
	// Records splits a sound document into the records that a file of lines would have.
	Records(document jsonscan.Value) []jsonscan.Value
}

// Kind is what Parse makes of a record.
type Kind int

// The kinds of record.
const (
	Corrupt     Kind = iota // not one JSON object
	Unknown                 // sound, but of no kind that the reader knows
	Known                   // it may give a message, or none
	NewResponse             // known, and it shows that every earlier response is finished
)

func (k Kind) isUnderstood() bool { return k == Known || k == NewResponse }

// Log is where a Reader puts what it finds. The messages stay, and may be changed, until no response
// is unfinished and their directory is known.
type Log struct {
	agents.Log
	// Response names the unfinished response among the messages, or is "".
	Response string
}

// MadeIn tells where a line was made. Messages that came before their session's first directory was
// named are taken to have been made there.
func (l *Log) MadeIn(session string, place agents.Place, micros int64) {
	if place.Cwd == "" {
		return
	}
	l.WorkedIn(session, place, micros)
	for i := len(l.Messages) - 1; i >= 0 && l.Messages[i].Cwd == "" && l.Messages[i].Session == session; i-- {
		l.Messages[i].Place = place
		l.Messages[i].Started = cmp.Or(l.Messages[i].Started, micros)
	}
}

// isUnplaced reports whether the messages wait for a line that names their directory.
func (l *Log) isUnplaced() bool {
	return len(l.Messages) > 0 && l.Messages[len(l.Messages)-1].Cwd == ""
}

// IsNamed reports whether a file is named as one of JSON lines is, plain or compressed.
func IsNamed(name string) bool { return strings.HasSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl") }

// LastingName returns the name that a file keeps when it is moved or compressed.
func LastingName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".zst") }

// Object returns a scanner for a record, or nil if it is not an object.
func Object(record []byte) *jsonscan.Scanner {
	s := jsonscan.New(record)
	if s.Peek() != '{' {
		return nil
	}
	return s
}
