package segment

import (
	"fmt"
	"os"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

func TestMergeKeepsRowsAndNumbers(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	for i := 1; i < minMergeCount; i++ {
		m.ingest(fmt.Sprintf(`{"part_id":"%d","is_error":%t,"content_text":"","own":%[1]d}`, i, i%3 == 0))
	}
	before := m.numbers()
	m.ingest(parts(8, 8))
	before["8"] = m.segments()[0].Last
	m.equal(len(m.segments()), 1)
	m.equal(m.numbers(), before)
	m.equal(m.column("is_error"), "[false false true false false true false null]")
	m.equal(m.column("content_text"), `["" "" "" "" "" "" "" null]`)
	m.equal(m.column("own"), "[1 2 3 4 5 6 7 ]")
}

func TestMergeLeavesADamagedSegmentInView(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(parts(1, 1))
	m.ingest(parts(2, 2))
	damaged := m.segments()[1]
	m.must(os.Truncate(damaged.Path, damaged.Size-1))
	for i := range minMergeCount {
		m.equal(len(m.ingest(parts(3+i, 3+i)).Warnings) > 0, true)
	}
	live := m.segments()
	m.equal([]any{len(live), live[1].Path}, []any{3, damaged.Path})
}

func TestMergingKeepsSegmentsFewAndRewritesBounded(t *testing.T) {
	for _, size := range []func(i int) int64{
		func(int) int64 { return 8 << 10 },
		func(i int) int64 { return 8 << 10 << (i * 7 % 5) },
	} {
		var live []cache.Segment
		var ingested, rewritten int64
		for i := range 10_000 {
			live = append(live, cache.Segment{First: uint64(i), Size: size(i)})
			ingested += size(i)
			for run := nextMerge(live, nil); run != nil; run = nextMerge(live, nil) {
				start := cap(live) - cap(run)
				for _, segment := range run[1:] {
					run[0].Size += segment.Size
				}
				rewritten += run[0].Size
				live = append(live[:start+1], live[start+len(run):]...)
			}
			if len(live) > 50 {
				t.Fatalf("%d segments after %d ingests", len(live), i)
			}
		}
		if rewritten > 8*ingested {
			t.Errorf("rewrote %d bytes for %d ingested", rewritten, ingested)
		}
	}
}
