// Package database reads a history that is another program's SQLite database, in which many sessions change
// in place.
//
// A client supplies a Store. Each run has it list the sessions, cheaply, and compares that with the bookmark.
// The Store then reads each session that has changed, from the session's own state on, a page at a time.
// No transaction is open while a page is handed over.
package database

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"hypkit/lib/agents"
)

// Store knows one client's tables. S is how far it has read in a session, for encoding/json.
type Store[S any] interface {
	// List checks the database's version, and lists its sessions.
	List(db *DB, list *Listing)
	// Read adds what a session has gained to its log, until that is all or the page is full.
	Read(db *DB, session *Session[S])
}

// reading is the reading of one database from its bookmark on.
type reading[S any] struct {
	db     *DB
	store  Store[S]
	take   agents.Take
	mark   *bookmark
	isIdle bool

	stop      agents.Stop
	wantsMore bool
	refusal   error // of the first session that was refused
}

// Read does the work of agents.Source's Read.
func Read[S any](from agents.Start, store Store[S], take agents.Take) (agents.Stop, error) {
	r := &reading[S]{store: store, take: take, isIdle: isIdle(from.Path), wantsMore: true}
	db, err := Open(from.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return agents.Stop{Finished: true}, nil // it was deleted after the listing
	}
	if err != nil {
		return agents.Stop{}, err
	}
	defer db.Close()
	r.db = db
	r.mark = decodeBookmark(from.Bookmark)
	list := newListing(db, r.mark)
	db.atOneMoment(func() { store.List(db, list) })
	if db.Err() != nil {
		return agents.Stop{}, db.Err()
	}
	list.markChanged(from.Again)
	r.readChanged()
	r.stop.Bookmark = r.mark.encode()
	if db.Err() != nil || r.mark.hasDue() {
		return r.stop, db.Err()
	}
	r.stop.Finished = r.refusal == nil
	return r.stop, r.refusal
}

func isIdle(path string) bool {
	for _, name := range []string{path, path + "-wal"} {
		info, err := os.Stat(name)
		if err == nil && info.Size() > 0 && !agents.IsIdle(info.ModTime(), time.Now()) {
			return false
		}
	}
	return true
}

// readChanged reads the sessions that have changed, and then looks again at those that were waiting.
func (r *reading[S]) readChanged() {
	var changed, waiting []*entry
	for _, e := range r.mark.sessions {
		if e.Due {
			changed = append(changed, e)
		} else if e.Waits {
			waiting = append(waiting, e)
		}
	}
	for _, e := range changed {
		for e.Due && r.wantsMore && r.db.Err() == nil {
			r.readPage(e)
		}
	}
	for _, e := range waiting { // each is a short page, so none is left to a later round
		r.readPage(e)
	}
}

// readPage reads some of a session, hands it over, and moves the session's entry on.
func (r *reading[S]) readPage(e *entry) {
	s := newSession[S](r.db, r.mark, e)
	// A database is seldom idle, so a session also is once no run has seen it change.
	s.IsIdle = r.isIdle || agents.IsIdle(time.Unix(e.ChangedAt, 0), time.Now())
	r.db.atOneMoment(func() { r.store.Read(r.db, s) })
	if r.db.Err() != nil {
		return
	}
	s.follow()
	state, _ := json.Marshal(s.settled) // plain data always encodes
	e.Due = s.isFull && (e.Again || !bytes.Equal(state, e.state))
	e.state = state
	e.Again = false
	e.Waits = s.waiting.Waiting || s.isWatched || s.refusal != nil
	if r.refusal == nil {
		r.refusal = s.refusal
	}
	r.count(e, s)
	r.wantsMore = r.take(&s.ready)
	if s.waiting.Waiting {
		r.stop.Waiting = true
		r.wantsMore = r.take(&s.waiting)
	}
}

func (r *reading[S]) count(e *entry, s *Session[S]) {
	if s.isLeftOut && !e.IsCounted {
		e.IsCounted = true
		r.stop.Unplaced++
	}
	if !s.Again {
		r.stop.DamagedLines += s.settledDamage
		r.stop.NewBytes += int64(s.settledBytes)
	}
	r.stop.Understood = r.stop.Understood || len(s.ready.Messages)+len(s.waiting.Messages) > 0
}
