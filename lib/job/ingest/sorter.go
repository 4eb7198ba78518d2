package ingest

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
)

const (
	keyBytes   = 16
	runEntries = 64 << 10
)

// entry is the hash of a part_id and then its row's position, big-endian so that it sorts as bytes.
type entry [keyBytes + 8]byte

func (e *entry) key() []byte      { return e[:keyBytes] }
func (e *entry) position() uint64 { return binary.BigEndian.Uint64(e[keyBytes:]) }

// sorter sorts any number of entries in little memory, by writing full runs to a file.
type sorter struct {
	state   statefile.Dir
	entries []entry
	spill   *stagingFile
	runs    int64
}

func (s *sorter) add(hash xxh3.Uint128, position uint64) (err error) {
	var e entry
	binary.BigEndian.PutUint64(e[:], hash.Hi)
	binary.BigEndian.PutUint64(e[8:], hash.Lo)
	binary.BigEndian.PutUint64(e[keyBytes:], position)
	if s.entries = append(s.entries, e); len(s.entries) < runEntries {
		return nil
	}
	if s.spill == nil {
		if s.spill, err = newStagingFile(s.state); err != nil {
			return err
		}
	}
	s.runs++
	_, err = s.spill.Write(s.takeRun())
	return err
}

func (s *sorter) takeRun() []byte {
	slices.SortFunc(s.entries, func(a, b entry) int { return bytes.Compare(a[:], b[:]) })
	run := make([]byte, 0, len(s.entries)*len(entry{}))
	for i := range s.entries {
		run = append(run, s.entries[i][:]...)
	}
	s.entries = s.entries[:0]
	return run
}

// drain visits the entries in order. Those with equal keys come earliest row first.
func (s *sorter) drain(visit func(*entry) error) error {
	const runBytes = int64(runEntries * len(entry{}))
	var runs runHeap
	if len(s.entries) > 0 {
		runs = append(runs, &run{source: bytes.NewReader(s.takeRun())})
	}
	for i := range s.runs {
		runs = append(runs, &run{source: bufio.NewReader(io.NewSectionReader(s.spill, i*runBytes, runBytes))})
	}
	for _, r := range runs {
		if _, err := io.ReadFull(r.source, r.head[:]); err != nil {
			return err
		}
	}
	for heap.Init(&runs); len(runs) > 0; {
		if err := visit(&runs[0].head); err != nil {
			return err
		}
		switch _, err := io.ReadFull(runs[0].source, runs[0].head[:]); err {
		case nil:
			heap.Fix(&runs, 0)
		case io.EOF:
			heap.Pop(&runs)
		default:
			return err
		}
	}
	return nil
}

func (s *sorter) close() { s.spill.close() }

type run struct {
	head   entry
	source io.Reader
}

type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return bytes.Compare(h[i].head[:], h[j].head[:]) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
