package database

import (
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// Listing finds out which sessions have changed since the bookmark, without reading any message.
type Listing struct {
	db       *DB
	mark     *bookmark
	byID     map[string]*entry
	allGrown bool // which sessions have grown can't be told
}

func newListing(db *DB, mark *bookmark) *Listing {
	l := &Listing{db: db, mark: mark, byID: make(map[string]*entry, len(mark.sessions))}
	for _, e := range mark.sessions {
		l.byID[e.id] = e
	}
	return l
}

// Sessions lists sessions by a query for id and version, the oldest first. A version is a text that changes
// when the session's own row does. A session may be listed by several queries.
func (l *Listing) Sessions(query string) {
	for row := range l.db.Rows(query) {
		id := row.Text("id")
		e := l.byID[id]
		if e == nil {
			e = &entry{id: id}
			e.Due = true
			l.byID[id] = e
			l.mark.sessions = append(l.mark.sessions, e)
		}
		e.isListed = true
		e.versionNow += xxh3.Hash(row.Bytes("version"))
	}
}

// Appended notes which of the listed sessions have new rows in a table. identity is an expression that no two
// of its rows share.
//
// SQLite numbers a new row after the last, so the new ones are those past the row that was last before. Numbers
// are used again once that row is deleted, and change in a VACUUM. Every session is then looked at.
func (l *Listing) Appended(table, identity string) {
	selectEnd := fmt.Sprintf("SELECT rowid AS position, CAST(%s AS TEXT) AS identity FROM %s ", identity, table)
	before, known := l.mark.ends[table]
	l.mark.ends[table] = endOf(l.db.First(selectEnd + "ORDER BY rowid DESC LIMIT 1"))
	if !known || endOf(l.db.First(selectEnd+"WHERE rowid = ?", before.Position)) != before {
		l.allGrown = true
		return
	}
	for row := range l.db.Rows("SELECT session_id FROM "+table+" NOT INDEXED WHERE rowid > ?", before.Position) {
		if e := l.byID[row.Text("session_id")]; e != nil {
			e.hasGrown = true
		}
	}
}

func endOf(row Row) tableEnd { return tableEnd{row.Int("position"), xxh3.Hash(row.Bytes("identity"))} }

// markChanged makes the sessions due that have changed, and forgets those that are gone.
func (l *Listing) markChanged(again bool) {
	now := time.Now().Unix()
	for _, e := range l.mark.sessions {
		if !e.isListed {
			*e = entry{id: e.id, head: head{Opening: e.Opening}}
			continue
		}
		hasChanged := e.hasGrown || e.versionNow != e.Version
		if hasChanged {
			e.ChangedAt = now
		}
		e.Version = e.versionNow
		e.Again = e.Again || again
		e.Due = e.Due || e.Again || hasChanged || l.allGrown
	}
	l.mark.sessions = slices.DeleteFunc(l.mark.sessions, func(e *entry) bool { return !e.isListed && e.Opening == 0 })
}
