package segment

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
)

func TestFirstOfEachPartIsKept(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	var kept []int
	var want []string
	serial := 0
	rapid.Check(t, func(r *rapid.T) {
		var input string
		for _, part := range rapid.SliceOfN(rapid.IntRange(0, 2000), 0, 8).Draw(r, "parts") {
			serial++
			input += fmt.Sprintf("{\"part_id\":\"%d\",\"serial\":%d}\n", part, serial)
			if !slices.Contains(kept, part) {
				kept = append(kept, part)
				want = append(want, fmt.Sprint(serial))
			}
		}
		m.ingest(input)
	})
	m.equal(m.column("serial"), want)
}

func TestDuplicatesAreFoundAcrossSortedRuns(t *testing.T) {
	const count = 2*runEntries + 100
	m := newMachine(t, catalog.Messages)
	result := m.ingest(parts(1, count) + parts(1, 50))
	m.equal([]int64{result.Rows, result.Duplicates}, []int{count, 50})
	m.equal(m.ingest(parts(count-5000, count+7)).Rows, 7)
	m.equal(m.ingest(parts(77, 77)).Rows, 0)
	m.equal(m.stagingFiles(), "[]")
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(parts(1, 9))
	m.ingest(parts(1, 9))
	indexes, _ := filepath.Glob(m.state.HypkitPath("part-ids", "*"))
	m.equal(len(indexes), 1)
	m.must(os.Truncate(indexes[0], 3*keyBytes))
	m.equal(m.ingest(parts(1, 10)).Rows, 1)
}

func TestDeletedRowsAreNotDuplicates(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(parts(1, 3))
	m.ingest(parts(1, 3))
	m.must(os.RemoveAll(m.state.Path("cache")))
	m.equal(m.ingest(parts(1, 3)).Rows, 3)
	indexes, _ := filepath.Glob(m.state.HypkitPath("part-ids", "*"))
	m.equal(len(indexes), 1)
}

func TestUnreadableTableDoesNotBlock(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	partition := m.state.Path("cache", "datasets", catalog.Messages, "source=claude")
	m.must(os.MkdirAll(partition, 0o700))
	m.must(os.WriteFile(filepath.Join(partition, "cursor.json"), []byte("damaged"), 0o600))
	result := m.ingest(parts(1, 3))
	m.equal([]int{int(result.Rows), len(result.Warnings)}, "[3 1]")
}
