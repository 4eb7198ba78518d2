package ingest

import (
	"context"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/sessions"
)

// stager streams the input into a batch, holding no lock. One goroutine reads blocks of lines, each
// block is encoded in a goroutine of its own, and the caller's goroutine appends them in order.
type stager struct {
	request *Request
	batch   *segment.Draft

	free    chan *block // nil stands for a block that is made when first needed
	started chan *block

	notes         sessions.Notes
	read, ignored int64
}

func (s *stager) stage(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	blocks := cache.Workers() + 1
	s.free = make(chan *block, blocks)
	s.started = make(chan *block, blocks)
	for range blocks {
		s.free <- nil
	}
	var readErr error
	go func() { // never waited for, since a read of stdin can't be interrupted
		defer close(s.started)
		readErr = s.readBlocks(ctx)
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next, more := <-s.started:
			if !more {
				return readErr
			}
			if err := s.append(next); err != nil {
				return err
			}
		}
	}
}

func (s *stager) readBlocks(ctx context.Context) error {
	layout := newLayout(s.request.Dataset, time.Now().UnixMicro())
	var filling *block
	err := readInputs(s.request, func(at position, line []byte) error {
		isHuge := len(line) > 2*rowfile.GroupBytes
		if isHuge && filling != nil {
			s.start(filling)
			filling = nil
		}
		if filling == nil {
			select {
			case filling = <-s.free:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if filling == nil {
			filling = newBlock(layout, s.batch.NewRows())
		}
		if isHuge { // it is held several times over, so it is not copied, and nothing is read meanwhile
			filling.text, filling.lines = line, []span{{at, len(line)}}
			s.start(filling)
			filling = nil
			return s.awaitAppends(ctx)
		}
		filling.add(at, line)
		if filling.isFull() {
			s.start(filling)
			filling = nil
		}
		return nil
	})
	if filling != nil {
		s.start(filling) // also after a failed read, so that the first bad line is the one named
	}
	return err
}

// awaitAppends returns when every block that was started has been appended.
func (s *stager) awaitAppends(ctx context.Context) error {
	idle := make([]*block, cap(s.free))
	for i := range idle {
		select {
		case idle[i] = <-s.free:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	for _, each := range idle {
		s.free <- each
	}
	return nil
}

func (s *stager) start(full *block) {
	go func() { full.done <- full.encode(s.request.Policy) }()
	s.started <- full
}

func (s *stager) append(next *block) error {
	if err := <-next.done; err != nil {
		return err
	}
	if err := s.batch.Append(next.group); err != nil {
		return err
	}
	s.notes.Merge(&next.notes)
	s.read += int64(len(next.lines))
	s.ignored += next.ignored
	s.free <- next.recycled()
	if s.request.Progress != nil {
		s.request.Progress(s.read)
	}
	return nil
}
