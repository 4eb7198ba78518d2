package cursor_test

import (
	"slices"
	"testing"

	"hypkit/lib/deliver/cursor"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/test/fixture"
)

var lake = enrol.Destination{Name: "lake", URL: "file:///lake"}

// tick returns the numbers of the pending rows. If send is true, it records them as acknowledged.
func tick(t *testing.T, m *fixture.Machine, send bool) (pending []uint64) {
	t.Helper()
	snap := m.Snapshot()
	c, err := cursor.Open(snap, lake)
	m.Check(err)
	backlog, err := c.Backlog(t.Context(), snap, snap.Listing.Partitions, cursor.Options{})
	m.Check(err)
	recorder := c.Recorder()
	for _, part := range backlog.Parts {
		pending = append(pending, part.Pending.ToArray()...)
		m.Check(part.Encode(t.Context(), part.Pending, seam.Output{Serial: true, Batch: func(batch *seam.Batch) error {
			id, err := recorder.Begin(part.Name, batch)
			if send {
				recorder.Ack(part.Name, id, batch)
			}
			return err
		}}))
	}
	m.Check(c.Finish(snap, backlog, send))
	m.Check(c.Close(t.Context()))
	return pending
}

// In each case claude's rows a and b, numbered 10 and 11, have been sent, and codex's c, number 12, withheld.
func TestWhatIsPending(t *testing.T) {
	for _, c := range []struct {
		name string
		then func(*fixture.Machine)
		want []uint64
	}{
		{"nothing has happened", func(*fixture.Machine) {}, nil},
		{"a new row", func(m *fixture.Machine) { m.Capture("claude", "d", 13) }, []uint64{13}},
		{"a late row with a lower number", func(m *fixture.Machine) { m.Capture("claude", "d", 5) }, []uint64{5}},
		{"a row that was begun and not acknowledged", func(m *fixture.Machine) {
			m.Capture("claude", "d", 13)
			tick(t, m, false)
		}, []uint64{13}},
		{"an opt-in, and a row after it", func(m *fixture.Machine) {
			m.KeepLocal()
			m.Snapshot()
			m.Capture("codex", "d", 13)
		}, []uint64{13}},
		{"an opt-out of a pending row", func(m *fixture.Machine) {
			m.Capture("claude", "d", 13)
			m.KeepLocal("claude", "codex")
		}, nil},
		{"a rebuilt cache that reuses the numbers", func(m *fixture.Machine) {
			m.Table.Clear()
			m.Capture("claude", "xyz", 10)
		}, []uint64{10, 11, 12}},
	} {
		m := fixture.New(t)
		m.KeepLocal("codex")
		m.Capture("claude", "ab", 10)
		m.Capture("codex", "c", 12)
		if got := tick(t, m, true); !slices.Equal(got, []uint64{10, 11}) {
			t.Fatalf("the first tick found %v", got)
		}
		c.then(m)
		if got := tick(t, m, true); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
		if got := tick(t, m, true); len(got) > 0 {
			t.Errorf("%s: %v are still pending after they were sent", c.name, got)
		}
	}
}
