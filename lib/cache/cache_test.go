package cache_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/encode"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/redact"
	"hypkit/scripts/fakehome"
	"hypkit/test/homes"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unpack(t testing.TB, name string) (home, state string) {
	home = t.TempDir()
	homes.Unpack(t, name, home)
	return home, filepath.Join(home, "hypaware")
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func partitions(t testing.TB, state string) []*cache.Partition {
	listing, err := cache.List(statefile.Dir(state))
	must(t, err)
	return listing.Partitions
}

// partIDs returns the sorted part ids of the live rows.
func partIDs(t testing.TB, state string) (ids []string) {
	t.Helper()
	for _, p := range partitions(t, state) {
		must(t, p.Visit(t.Context(), func(row *cache.Row) { ids = append(ids, string(row.PartID())) }))
	}
	slices.Sort(ids)
	return ids
}

// encodeAll returns the partition's rows as NDJSON. A row that can't be encoded is an empty object.
func encodeAll(t testing.TB, p *cache.Partition) (lines []byte, err error) {
	redactor, err := redact.New(nil)
	must(t, err)
	index, _, err := sessions.Open(statefile.Dir(t.TempDir()))
	must(t, err)
	must(t, index.CatchUp(t.Context(), &cache.Listing{}, nil, sessions.CatchUpOptions{}))
	masking, err := index.Masking()
	must(t, err)
	encoder := encode.New(redactor, masking)
	err = p.Visit(t.Context(), func(row *cache.Row) {
		var unencodable error
		lines, _, unencodable = encoder.AppendRow(lines, row)
		if unencodable != nil {
			lines = append(lines, "{}\n"...)
		}
	})
	return lines, err
}

// canonical spells each line in one way, and counts it.
func canonical(t *testing.T, lines []byte) map[string]int {
	counts := map[string]int{}
	for line := range bytes.Lines(lines) {
		var row any
		must(t, json.Unmarshal(line, &row))
		text, err := json.Marshal(row)
		must(t, err)
		counts[string(text)]++
	}
	return counts
}

func TestRowsAreWhatHypAwareSent(t *testing.T) {
	home, state := unpack(t, "mixed")
	bySignal := map[string][]byte{}
	for _, p := range partitions(t, state) {
		lines, err := encodeAll(t, p)
		must(t, err)
		bySignal[p.Dataset.Signal] = append(bySignal[p.Dataset.Signal], lines...)
	}
	for _, signal := range []string{"proxy", "logs", "metrics", "traces"} {
		got, want := canonical(t, bySignal[signal]), canonical(t, readFile(t, home+"/expected/"+signal+".ndjson"))
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %d rows that differ from the %d expected", signal, len(got), len(want))
		}
	}
}

func TestLiveRowsThroughCompactionAndPurge(t *testing.T) {
	for moment := 1; moment <= 4; moment++ {
		home, state := unpack(t, fmt.Sprint("lifecycle-", moment))
		var want []string
		for line := range bytes.Lines(readFile(t, home+"/rows.ndjson")) {
			var row map[string]string
			must(t, json.Unmarshal(line, &row))
			want = append(want, row["part_id"])
		}
		slices.Sort(want)
		if !slices.Equal(partIDs(t, state), want) {
			t.Errorf("moment %d: got %d rows, want %d", moment, len(partIDs(t, state)), len(want))
		}
		listing, err := cache.List(statefile.Dir(state))
		must(t, err)
		if moment == 1 && listing.SpoolBytes == 0 {
			t.Error("the spool was not seen")
		}
	}
}

func rows(ids ...string) (all []fakehome.Row) {
	for _, id := range ids {
		all = append(all, fakehome.Row{"part_id": id, "cwd": "/private", fakehome.Seq: int(id[0])})
	}
	return all
}

func newTable(t *testing.T) (state string, table *fakehome.Table, file fakehome.File) {
	state = t.TempDir()
	table, err := fakehome.Open(state, catalog.Messages, "source=claude")
	must(t, err)
	file, err = table.Write(slices.Values(rows("a", "b", "c")))
	must(t, err)
	must(t, table.Add(file))
	must(t, table.Commit())
	return state, table, file
}

func TestPositionDeletesApplyToTheirOwnFile(t *testing.T) {
	state, table, file := newTable(t)
	deletes, err := table.WriteDeletes(file, 0, 2)
	must(t, err)
	must(t, table.Add(deletes))
	must(t, table.Append(rows("d", "e")))
	if got := partIDs(t, state); !slices.Equal(got, []string{"b", "d", "e"}) {
		t.Errorf("got %v", got)
	}
}

func TestDeletesThatCannotBeAppliedRefuseTheTable(t *testing.T) {
	for name, spoil := range map[string]func(deletes *fakehome.File, data fakehome.File){
		"by equality": func(deletes *fakehome.File, _ fakehome.File) { deletes.Content = 2 },
		"miscounted":  func(deletes *fakehome.File, _ fakehome.File) { deletes.Rows++ },
		"a data file": func(deletes *fakehome.File, data fakehome.File) {
			deletes.Path = data.Path
			deletes.Rows = data.Rows
		},
	} {
		state, table, file := newTable(t)
		deletes, err := table.WriteDeletes(file, 0)
		must(t, err)
		spoil(&deletes, file)
		must(t, table.Add(deletes))
		must(t, table.Commit())
		lines, err := encodeAll(t, partitions(t, state)[0])
		if err == nil || len(lines) > 0 || !strings.Contains(err.Error(), filepath.Base(deletes.Path)) {
			t.Errorf("%s: got %d bytes, %v", name, len(lines), err)
		}
	}
}

func TestReadStartsAgainAfterACompaction(t *testing.T) {
	state, table, _ := newTable(t)
	var seen [][]uint64
	must(t, partitions(t, state)[0].Read(func(opened *cache.Table) error {
		files, err := opened.Files(nil)
		must(t, err)
		if len(seen) == 0 {
			expire := table.Clear()
			must(t, table.Append(rows("b", "c")))
			must(t, expire())
		}
		var keys []uint64
		defer func() { seen = append(seen, keys) }()
		return opened.Scan(t.Context(), files, 1, func(_ int, row *cache.Row) error {
			keys = append(keys, row.Key)
			return nil
		})
	}))
	if !reflect.DeepEqual(seen, [][]uint64{nil, {'b', 'c'}}) {
		t.Errorf("got %v", seen)
	}
}

func TestBadCursorIsNotAnEmptyPartition(t *testing.T) {
	state, table, _ := newTable(t)
	for _, cursor := range []string{
		``, `{}`, `[]`, `{"epoch":0,"rowCount":3}`,
		`{"layout":"source-table","tableDir":"../source=claude/table"}`, `{"layout":"source-table","tableDir":"gone"}`,
	} {
		must(t, os.WriteFile(filepath.Join(table.Dir, "..", "cursor.json"), []byte(cursor), 0o600))
		_, err := encodeAll(t, partitions(t, state)[0])
		if err == nil || !strings.Contains(err.Error(), "source=claude") {
			t.Errorf("%s: got %v", cursor, err)
		}
	}
}
