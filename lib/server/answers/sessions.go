package answers

import (
	"cmp"
	"context"
	"slices"

	"hypkit/lib/format/dialogue"
	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

// Session is the chosen messages of one session that one gateway sent.
type Session struct {
	ID      string `json:"id"`
	Machine string `json:"machine"`
	Gateway string `json:"gateway"`
	// Source and Repo are those with which it began.
	Source string      `json:"source"`
	Repo   string      `json:"repo"`
	First  store.Time  `json:"first"`
	Last   store.Time  `json:"last"`
	Rows   int64       `json:"rows"`
	Title  string      `json:"title"` // which goes by all of its messages
	Hit    string      `json:"hit,omitempty"`
	Masks  store.Masks `json:"masks,omitempty"`
	// ShortID is a start of ID that no other session of the org has.
	ShortID string `json:"-"`

	sum          store.Tally
	source, repo earliest
	title        row.Title
}

// earliest keeps the first value that is not empty, and of two at once the lesser.
type earliest struct {
	value string
	at    store.Time
}

func (e *earliest) offer(value string, at store.Time) {
	if value != "" && (e.value == "" || at < e.at || at == e.at && value < e.value) {
		*e = earliest{value, at}
	}
}

type sessionKey struct{ gateway, id string }

// Sessions returns the sessions that have a chosen message, the newest first.
func Sessions(ctx context.Context, db *store.Store, q store.Question) ([]*Session, error) {
	machineOf, err := machineNames(ctx, db, q.Org)
	if err != nil {
		return nil, err
	}
	sessions := []*Session{}
	found := map[sessionKey]*Session{}
	err = db.Tallies(ctx, &q, func(t *store.Tally) {
		if t.Session == "" {
			return
		}
		s := found[sessionKey{t.Gateway, t.Session}]
		if s == nil {
			s = &Session{ID: t.Session, Gateway: t.Gateway, Machine: machineOf(t.Gateway)}
			found[sessionKey{t.Gateway, t.Session}] = s
			sessions = append(sessions, s)
		}
		s.sum.Add(t)
		s.source.offer(t.Client, t.First)
		s.repo.offer(t.Repo, t.First)
	})
	if err != nil {
		return nil, err
	}
	err = db.Titles(ctx, &q, func(gateway, id string, title row.Title) {
		if s := found[sessionKey{gateway, id}]; s != nil && title.IsBetterThan(s.title) {
			s.title = title
		}
	})
	for _, s := range sessions {
		s.Source, s.Repo, s.Title = s.source.value, s.repo.value, s.title.Text
		s.First, s.Last, s.Rows, s.Masks = s.sum.First, s.sum.Last, s.sum.Rows, s.sum.Masks
	}
	slices.SortFunc(sessions, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Gateway, b.Gateway))
	})
	return sessions, err
}

// Shorten gives each of the sessions its ShortID.
func Shorten(ctx context.Context, db *store.Store, org string, sessions []*Session) error {
	ids, err := db.SessionIDs(ctx, org)
	slices.Sort(ids)
	for _, s := range sessions {
		s.ShortID = dialogue.ShortID(ids, s.ID)
	}
	return err
}

// Read returns a session's rows, of every dataset and gateway, in the order in which they were made.
func Read(ctx context.Context, db *store.Store, org, session string) ([]dialogue.Part, error) {
	parts := []dialogue.Part{}
	err := db.Dump(ctx, store.Filter{Org: org, Session: session}, func(record store.Record) error {
		parts = append(parts, partOf(record))
		return nil
	})
	return parts, err
}

func partOf(record store.Record) dialogue.Part {
	at := record.Time.Instant()
	part := dialogue.PartOf(record.Dataset, record.Line, dialogue.Position{Micros: at.UnixMicro()})
	part.Time = &at
	return part
}
