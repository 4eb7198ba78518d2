package server_test

import (
	"fmt"
	"sync"
	"testing"

	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

func said(session string, partIDs ...string) string {
	return servertest.Said(session, "2026-11-02T09:00:00Z", partIDs...)
}

func TestARecallTakesOnlyThatGatewaysRowsOfThatSession(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		colleague := s.Join("acme")
		g.Send("proxy", said("s", "own-1", "own-2")+said("s2", "other session")).Want(t, 202)
		g.Send("logs", said("s", "own log")).Want(t, 202)
		colleague.Send("proxy", said("s", "colleague's")).Want(t, 202)

		wantEqual(t, s.Join("other").Recall("s").Want(t, 200).Body, `{"deleted":0,"remaining":0}`+"\n")
		wantEqual(t, g.Recall("s").Want(t, 200).Body, `{"deleted":3,"remaining":1}`+"\n")
		wantEqual(t, g.Recall("s").Want(t, 200).Body, `{"deleted":0,"remaining":1}`+"\n")
		g.Send("proxy", said("s", "own-1", "own-3")+said("s2", "goes on")).Want(t, 202)
		colleague.Send("proxy", said("s", "colleague's next")).Want(t, 202)
		wantRows(t, s, `SELECT doc ->> 'part_id' FROM records`, "other session", "goes on", "colleague's", "colleague's next")
		wantRows(t, s, `SELECT gateway || ' ' || cause FROM deleted_sessions WHERE org = 'acme'`, g.ID(t)+" recall")
	})
}

func TestARecallBindsOtherGatewaysOnlyIfItDeletedARowAndLeftNone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		next := s.Join("acme")
		g.Send("proxy", said("own", "own-1")).Want(t, 202)
		g.Recall("own").Want(t, 200)
		g.Recall("never sent").Want(t, 200)
		next.Send("proxy", said("own", "own-1", "own-2")+said("never sent", "kept")).Want(t, 202)
		s.Join("other").Send("proxy", said("own", "another org's")).Want(t, 202)
		wantRows(t, s, `SELECT part_id FROM records`, "kept", "another org's")
	})
}

func TestARefusedRecallChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		g.Send("proxy", said("s", "a")).Want(t, 202)
		for _, bad := range []string{"", "{}", "null", `{"session_id":""}`, `{"session_id":7}`, `{"session_id":["s"]}`} {
			g.Do("POST /v1/sessions/purge", bad).Want(t, 400)
		}
		must(t, s.Store.SetConfig(t.Context(), "acme", `{"version":2,"owner_recall":false}`))
		wantEqual(t, g.Recall("s").Want(t, 403).Body, `{"error":"recall_disabled"}`+"\n")
		g.Send("proxy", said("s", "b")).Want(t, 202)
		wantRows(t, s, `SELECT part_id FROM records`, "a", "b")
		must(t, s.Store.SetConfig(t.Context(), "acme", `{"version":2}`))
		wantEqual(t, g.Recall("s").Want(t, 200).Body, `{"deleted":2,"remaining":0}`+"\n")
	})
}

func TestNoBatchInFlightOutlivesADeletion(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		for round := range 10 {
			session := fmt.Sprint("s", round)
			acknowledged := make(chan servertest.Reply, 4)
			var senders sync.WaitGroup
			for range cap(acknowledged) {
				var ids []string
				for range 500 {
					ids = append(ids, servertest.BatchID())
				}
				senders.Go(func() { acknowledged <- g.Send("proxy", said(session, ids...)) })
			}
			(<-acknowledged).Want(t, 202) // the others are now under way
			if round%2 == 0 {
				g.Recall(session).Want(t, 200)
			} else {
				_, err := s.Store.Delete(t.Context(), store.Deletion{Org: "acme", Session: session}, nil)
				must(t, err)
			}
			senders.Wait()
			wantRows(t, s, `SELECT count(*) FROM records`, "0")
		}
	})
}
