package iceberg

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hypkit/test/homes"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample is a table of HypAware's that has a deletion vector, with the paths of its live files.
type sample struct {
	dir, want                                     string
	metadata, list, manifest, deleteList, vectors string
}

func newSample(t testing.TB) *sample {
	home := t.TempDir()
	homes.Unpack(t, "mixed", home)
	s := &sample{dir: home + "/hypaware/cache/datasets/ai_gateway_messages/source=codex/table"}
	table, err := Open(s.dir)
	must(t, err)
	s.metadata, err = table.currentMetadata()
	must(t, err)
	snapshot, err := table.readMetadata(s.metadata)
	must(t, err)
	s.list, err = table.relative(snapshot.Get("manifest-list").Str)
	must(t, err)
	deletes, err := table.Files(table.deleteManifests[0])
	must(t, err)
	s.manifest = table.Manifests[0].Path
	s.deleteList = table.deleteManifests[0].Path
	s.vectors = deletes[0].Path
	s.want, err = s.live()
	must(t, err)
	return s
}

func (s *sample) files() []string {
	return []string{s.metadata, s.list, s.manifest, s.deleteList, s.vectors}
}

// live describes the data files that are on disk and their deleted rows.
func (s *sample) live() (string, error) {
	table, err := Open(s.dir)
	if err != nil {
		return "", err
	}
	deletes, err := table.Deletes()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, manifest := range table.Manifests {
		files, err := table.Files(manifest)
		if err != nil {
			return "", err
		}
		for _, file := range files {
			if _, err := os.Stat(filepath.Join(s.dir, file.Path)); err != nil {
				return "", err
			}
			lines = append(lines, fmt.Sprint(file.Path, deletes.of(file.Path).ToArray()))
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (s *sample) read(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	must(t, err)
	return data
}

// with returns what is live while the named file holds data.
func (s *sample) with(t testing.TB, name string, data []byte) (string, error) {
	original := s.read(t, name)
	overwrite := func(data []byte) { // truncating to nothing would make some file systems flush
		file, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY, 0)
		must(t, err)
		_, err = file.Write(data)
		must(t, err)
		must(t, file.Truncate(int64(len(data))))
		must(t, file.Close())
	}
	overwrite(data)
	defer overwrite(original)
	return s.live()
}

func (s *sample) wantRefused(t *testing.T, what, name string, data []byte) {
	t.Helper()
	if _, err := s.with(t, name, data); err == nil || !strings.Contains(err.Error(), name) {
		t.Fatalf("%s as %s: got %v", what, name, err)
	}
}

var exhaustive = flag.Bool("exhaustive", false, "damage each file at every byte, which takes minutes")

// places returns about count offsets spread over data, and as many over its end, where Avro's records are.
func places(data []byte, count int) (offsets []int) {
	for at := range data {
		if *exhaustive || at%(len(data)/count+1) == 0 || at >= len(data)-600 && at%(600/count) == 0 {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

func TestTruncatedAndForeignFilesAreNamed(t *testing.T) {
	s := newSample(t)
	var empty bytes.Buffer
	schema := avro.MustParse(`{"type":"record","name":"other","fields":[{"name":"a","type":"int"}]}`)
	writer, err := ocf.NewWriter(&empty, schema)
	must(t, err)
	must(t, writer.Close())
	for _, name := range s.files() {
		data := bytes.TrimSpace(s.read(t, name))
		cuts := places(data, 15)
		if name != s.metadata && name != s.vectors { // where the header ends, an Avro file is whole and empty
			cuts = append(cuts, bytes.Index(data, data[len(data)-16:])+16)
		}
		for _, length := range cuts {
			if length < len(data) {
				s.wantRefused(t, fmt.Sprint(length, " bytes"), name, data[:length])
			}
		}
		for _, other := range slices.DeleteFunc(s.files(), func(other string) bool { return other == name }) {
			s.wantRefused(t, other, name, s.read(t, other))
		}
		s.wantRefused(t, "an empty Avro file", name, empty.Bytes())
	}
}

func TestNoChangedByteRevivesOrHidesARow(t *testing.T) {
	s := newSample(t)
	for _, name := range s.files() {
		data := s.read(t, name)
		for _, at := range places(data, 30) {
			changed := bytes.Clone(data)
			changed[at] ^= 1 << (at % 3)
			if got, err := s.with(t, name, changed); err == nil && got != s.want {
				t.Errorf("%s, byte %d: got\n%s\nwant\n%s", name, at, got, s.want)
			}
		}
	}
}

func TestVectorOfAnotherFileIsRefused(t *testing.T) {
	s := newSample(t)
	changed := bytes.Replace(s.read(t, s.vectors), []byte(".parquet"), []byte(".parquey"), 1)
	s.wantRefused(t, "another file's vector", s.vectors, changed)
}

func TestDamagedMetadataIsNotAnEmptyTable(t *testing.T) {
	s := newSample(t)
	text := string(s.read(t, s.metadata))
	for _, key := range []string{
		"current-snapshot-id", "current-schema-id", "snapshots", "manifest-list", "format-version", "fields", "id",
	} {
		s.wantRefused(t, "no "+key, s.metadata, []byte(strings.ReplaceAll(text, `"`+key+`"`, `"x"`)))
	}
	s.wantRefused(t, "deep nesting", s.metadata, bytes.Repeat([]byte("["), 16<<20))
}

func TestHighestMetadataCountsAndMustNotBeLost(t *testing.T) {
	s := newSample(t)
	if got, err := s.with(t, "metadata/version-hint.text", []byte("1")); err != nil || got != s.want {
		t.Errorf("with a hint that lags: got %s, %v", got, err)
	}
	must(t, os.Remove(filepath.Join(s.dir, s.metadata)))
	if _, err := s.live(); err == nil || !strings.Contains(err.Error(), s.metadata) {
		t.Errorf("got %v", err)
	}
}

func TestNothingOutsideTheTableIsOpened(t *testing.T) {
	table := &Table{location: "file:///old/table"}
	for location, want := range map[string]string{
		"file:///old/table/data/a%20b.parquet": "data/a b.parquet",
		"file:///older/table/metadata/m.avro":  "metadata/m.avro",
		"file:///old/table/data/./a":           "data/a",
		"file:///old/table/../secret":          "",
		"file:///old/table/%2e%2e/secret":      "",
		"file:///old/table//etc/passwd":        "",
		"file:///etc/passwd":                   "",
		"":                                     "",
	} {
		if got, err := table.relative(location); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", location, got, err)
		}
	}
	s := newSample(t)
	outside := filepath.Join(t.TempDir(), "list.avro")
	must(t, os.Rename(filepath.Join(s.dir, s.list), outside))
	must(t, os.Symlink(outside, filepath.Join(s.dir, s.list)))
	if _, err := s.live(); err == nil {
		t.Error("a link out of the table was followed")
	}
}

func blobOf(bitmap []byte) []byte {
	body := append([]byte(vectorMagic), bitmap...)
	blob := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	blob = append(blob, body...)
	return binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(body))
}

// bitmaps has each kind of container, and positions past 32 bits.
func bitmaps(t testing.TB) map[*roaring64.Bitmap][]byte {
	runs := roaring64.New()
	runs.AddRange(10, 70_000)
	runs.RunOptimize()
	dense := roaring64.New()
	for i := range uint64(5000) {
		dense.Add(3 * i)
	}
	all := map[*roaring64.Bitmap][]byte{}
	for _, bitmap := range []*roaring64.Bitmap{roaring64.BitmapOf(0, 5, 1<<32+1), runs, dense, roaring64.New()} {
		data, err := bitmap.ToBytes()
		must(t, err)
		all[bitmap] = data
	}
	return all
}

func TestVectorsDecode(t *testing.T) {
	for want, data := range bitmaps(t) {
		if got, err := decodeVector(blobOf(data)); err != nil || !got.Equals(want) {
			t.Errorf("%d positions: %v", want.GetCardinality(), err)
		}
	}
	data, err := roaring64.BitmapOf(1, 2, 3).ToBytes()
	must(t, err)
	data[len(data)-6] = 9
	if got, err := decodeVector(blobOf(data)); err == nil && !got.Contains(9) {
		t.Error("a position out of order would not be deleted")
	}
}

func FuzzVector(f *testing.F) {
	for _, data := range bitmaps(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, bitmap []byte) {
		vector, err := decodeVector(blobOf(bitmap))
		if err != nil {
			return
		}
		merged := Deletes{}.of("")
		merged.Or(vector)
		for positions, n := vector.Iterator(), 0; positions.HasNext() && n < 1000; n++ {
			position := positions.Next()
			if !merged.Contains(position) {
				t.Fatalf("position %d would not be deleted", position)
			}
		}
	})
}

// FuzzTable replaces the metadata, the manifest list, either kind of manifest, or the Puffin file.
func FuzzTable(f *testing.F) {
	s := newSample(f)
	for i, name := range s.files() {
		f.Add(byte(i), s.read(f, name))
	}
	f.Fuzz(func(t *testing.T, which byte, data []byte) {
		_, err := s.with(t, s.files()[int(which)%len(s.files())], data)
		if err != nil && !strings.Contains(err.Error(), s.dir) {
			t.Fatalf("no file is named: %v", err)
		}
	})
}
