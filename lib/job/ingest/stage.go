package ingest

import (
	"context"
	"time"

	"hypkit/lib/cache"
)

// batch is the whole input as a segment whose rows have no numbers yet.
type batch struct {
	file          *stagingFile
	keys          *sorter
	rows, ignored int64
}

func (b *batch) close() {
	b.file.close()
	b.keys.close()
}

// stage streams the input into a staging file, holding no lock. One goroutine reads blocks, each
// block is encoded in its own, and this one writes them in order.
func stage(ctx context.Context, request *Request) (_ *batch, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sweepStaging(request.State)
	b := &batch{keys: &sorter{state: request.State}}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	if b.file, err = newStagingFile(request.State); err != nil {
		return nil, err
	}
	layout := newLayout(request.Dataset, time.Now().UnixMicro())
	out := newSegmentFile(b.file, layout.newParser().row.Columns)

	blocks := cache.Workers() + 1
	free, started := make(chan *block, blocks), make(chan *block, blocks)
	for range blocks {
		free <- nil // made when first needed
	}
	var readErr error
	go func() { // never waited for, since a read of stdin can't be interrupted
		defer close(started)
		readErr = readBlocks(ctx, request, layout, free, started)
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case next, more := <-started:
			if !more && readErr != nil {
				return nil, readErr
			} else if !more {
				return b, out.finish()
			}
			if err := b.append(out, next); err != nil {
				return nil, err
			}
			free <- next.recycled()
			if request.Progress != nil {
				request.Progress(b.rows + b.ignored)
			}
		}
	}
}

func readBlocks(ctx context.Context, request *Request, layout *layout, free <-chan *block, started chan<- *block) error {
	var filling *block
	start := func() {
		if b := filling; b != nil {
			go func() { b.done <- b.encode(request.Policy) }()
			started <- b
		}
		filling = nil
	}
	defer start() // also after a failed read, so that the first bad line is the one named
	return readInputs(request, func(at position, line []byte) error {
		if filling == nil {
			select {
			case filling = <-free:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if filling == nil {
			filling = newBlock(layout)
		}
		if filling.add(at, line) {
			start()
		}
		return nil
	})
}

func (b *batch) append(out *segmentFile, next *block) error {
	if err := <-next.done; err != nil {
		return err
	}
	for i, key := range next.keys {
		if err := b.keys.add(key, uint64(b.rows)+uint64(i)); err != nil {
			return err
		}
	}
	b.rows, b.ignored = b.rows+next.rows, b.ignored+next.ignored
	return out.WriteGroup(next.group)
}
