package database

import (
	"encoding/json"
	"slices"

	"hypkit/lib/agents"
)

// pageBytes is how much is read in one transaction, and held in memory, before a page counts as full.
const pageBytes = 1 << 20

// Session is the reading of one page of a session.
//
// A Store adds messages to Log in order, and calls Settle whenever all so far is final. What it adds after the
// last Settle is read again the next time. That is recorded all the same, unless it came after Wait.
type Session[S any] struct {
	ID     string
	State  S // a Store may append to a slice in it, and otherwise must replace it
	Log    *agents.Log
	IsIdle bool // what is unfinished is not expected to change
	// Again says that the session is to be read from its start. The Store calls Restart, and keeps of State
	// what the database can't tell it again.
	Again bool

	db             *DB
	mark           *bookmark
	entry          *entry
	ready, waiting agents.Log
	history        agents.History
	followed       int // messages of ready
	settled        progress[S]
	refusal        error

	isFull, isLeftOut, isWatched bool
	bytesBefore, settledBytes    int
	damage, settledDamage        int64
}

// progress is what the bookmark holds of a session's content.
type progress[S any] struct {
	State   S              `json:"state"`
	History agents.History `json:"history"`
}

func newSession[S any](db *DB, mark *bookmark, e *entry) *Session[S] {
	s := &Session[S]{ID: e.id, Again: e.Again, db: db, mark: mark, entry: e, bytesBefore: db.bytesRead}
	if json.Unmarshal(e.state, &s.settled) != nil {
		s.settled = progress[S]{}
	}
	s.State = s.settled.State
	s.history = cloneOf(s.settled.History)
	s.Log = &s.ready
	return s
}

func cloneOf(h agents.History) agents.History {
	return agents.History{Threads: slices.Clone(h.Threads), Calls: slices.Clone(h.Calls), Said: slices.Clip(h.Said)}
}

// Restart forgets all that was read. Rows are dropped by their ids, so none is recorded twice.
func (s *Session[S]) Restart() {
	s.State = *new(S)
	s.history = agents.History{}
	s.settled = progress[S]{}
}

// Settle says that the messages so far are final, and that State says where to go on after them. It reports
// whether the page has room for more. If not, the Store returns, and is called again.
func (s *Session[S]) Settle() (hasRoom bool) {
	s.follow()
	s.settled = progress[S]{s.State, cloneOf(s.history)}
	s.settledBytes = s.db.bytesRead - s.bytesBefore
	s.settledDamage = s.damage
	s.isFull = s.settledBytes >= pageBytes && len(s.ready.Messages) > 0
	return !s.isFull
}

// follow numbers the messages that are to be recorded.
func (s *Session[S]) follow() {
	for ; s.followed < len(s.ready.Messages); s.followed++ {
		message := &s.ready.Messages[s.followed]
		message.Replayed = message.Replayed || s.isLeftOut
		s.history.Follow(message)
		if message.Aside { // where it falls depends on when a run saw it
			message.Index = 0
		}
	}
}

// Wait says that what follows may still change. Policy is told of it, and unless the session is idle it is not
// recorded. Settle must not be called again.
func (s *Session[S]) Wait() {
	if !s.IsIdle {
		s.Log = &s.waiting
		s.waiting.Waiting = true
	}
}

// Watch has the session read whenever the database changes, since no listing would show that it has.
func (s *Session[S]) Watch() { s.isWatched = true }

// LeaveOut says that the session is counted and not recorded. Policy is still told of what is added to Log.
func (s *Session[S]) LeaveOut() { s.isLeftOut = true }

// Refuse fails the run for this session's sake, and blocks no other session.
func (s *Session[S]) Refuse(err error) { s.refusal = err }

// Damaged counts a value that is corrupt or too large.
func (s *Session[S]) Damaged() { s.damage++ }

// OpensWith remembers a hash of how the session begins.
func (s *Session[S]) OpensWith(opening uint64) { s.entry.Opening = opening }

// Lookalikes returns the other sessions that begin as this one does, even if they have since been deleted.
func (s *Session[S]) Lookalikes() (ids []string) {
	for _, e := range s.mark.sessions {
		if e.Opening == s.entry.Opening && e != s.entry {
			ids = append(ids, e.id)
		}
	}
	return ids
}

// Holds counts toward the page what a Store has unpacked.
func (s *Session[S]) Holds(bytes int) { s.db.bytesRead += bytes }

// Aside runs queries of whose rows little is kept, and which so don't count toward the page.
func (s *Session[S]) Aside(queries func()) {
	before := s.db.bytesRead
	queries()
	s.db.bytesRead = before
}
