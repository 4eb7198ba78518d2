package ship_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/health"
	"hypkit/lib/deliver/ship"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
	"hypkit/test/fixture"
)

// answer is a destination. It gets the attempt's number from 1, and the letters of the batch's rows.
type answer func(attempt int, rows string) error

func failing(kind sink.FailureKind) error { return &sink.Failure{Kind: kind, Err: errors.New("no")} }

func refuses(row string, kind sink.FailureKind) answer {
	return func(_ int, rows string) error {
		if strings.Contains(rows, row) {
			return failing(kind)
		}
		return nil
	}
}

// run ships what is pending. In the attempts that it returns, a batch under an id seen before ends in a quote mark.
func run(t *testing.T, m *fixture.Machine, answer answer) (attempts string, result ship.Result, err error) {
	t.Helper()
	snap := m.Snapshot()
	c, err := cursor.Open(snap, enrol.Destination{Name: enrol.Central, URL: "https://hyp.example.com"})
	m.Check(err)
	backlog, err := c.Backlog(t.Context(), snap, snap.Listing.Partitions, cursor.Options{})
	m.Check(err)
	var batches, ids []string
	send := func(_ context.Context, id string, batch *seam.Batch) error {
		var rows string
		for _, line := range batch.Lines() {
			rows += gjson.GetBytes(line, "part_id").Str
		}
		batches = append(batches, rows)
		if slices.Contains(ids, id) {
			batches[len(batches)-1] += "'"
		}
		ids = append(ids, id)
		return answer(len(batches), rows)
	}
	part := backlog.Parts[0]
	result, err = ship.Ship(t.Context(), ship.Request{
		Jobs: []ship.Job{{From: part.Classification, Rows: part.Pending}}, Send: send, Recorder: c.Recorder(),
		Health: health.Read(m.State, "test"), Stale: snap.Stale, Progress: func(_, _ int64) {},
	})
	return strings.Join(batches, " "), result, err
}

func TestTheAttemptsThatEachAnswerLeadsTo(t *testing.T) {
	once := func(kind sink.FailureKind) answer {
		return func(attempt int, _ string) error { return map[int]error{1: failing(kind)}[attempt] }
	}
	acceptsOnlyTheProbe := func(attempt int, _ string) error {
		if attempt == 2 {
			return nil
		}
		return failing(sink.Forbidden)
	}
	for _, c := range []struct {
		name           string
		answer         answer
		attempts       string
		sent, setAside int64
		exit           fault.Exit
	}{
		{"accepts", refuses("z", sink.BadRows), "abcd", 4, 0, fault.ExitOK},
		{"drops the connection once", once(sink.ConnectionLost), "abcd abcd'", 4, 0, fault.ExitOK},
		{"throttles once", once(sink.Throttled), "abcd abcd'", 4, 0, fault.ExitOK},
		{"refuses one row", refuses("c", sink.BadRows), "abcd d abc a bc b c d'", 3, 1, fault.ExitPartial},
		{"forbids one row", refuses("a", sink.Forbidden), "abcd d abc a bc", 3, 1, fault.ExitPartial},
		{"has no such route", refuses("", sink.NoRoute), "abcd", 0, 0, fault.ExitFailed},
		{"starts to forbid everything", acceptsOnlyTheProbe, "abcd d abc a bc b c d'", 1, 0, fault.ExitFailed},
		{"is behind a failing gateway", refuses("", sink.GatewayError), "abcd abcd' abcd' abcd'", 0, 0, fault.ExitFailed},
	} {
		m := fixture.New(t)
		m.Capture("claude", "abcd", 1)
		attempts, result, err := run(t, m, c.answer)
		if attempts != c.attempts || result.Rows != c.sent || result.SetAside != c.setAside || fault.ExitOf(err) != c.exit {
			t.Errorf("a destination that %s got %q; %d were sent and %d set aside, with: %v",
				c.name, attempts, result.Rows, result.SetAside, err)
		}
	}
}

// Promise 2 doesn't depend on the sink, which here checks nothing.
func TestNoAttemptFollowsAChangeOfPolicy(t *testing.T) {
	m := fixture.New(t)
	m.Capture("claude", "abcd", 1)
	attempts, _, err := run(t, m, func(int, string) error {
		m.KeepLocal("claude")
		return failing(sink.BadRows)
	})
	if attempts != "abcd" || !snapshot.NeedsRestart(err) {
		t.Errorf("the attempts were %q, with: %v", attempts, err)
	}
}
