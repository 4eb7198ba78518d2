package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"hypkit/lib/server/store"
)

// backlog shares a fixed amount of memory among the batches in flight.
//
// An upload takes room as its bytes arrive, so what a sender merely declares costs nothing. When
// room runs out, an upload waits a while for batches that are being stored to give theirs back. If
// that doesn't help, an unfinished upload is dropped with 429: the largest, of the gateway that holds
// most, in the org that holds most. So overload falls on whoever causes it, and uploads never wait
// for each other to finish.
type backlog struct {
	limit int64
	wait  time.Duration

	mu       sync.Mutex
	used     int64
	uploads  []*upload     // oldest first
	released chan struct{} // closed, and replaced, whenever room is given back
}

// upload is one batch's share of the backlog. The backlog's mutex guards its fields.
type upload struct {
	backlog *backlog
	from    store.Identity

	held    int64
	chunks  [][]byte // kept here, so that dropping the upload frees them while its reader is blocked
	storing bool     // it needs nothing more from its sender, so it will soon give its room back
	dropped bool
}

func newBacklog(limit int64, wait time.Duration) *backlog {
	return &backlog{limit: limit, wait: wait, released: make(chan struct{})}
}

// begin starts an upload, which the caller must end.
func (b *backlog) begin(from store.Identity) *upload {
	b.mu.Lock()
	defer b.mu.Unlock()
	u := &upload{backlog: b, from: from}
	b.uploads = append(b.uploads, u)
	return u
}

// bytesUsed returns the room that uploads hold.
func (b *backlog) bytesUsed() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// grow takes room for more bytes, or fails with 429. A batch that is larger than the whole backlog
// takes all of it.
func (u *upload) grow(ctx context.Context, bytes int64) error {
	mayWait := true
	patience := time.NewTimer(u.backlog.wait)
	defer patience.Stop()
	for {
		released, err := u.tryGrow(bytes, mayWait)
		if released == nil {
			return err
		}
		select {
		case <-released:
		case <-patience.C:
			mayWait = false
		case <-ctx.Done():
			return errOverloaded
		}
	}
}

// tryGrow takes the room, fails, or returns a channel to wait on before trying again.
func (u *upload) tryGrow(bytes int64, mayWait bool) (released <-chan struct{}, err error) {
	b := u.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	bytes = min(bytes, b.limit-u.held)
	for !u.dropped && b.used+bytes > b.limit {
		if mayWait && slices.ContainsFunc(b.uploads, func(other *upload) bool { return other.storing }) {
			return b.released, nil
		}
		b.remove(b.chooseToDrop(u))
	}
	if u.dropped {
		return nil, errOverloaded
	}
	u.held += bytes
	b.used += bytes
	return nil, nil
}

// chooseToDrop returns the unfinished upload that has least claim to its room, which may be asker.
func (b *backlog) chooseToDrop(asker *upload) *upload {
	byOrg := map[string]int64{}
	byGateway := map[string]int64{}
	for _, u := range b.uploads {
		byOrg[u.from.Org] += u.held
		byGateway[u.from.ID] += u.held
	}
	weight := func(u *upload) []int64 { return []int64{byOrg[u.from.Org], byGateway[u.from.ID], u.held} }
	chosen := asker
	for _, u := range b.uploads {
		if !u.storing && u.held > 0 && slices.Compare(weight(u), weight(chosen)) > 0 {
			chosen = u
		}
	}
	return chosen
}

// remove takes an upload's room back.
func (b *backlog) remove(u *upload) {
	b.uploads = slices.DeleteFunc(b.uploads, func(other *upload) bool { return other == u })
	b.used -= u.held
	u.held = 0
	u.chunks = nil
	u.dropped = true
	close(b.released)
	b.released = make(chan struct{})
}

// keep adds a part of the body, for which the upload has taken room.
func (u *upload) keep(chunk []byte) {
	u.backlog.mu.Lock()
	defer u.backlog.mu.Unlock()
	if !u.dropped {
		u.chunks = append(u.chunks, chunk)
	}
}

// takeChunks hands over the parts of the body, unless the upload was dropped.
func (u *upload) takeChunks() ([][]byte, error) {
	u.backlog.mu.Lock()
	defer u.backlog.mu.Unlock()
	if u.dropped {
		return nil, errOverloaded
	}
	chunks := u.chunks
	u.chunks = nil
	return chunks, nil
}

// startStoring says that the upload needs no more room. From then on it can't be dropped.
func (u *upload) startStoring() error {
	u.backlog.mu.Lock()
	defer u.backlog.mu.Unlock()
	if u.dropped {
		return errOverloaded
	}
	u.storing = true
	return nil
}

// end gives the upload's room back.
func (u *upload) end() {
	u.backlog.mu.Lock()
	defer u.backlog.mu.Unlock()
	u.backlog.remove(u)
}
