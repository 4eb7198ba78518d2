package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

const receiptHeader = "X-Hyp-Receipt"

func receiptIn(reply servertest.Reply) string { return reply.Header.Get(receiptHeader) }

// isLost does what an idle tick does.
func isLost(t *testing.T, g servertest.Gateway, receipt string) bool {
	reply := g.Do("GET /v1/config", "", receiptHeader, receipt).Want(t, 404)
	lost := reply.Header.Get("X-Hyp-Restored") != ""
	wantEqual(t, receiptIn(reply) != "", lost)
	return lost
}

func missing(t *testing.T, g servertest.Gateway, ids ...string) string {
	return g.Do("POST /v1/batches/missing", `{"batch_ids":["`+strings.Join(ids, `","`)+`"]}`).Want(t, 200).Body
}

func TestAReceiptIsLostOnlyWithWhatItCovers(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		first := receiptIn(g.Do("GET /v1/config", ""))
		wantEqual(t, receiptIn(g.Do("GET /v1/config", "")), first)
		kept := receiptIn(g.Send("proxy", said("s", "a")))
		restore := servertest.Snapshot(t, s.Store)
		sent := receiptIn(g.Send("proxy", said("s", "b")))
		recalled := receiptIn(g.Recall("s"))
		wantEqual(t, first < kept && kept < sent && sent < recalled, true)
		wantEqual(t, isLost(t, g, kept) || isLost(t, g, sent) || isLost(t, g, recalled), false)

		restore()
		for range 5 { // a machine with a copy of the identity doesn't hide the loss
			g.Send("logs", "{}").Want(t, 202)
		}
		wantEqual(t, isLost(t, g, first) || isLost(t, g, kept), false)
		wantEqual(t, isLost(t, g, sent) && isLost(t, g, recalled) && isLost(t, g, "0"), true)
		wantEqual(t, g.Send("logs", "{}", receiptHeader, sent).Header.Get("X-Hyp-Restored"), "true")
	})
}

func TestAGatewayThatTheBackupLacksGetsItsIDBackWithAToken(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, _ servertest.Gateway) {
		restore := servertest.Snapshot(t, s.Store)
		late := s.Join("acme")
		receipt := receiptIn(late.Send("proxy", said("s", "a")))
		restore()
		wantLockedOut(t, late)
		wantEqual(t, late.Do("GET /v1/config", "").Body, `{"error":"unknown_gateway"}`+"\n")
		wantEqual(t, late.Join(t, s.Mint("acme")).ID(t), late.ID(t))
		wantEqual(t, isLost(t, late, receipt), true)
	})
}

func TestABatchIsMissingUnlessAGatewayOfTheOrgSentIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		own, earlier, foreign := servertest.BatchID(), servertest.BatchID(), servertest.BatchID()
		g.Send("logs", "{}", "X-Hyp-Batch-Id", own).Want(t, 202)
		s.Join("acme").Send("logs", "{}", "X-Hyp-Batch-Id", earlier).Want(t, 202)
		s.Join("other").Send("logs", "{}", "X-Hyp-Batch-Id", foreign).Want(t, 202)
		wantEqual(t, missing(t, g, own, foreign, earlier), fmt.Sprintf(`{"missing":[%q]}`+"\n", foreign))
		wantEqual(t, g.Do("POST /v1/batches/missing", "{}").Want(t, 200).Body, `{"missing":[]}`+"\n")
		g.Do("POST /v1/batches/missing", `{"batch_ids":["' OR 1"]}`).Want(t, 400)
	})
}

func TestADeletionThatIsRepeatedAfterARestoreCoversWhatIsResent(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		leaver := s.Join("acme")
		restore := servertest.Snapshot(t, s.Store)
		rows := servertest.Said("s", "2020-01-01T00:00:00Z", "old") + said("s", "recent")
		lost := receiptIn(g.Send("proxy", rows))
		leaversLost := receiptIn(leaver.Send("proxy", said("t", "leaver's")))
		restore()
		for _, d := range []store.Deletion{{Before: "2021-01-01T00:00:00.000Z"}, {Gateway: leaver.ID(t)}} {
			d.Org = "acme"
			_, err := s.Store.Delete(t.Context(), d, nil)
			must(t, err)
		}
		g.Send("proxy", rows, "X-Hyp-Resent", lost).Want(t, 202)
		leaver.Send("proxy", said("t", "leaver's"), "X-Hyp-Resent", leaversLost).Want(t, 202)
		time.Sleep(2 * time.Millisecond)
		since := receiptIn(leaver.Send("proxy", said("u", "new")))
		leaver.Send("proxy", said("u", "lost since"), "X-Hyp-Resent", since).Want(t, 202)
		wantRows(t, s, `SELECT part_id FROM records`, "recent", "new", "lost since")
	})
}
