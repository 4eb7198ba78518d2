package server_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

// Rows of every size lie mixed in the pages, so that each deletion moves those of other sessions.
func TestDeletedTextIsGoneFromTheFilesOfALiveDatabase(t *testing.T) {
	const sessions = 8
	location := servertest.SQLite(t)
	s := servertest.Start(t, location, server.Options{})
	g := s.Join("acme")
	random := rand.New(rand.NewPCG(1, 2))
	send := func(first, rows int) {
		var batch strings.Builder
		for range rows {
			session := first + random.IntN(sessions-first)
			text := strings.Repeat(fmt.Sprintf("text-of-%d ", session), 1<<random.IntN(11))
			fmt.Fprintf(&batch, `{"part_id":%q,"session_id":"%d","role":"user","content_text":%q}`+"\n",
				fmt.Sprint(random.Int()), session, text)
		}
		g.Send("proxy", batch.String()).Want(t, 202)
	}
	send(0, 4500)
	for session := range sessions {
		send(session, 100)
		text := fmt.Sprint("text-of-", session)
		wantEqual(t, strings.Contains(servertest.ContentsBeside(t, location), text), true)
		if session%3 == 0 {
			g.Recall(fmt.Sprint(session)).Want(t, 200)
		} else {
			_, err := s.Store.Delete(t.Context(), store.Deletion{Org: "acme", Session: fmt.Sprint(session)}, nil)
			must(t, err)
		}
		wantEqual(t, strings.Contains(servertest.ContentsBeside(t, location), text), false)
		wantRows(t, s, `PRAGMA integrity_check`, "ok")
	}
}

func manyRows(session string, count int) string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprint(session, "-", i)
	}
	return said(session, ids...)
}

func TestADeletionChangesOnlyThePagesAroundItsRows(t *testing.T) {
	location := servertest.SQLite(t)
	s := servertest.Start(t, location, server.Options{})
	g := s.Join("acme")
	g.Send("proxy", said("first", "a")+said("second", "b")+manyRows("kept", 20_000)).Want(t, 202)
	pages := func() []string {
		return servertest.Query(t, s.Store, `SELECT data FROM sqlite_dbpage ORDER BY pgno`)
	}
	before := pages()
	g.Recall("first").Want(t, 200)
	changed := 0
	for i, page := range pages()[:len(before)] {
		if page != before[i] {
			changed++
		}
	}
	if changed > len(before)/10 {
		t.Fatalf("%d of %d pages changed", changed, len(before))
	}
}

func TestTheServerFinishesADeletionThatWasInterrupted(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		s := servertest.Start(t, location, server.Options{Finish: time.Hour})
		g := s.Join("acme")
		g.Send("proxy", manyRows("gone", 1000)+servertest.Said("kept", "2027-01-01T00:00:00Z", "kept")).Want(t, 202)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		old := store.Deletion{Org: "acme", Before: "2026-12-01T00:00:00.000Z"}
		deleted, err := s.Store.Delete(ctx, old, func(int64) { interrupt() })
		wantEqual(t, err != nil && deleted < 1000, true)

		servertest.Start(t, location, server.Options{})
		eventually(t, "the deletion is done", func() bool {
			return servertest.Query(t, s.Store, `SELECT stage FROM deletions`)[0] == "done"
		})
		wantRows(t, s, `SELECT part_id FROM records`, "kept")
		wantRows(t, s, `SELECT session_id FROM sessions`, "kept")
		if store.IsFile(location) {
			wantEqual(t, strings.Contains(servertest.ContentsBeside(t, location), "said gone"), false)
		}
	})
}

func TestALongQueryOnlyDelaysTheErasure(t *testing.T) {
	t.Parallel()
	location := servertest.SQLite(t)
	s := servertest.Start(t, location, server.Options{Finish: 50 * time.Millisecond})
	g := s.Join("acme")
	g.Send("proxy", said("s", "private")).Want(t, 202)
	query, err := servertest.Open(t, location).SQL().BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
	must(t, err)
	must(t, query.QueryRow(`SELECT count(*) FROM records`).Scan(new(int)))

	_, err = s.Store.Delete(t.Context(), store.Deletion{Org: "acme", Session: "s"}, nil)
	wantEqual(t, errors.Is(err, store.ErrStillRead), true)
	g.Send("proxy", said("t", "goes on")).Want(t, 202)
	must(t, query.Rollback())
	eventually(t, "the text is gone", func() bool {
		return !strings.Contains(servertest.ContentsBeside(t, location), "said private")
	})
}
