package server_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

const backlogBytes = "hyp_central_backlog_bytes"

// stall starts an upload of row, sends all but its last byte, and waits until the server has that.
func stall(t *testing.T, s *servertest.Server, g servertest.Gateway, row string) upload {
	before := metric(t, s, backlogBytes)
	u := startUpload(t, g, fmt.Sprint("Content-Length: ", len(row)))
	u.write(t, row[:len(row)-1])
	eventually(t, "the upload arrived", func() bool { return metric(t, s, backlogBytes) == before+int64(len(row)) })
	return u
}

func TestWhatASenderOnlyDeclaresTakesNoRoom(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{})
	g := s.Join("acme")
	for range 4 {
		startUpload(t, g, fmt.Sprint("Expect: 100-continue\r\nContent-Length: ", server.MaxBody)).want(t, 100)
	}
	wantEqual(t, metric(t, s, backlogBytes), 4*64<<10)
	s.Join("other").Send("proxy", messages("a")).Want(t, 202)
	g.Send("proxy", messages("b")).Want(t, 202)
}

func TestOverloadFallsOnTheOrgAndGatewayThatHoldMost(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{Backlog: 10 << 20})
	greedy := s.Join("crowded")
	largest := stall(t, s, s.Join("other"), rowOfSize("largest", 3<<20))
	modest := stall(t, s, s.Join("crowded"), rowOfSize("modest", 3<<20))
	smaller := stall(t, s, greedy, rowOfSize("smaller", 3<<19))
	larger := stall(t, s, greedy, rowOfSize("larger", 5<<19))

	s.Join("third").Send("proxy", rowOfSize("newcomer", 1<<20)).Want(t, 202)
	for u, status := range map[upload]int{largest: 202, modest: 202, smaller: 202, larger: 429} {
		u.write(t, "}")
		u.want(t, status)
	}
	wantRows(t, s, `SELECT part_id FROM records`, "newcomer", "largest", "modest", "smaller")
	eventually(t, "all room was given back", func() bool { return metric(t, s, backlogBytes) == 0 })
}

func TestOneGatewayGetsOnlyItsTurns(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{Wait: 50 * time.Millisecond})
	g := s.Join("acme")
	var last upload
	for n := range 8 {
		last = stall(t, s, g, rowOfSize(fmt.Sprint(n), 100))
	}
	wantEqual(t, g.Send("proxy", messages("ninth")).Want(t, 429).Header.Get("Retry-After"), "2")
	s.Join("acme").Send("proxy", messages("neighbour")).Want(t, 202)
	last.write(t, "}")
	last.want(t, 202)
	g.Send("proxy", messages("ninth")).Want(t, 202)
}

func TestASenderThatStallsIsDroppedAndASlowOneIsNot(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{Stall: time.Second})
	g := s.Join("acme")
	stalled := stall(t, s, g, rowOfSize("stalled", 1000))
	stranger := startUpload(t, servertest.Gateway{URL: s.URL}, "Content-Length: 1000")
	row := rowOfSize("slow", 30)
	slow := startUpload(t, g, fmt.Sprint("Content-Length: ", len(row)))
	for _, character := range row {
		time.Sleep(50 * time.Millisecond)
		slow.write(t, string(character))
	}
	slow.want(t, 202)
	stalled.want(t, 408)
	stranger.want(t, 401)
	wantRows(t, s, `SELECT part_id FROM records`, "slow")
}

// Each upload takes room bit by bit, so together they could fill the backlog with none of them whole.
func TestACrowdGetsThroughASmallBacklog(t *testing.T) {
	const crowd = 24
	s := servertest.Start(t, servertest.SQLite(t), server.Options{Backlog: 2 << 20})
	var senders sync.WaitGroup
	for n := range crowd {
		g := s.Join("acme")
		row := rowOfSize(fmt.Sprint(n), (1+n%6)<<19) // some are larger than the whole backlog
		senders.Go(func() {
			for range 500 {
				reply := g.Send("proxy", row)
				if reply.Status != 429 {
					return
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	senders.Wait()
	wantRows(t, s, `SELECT count(*) FROM records`, fmt.Sprint(crowd))
}

func TestMetricsCountAndSayNothingOfAnyRow(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, quiet servertest.Gateway) {
		g := s.JoinAs("acme", "PRIVATE")
		g.Do("PUT /v1/datasets/PRIVATE", `{"schema":{}}`).Want(t, 200)
		g.Send("PRIVATE", `{"client_name":"PRIVATE","session_id":"PRIVATE"}`).Want(t, 202)
		g.Send("proxy", messages("a", "a")).Want(t, 202)
		g.Do("PRIVATE /PRIVATE", "").Want(t, 404)
		g.Do("GET /metrics", "").Want(t, 404)
		must(t, s.Store.RevokeGateway(t.Context(), s.Join("acme").ID(t)))
		_, err := s.Store.SQL().Exec(`UPDATE machines SET last_seen_at = '2020-01-01T00:00:00.000Z' WHERE gateway = $1`,
			quiet.ID(t))
		must(t, err)
		for series, want := range map[string]int64{
			`hyp_central_requests_total{code="202",route="ingest"}`: 2,
			`hyp_central_rows_stored_total`:                         2,
			`hyp_central_rows_skipped_total`:                        1,
			`hyp_central_machines{org="acme"}`:                      2,
			`hyp_central_machines_quiet{org="acme"}`:                1,
			`hyp_central_database_up`:                               1,
		} {
			wantEqual(t, fmt.Sprint(series, metric(t, s, series)), fmt.Sprint(series, want))
		}
		wantEqual(t, strings.Contains(strings.ToUpper(scrape(s)), "PRIVATE"), false)
		must(t, s.Store.Close())
		wantEqual(t, metric(t, s, "hyp_central_database_up"), 0)
	})
}
