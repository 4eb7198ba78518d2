package cache_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypingest"
)

// samplePartition returns a partition of HypAware's, and the first of its files that is read.
func samplePartition(t testing.TB, name string) (p *cache.Partition, file string) {
	_, state := unpack(t, "mixed")
	all := partitions(t, state)
	p = all[slices.IndexFunc(all, func(p *cache.Partition) bool { return strings.Contains(p.Name, name) })]
	paths, _ := filepath.Glob(p.Dir + "/table/data/*.parquet")
	return p, paths[0]
}

// overwrite keeps the file's blocks, which spares the file system a flush.
func overwrite(t testing.TB, path string, data []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.Write(data)
	must(t, err)
	must(t, file.Truncate(int64(len(data))))
	must(t, file.Close())
}

func origins(t *testing.T, p *cache.Partition) (all []cache.Origin, err error) {
	err = p.Visit(t.Context(), func(row *cache.Row) { all = append(all, *row.Origin) })
	return all, err
}

func ingested(t *testing.T, dataset string) (p *cache.Partition, file string) {
	state := t.TempDir()
	row := `{"part_id":"a","client_name":"claude","entrypoint":"claude-desktop",` +
		`"cwd":"/private","session_id":"s","git_remote":"host/o/r"}`
	args := []string{"--state", state, "--dataset", dataset}
	code := cli.Run(t.Context(), hypingest.Command(), args, strings.NewReader(row), io.Discard, io.Discard)
	if code != 0 {
		t.Fatalf("hyp-ingest exited %d", code)
	}
	p = partitions(t, state)[0]
	paths, _ := filepath.Glob(p.Dir + "/*.parquet")
	return p, paths[0]
}

func TestNoChangeToASchemaHidesARuleColumn(t *testing.T) {
	for name, open := range map[string]func() (*cache.Partition, string){
		"table":        func() (*cache.Partition, string) { return samplePartition(t, "source=codex") },
		"segment":      func() (*cache.Partition, string) { return ingested(t, "ai_gateway_messages") },
		"open segment": func() (*cache.Partition, string) { return ingested(t, "notes") },
	} {
		p, path := open()
		want, err := origins(t, p)
		must(t, err)
		for _, column := range []string{"client_name", "entrypoint", "cwd", "session_id", "git_remote"} {
			flipEachBitAround(t, path, column, func(change string) {
				got, err := origins(t, p)
				if err == nil && !slices.Equal(got, want) || err != nil && !strings.Contains(err.Error(), path) {
					t.Errorf("%s: %s: got %+.1v, %v", name, change, got, err)
				}
			})
		}
	}
}

// flipEachBitAround damages a column's type, name and id in a file's footer, in one way at a time.
func flipEachBitAround(t *testing.T, path, column string, check func(change string)) {
	data := readFile(t, path)
	footer := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	start := footer + bytes.Index(data[footer:], []byte(column))
	for at := start - 9; at < start+len(column)+5; at++ {
		for _, bit := range []byte{1, 2} {
			data[at] ^= bit
			overwrite(t, path, data)
			check(fmt.Sprintf("%s%+d ^ %d", column, at-start, bit))
			data[at] ^= bit
		}
	}
	overwrite(t, path, data)
}

func TestMetadataThatLosesARuleColumnFails(t *testing.T) {
	p, _ := samplePartition(t, "source=codex")
	versions, _ := filepath.Glob(p.Dir + "/table/metadata/v*.metadata.json")
	path := versions[len(versions)-1]
	original := readFile(t, path)
	changes := map[string]string{`"client_name"`: `"client_nane"`, `"id":\s*13,`: `"id":93,`, `"id":\s*12,`: `"id":11,`}
	for pattern, replacement := range changes {
		overwrite(t, path, regexp.MustCompile(pattern).ReplaceAll(original, []byte(replacement)))
		unopened := partitions(t, strings.Split(p.Dir, "/cache/")[0])
		got, err := origins(t, unopened[slices.IndexFunc(unopened, func(u *cache.Partition) bool { return u.Dir == p.Dir })])
		if err == nil || len(got) > 0 || !strings.Contains(err.Error(), p.Dir) {
			t.Errorf("%s: got %d rows, %v", replacement, len(got), err)
		}
	}
}

func TestFileMustHoldTheColumnsThatItIsPartitionedBy(t *testing.T) {
	p, path := samplePartition(t, "source=codex")
	data := readFile(t, path)
	at := bytes.LastIndex(data, []byte("\x0asession_id\x25\x00\x35\x06")) // its name, annotation and id
	if at < 0 {
		t.Fatal("the sample has no such column")
	}
	copy(data[at:], "\x0asomething_\x25\x00\x35\x7e")
	overwrite(t, path, data)
	if _, err := origins(t, p); err == nil || !strings.Contains(err.Error(), `lacks column "session_id"`) {
		t.Errorf("got %v", err)
	}
}

func TestCutOrForeignDataFileIsNamed(t *testing.T) {
	table, tableFile := samplePartition(t, "source=codex")
	segments, segmentFile := ingested(t, "ai_gateway_messages")
	_, logFile := samplePartition(t, "logs")
	for p, path := range map[*cache.Partition]string{table: tableFile, segments: segmentFile} {
		data := readFile(t, path)
		contents := [][]byte{nil, data[:len(data)/2], data[:len(data)-1], make([]byte, len(data)), readFile(t, logFile)}
		for _, content := range contents {
			overwrite(t, path, content)
			if _, err := encodeAll(t, p); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s with %d other bytes: got %v", p.Name, len(content), err)
			}
		}
	}
}

// FuzzDataFile patches a file in place, since one of another size is refused unread.
func FuzzDataFile(f *testing.F) {
	p, path := samplePartition(f, "metrics")
	original := readFile(f, path)
	for at := 0; at < len(original); at += len(original) / 16 {
		f.Add(uint16(at), []byte{0xff})
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		data := bytes.Clone(original)
		copy(data[int(at)%len(data):], patch)
		overwrite(t, path, data)
		lines, err := encodeAll(t, p)
		if err != nil && !strings.Contains(err.Error(), path) || err == nil && bytes.Count(lines, []byte("\n")) != 20 {
			t.Fatalf("got %d bytes, %v", len(lines), err)
		}
		for line := range bytes.Lines(lines) {
			if !json.Valid(line) {
				t.Fatalf("got %q", line)
			}
		}
	})
}
