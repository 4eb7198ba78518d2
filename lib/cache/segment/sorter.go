package segment

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	keyBytes   = 16
	entryBytes = keyBytes + 8
	runEntries = 64 << 10
)

// entry is the hash of a part_id and its row's position.
type entry struct {
	key      xxh3.Uint128
	position uint64
}

func compareKeys(a, b xxh3.Uint128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

func compareEntries(a, b entry) int {
	if a.key != b.key {
		return compareKeys(a.key, b.key)
	}
	return cmp.Compare(a.position, b.position)
}

func appendKey(dst []byte, key xxh3.Uint128) []byte {
	dst = binary.BigEndian.AppendUint64(dst, key.Hi)
	return binary.BigEndian.AppendUint64(dst, key.Lo)
}

func readKey(data []byte) xxh3.Uint128 {
	return xxh3.Uint128{Hi: binary.BigEndian.Uint64(data), Lo: binary.BigEndian.Uint64(data[8:])}
}

// sorter sorts any number of entries in little memory, by writing full runs to a file.
type sorter struct {
	space   workspace
	entries []entry
	spill   *stagingFile
	runs    int64 // in spill
}

func (s *sorter) add(key xxh3.Uint128, position uint64) error {
	s.entries = append(s.entries, entry{key, position})
	if len(s.entries) < runEntries {
		return nil
	}
	if s.spill == nil {
		spill, err := s.space.newFile()
		if err != nil {
			return err
		}
		s.spill = spill
	}
	s.runs++
	_, err := s.spill.Write(s.takeRun())
	return err
}

func (s *sorter) takeRun() []byte {
	slices.SortFunc(s.entries, compareEntries)
	run := make([]byte, 0, len(s.entries)*entryBytes)
	for _, e := range s.entries {
		run = binary.BigEndian.AppendUint64(appendKey(run, e.key), e.position)
	}
	s.entries = s.entries[:0]
	return run
}

// drain visits the entries in order. Those with equal keys come earliest row first.
func (s *sorter) drain(visit func(entry) error) error {
	const runBytes = runEntries * entryBytes
	var runs runHeap
	if len(s.entries) > 0 {
		runs = append(runs, &sortedRun{source: bytes.NewReader(s.takeRun())})
	}
	for i := range s.runs {
		runs = append(runs, &sortedRun{source: bufio.NewReader(io.NewSectionReader(s.spill, i*runBytes, runBytes))})
	}
	for _, run := range runs {
		if err := run.advance(); err != nil {
			return err
		}
	}
	heap.Init(&runs)
	for len(runs) > 0 {
		if err := visit(runs[0].head); err != nil {
			return err
		}
		err := runs[0].advance()
		switch {
		case err == nil:
			heap.Fix(&runs, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&runs)
		default:
			return err
		}
	}
	return nil
}

func (s *sorter) close() { s.spill.close() }

type sortedRun struct {
	head   entry
	source io.Reader
	room   [entryBytes]byte
}

func (r *sortedRun) advance() error {
	_, err := io.ReadFull(r.source, r.room[:])
	r.head = entry{readKey(r.room[:]), binary.BigEndian.Uint64(r.room[keyBytes:])}
	return err
}

type runHeap []*sortedRun

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return compareEntries(h[i].head, h[j].head) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(run any)      { *h = append(*h, run.(*sortedRun)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
