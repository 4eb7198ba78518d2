package transcript

import (
	"context"

	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/sessions"
)

// worker reads one file after another, and fills row groups.
type worker struct {
	round        *round
	row          row
	group        *segment.Rows
	groupBytes   int
	groupLimit   int // with many workers it is lower, so that their memory together stays the same
	notes        sessions.Notes
	newest       map[string]newestRow  // by session
	repositories map[string]repository // by directory
	err          error                 // a failure to write, which ends the round
}

func newWorker(r *round) *worker {
	return &worker{
		round: r, row: newRow(), group: r.batch.NewRows(),
		groupLimit: 2 * rowfile.GroupBytes / max(cache.Workers(), 2),
		newest:     map[string]newestRow{}, repositories: map[string]repository{},
	}
}

func (w *worker) work(ctx context.Context) error {
	for w.err == nil && ctx.Err() == nil {
		t := w.round.take()
		if t == nil {
			w.flush()
			break
		}
		t.outcome = w.readFile(ctx, t)
		w.round.end(t)
	}
	if w.err != nil {
		return w.err
	}
	return context.Cause(ctx)
}

// addRow adds w.row to the batch.
func (w *worker) addRow() {
	w.group.Add(w.row.values)
	for _, value := range w.row.values {
		w.groupBytes += len(value) + 1
	}
	if w.groupBytes >= w.groupLimit {
		w.flush()
	}
}

func (w *worker) flush() {
	if w.groupBytes == 0 || w.err != nil {
		return
	}
	w.groupBytes = 0
	w.err = w.group.Encode()
	if w.err == nil {
		w.err = w.round.batch.Append(w.group)
	}
}
