package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hypkit/test/homes"
)

// sample returns a file that HypAware wrote. Its pages have no checksums.
func sample(t testing.TB) []byte {
	dir := t.TempDir()
	homes.Unpack(t, "mixed", dir)
	paths, _ := filepath.Glob(dir + "/hypaware/cache/datasets/logs/*/table/data/*.parquet")
	data, err := os.ReadFile(paths[0])
	must(t, err)
	return data
}

// readFrugally is readAll, with a limit on memory that a small file has no reason to reach.
func readFrugally(t *testing.T, file *File, data []byte, limit uint64) (values [][]byte, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	values, err = readAll(file, data)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > limit {
		t.Fatalf("%d bytes took %d of memory", len(data), used)
	}
	return values, err
}

func TestEveryTruncationFails(t *testing.T) {
	data := sample(t)
	file := new(File)
	if values, err := readAll(file, data); err != nil || len(values) == 0 {
		t.Fatalf("%d values, %v", len(values), err)
	}
	for length := range data {
		if _, err := readAll(file, data[:length]); err == nil {
			t.Fatalf("the first %d bytes were read", length)
		}
	}
}

func TestNoDamagedPageTurnsValuesIntoNulls(t *testing.T) {
	data := sample(t)
	file := new(File)
	nulls := func(values [][]byte) int {
		return len(slices.DeleteFunc(values, func(value []byte) bool { return value != nil }))
	}
	values, err := readAll(file, data)
	must(t, err)
	want := nulls(values)
	for at := range len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:])) {
		for _, bit := range []byte{1, 2, 0x80} {
			data[at] ^= bit
			if values, err := readAll(file, data); err == nil && nulls(values) != want {
				t.Errorf("byte %d ^ %d changed which values are null", at, bit)
			}
			data[at] ^= bit
		}
	}
}

func TestChecksumIsChecked(t *testing.T) {
	data := write(t, parquet.Encoded(parquet.String(), &parquet.Plain), []any{"/home/dev/private"})
	if _, err := readAll(new(File), bytes.ReplaceAll(data, []byte("private"), []byte("primate"))); err == nil {
		t.Error("a changed value was read")
	}
}

func TestNestedFooterDoesNotOverflowTheStack(t *testing.T) {
	for _, opener := range []string{"\xfc", "\x19", "\xf9\x1c"} { // struct, list, list of structs
		footer := append([]byte{0xfc}, bytes.Repeat([]byte(opener), 1<<16)...)
		if _, err := readFrugally(t, new(File), withFooter(footer), 1<<20); !errors.Is(err, errNesting) {
			t.Errorf("%x: got %.200v", opener, err)
		}
	}
}

// withHeader returns a file whose first page has a changed header, of the same length or shorter.
func withHeader(t *testing.T, data []byte, change func(*format.PageHeader)) []byte {
	var header format.PageHeader
	input := compact.NewReaderFromBytes(data[len(magic):])
	must(t, thrift.NewDecoder(input).Decode(&header))
	header.CRC = 0
	change(&header)
	changed, err := thrift.Marshal(&compact, &header)
	must(t, err)
	body := data[len(magic)+input.BytesRead():][:header.CompressedPageSize&0xff]
	data = slices.Clone(data)
	copy(data[len(magic):], slices.Concat(changed, body))
	return data
}

func TestClaimsAreCheckedBeforeAnyMemoryIsSpent(t *testing.T) {
	node := parquet.Optional(parquet.Encoded(parquet.String(), &parquet.Plain))
	data := write(t, node, []any{"a", nil, "b"}, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(2))
	if values, err := readAll(new(File), withHeader(t, data, func(*format.PageHeader) {})); len(values) != 3 {
		t.Fatal(values, err)
	}
	for name, change := range map[string]func(*format.PageHeader){
		"stored size": func(h *format.PageHeader) { h.CompressedPageSize += 1 << 29 },
		"plain size":  func(h *format.PageHeader) { h.UncompressedPageSize += 1 << 29 },
		"values":      func(h *format.PageHeader) { h.DataPageHeaderV2.V.NumValues += 1 << 24 },
		"nulls":       func(h *format.PageHeader) { h.DataPageHeaderV2.V.NumNulls++ },
	} {
		if _, err := readFrugally(t, new(File), withHeader(t, data, change), 1<<20); err == nil {
			t.Errorf("%s: no fault", name)
		}
	}
}

func TestAPageDecompressesToNoMoreThanItsHeaderSays(t *testing.T) {
	for _, codec := range boundedCodecs {
		packed, err := codec.Encode(nil, make([]byte, 1<<20))
		must(t, err)
		if _, err := codec.Decode(make([]byte, 100), packed); err == nil {
			t.Errorf("%s: no fault", codec)
		}
	}
}

func TestADeepSchemaIsRefusedInLittleMemory(t *testing.T) {
	group := format.SchemaElement{Name: "g", NumChildren: thrift.New[int32](1)}
	schema := slices.Repeat([]format.SchemaElement{group}, 1e5)
	footer, err := thrift.Marshal(&compact, &format.FileMetaData{Schema: schema})
	must(t, err)
	if _, err := readFrugally(t, new(File), withFooter(footer), 4<<20); !errors.Is(err, errNesting) {
		t.Errorf("got %.200v", err)
	}
}

func withFooter(footer []byte) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	return slices.Concat([]byte(magic), footer, length, []byte(magic))
}

// smallFiles has a file for each type and encoding.
func smallFiles(t fataler) (files [][]byte) {
	for i, kind := range kinds {
		for j, encoding := range kind.encodings {
			values := []any{kind.values.Example(1), nil, kind.values.Example(2), kind.values.Example(1)}
			node := parquet.Optional(parquet.Encoded(kind.node, encoding))
			codec := parquet.Compression(codecs[(i+j)%len(codecs)])
			files = append(files, write(t, node, values, codec, parquet.DataPageVersion(1+j%2)))
		}
	}
	return files
}

func TestNoChangedByteEndsInAPanicOrOutlastsItsFile(t *testing.T) {
	file := new(File)
	for _, data := range smallFiles(t) {
		want, err := readAll(file, data)
		must(t, err)
		for at := range data {
			for _, bit := range []byte{1, 2, 0x80} {
				data[at] ^= bit
				_, _ = readAll(file, data)
				data[at] ^= bit
			}
		}
		if got, err := readAll(file, data); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %x, %v", got, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample(f))
	for _, data := range smallFiles(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := new(File)
		first, err := readFrugally(t, file, data, 400<<20)
		again, errAgain := readAll(file, data)
		if (err == nil) != (errAgain == nil) || !slices.EqualFunc(first, again, bytes.Equal) {
			t.Fatalf("a second reading differs: %v, then %v", err, errAgain)
		}
	})
}
