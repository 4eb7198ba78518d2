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
	data, file := sample(t), new(File)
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
	data, file := sample(t), new(File)
	nulls := func(values [][]byte) int {
		return len(slices.DeleteFunc(values, func(value []byte) bool { return value != nil }))
	}
	values, err := readAll(file, data)
	must(t, err)
	want := nulls(values)
	for at := range len(data) - 8 - len(file.raw) {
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
	for _, opener := range []string{"\xfc", "\x19", "\xf9\x1c", "\x1a"} { // struct, list, list of structs, set
		footer := append([]byte{0xfc}, bytes.Repeat([]byte(opener), 1<<16)...)
		data := append(binary.LittleEndian.AppendUint32(append([]byte(magic), footer...), uint32(len(footer))), magic...)
		if _, err := readFrugally(t, new(File), data, 1<<20); !errors.Is(err, errNesting) {
			t.Errorf("%x: got %.200v", opener, err)
		}
	}
}

func TestClaimsAreCheckedBeforeDecoding(t *testing.T) {
	longRun := append(binary.AppendUvarint(nil, 1<<30), 1)
	deltas := func(count uint64, width byte) []byte {
		return append(binary.AppendUvarint([]byte{0x80, 1, 1}, count), append([]byte{0, 0, width}, make([]byte, 2000)...)...)
	}
	column := &Column{file: new(File), leaf: Leaf{defined: 1}}
	packed, err := parquet.Zstd.Encode(nil, make([]byte, 1<<20))
	must(t, err)
	for name, read := range map[string]func(){
		"levels":      func() { column.readLevels(longRun, 10) },
		"high level":  func() { column.readLevels([]byte{20, 3}, 10) },
		"indexes":     func() { column.readIndexes(append([]byte{1}, longRun...), 10) },
		"booleans":    func() { new(values).decode(format.RLE, format.Boolean, append([]byte{6, 0, 0, 0}, longRun...), 10) },
		"delta count": func() { new(values).decode(format.DeltaBinaryPacked, format.Int64, deltas(1000, 0), 10) },
		"delta width": func() { new(values).decode(format.DeltaBinaryPacked, format.Int32, deltas(10, 40), 10) },
		"zstd":        func() { column.file.decompress(nil, packed, format.Zstd, 100) },
		"snappy":      func() { column.file.decompress(nil, binary.AppendUvarint(nil, 1<<29), format.Snappy, 1<<29) },
	} {
		var err error
		func() { defer Recover(&err); read() }()
		if _, crashed := errors.AsType[runtime.Error](err); err == nil || crashed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample(f))
	for i, kind := range kinds {
		for j, encoding := range kind.encodings {
			values := []any{kind.values.Example(1), nil, kind.values.Example(2), kind.values.Example(1)}
			f.Add(write(f, parquet.Optional(parquet.Encoded(kind.node, encoding)), values, parquet.Compression(codecs[(i+j)%len(codecs)]), parquet.DataPageVersion(1+j%2)))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := new(File)
		first, err := readFrugally(t, file, data, 400<<20)
		if again, errAgain := readAll(file, data); (err == nil) != (errAgain == nil) || !slices.EqualFunc(first, again, bytes.Equal) {
			t.Fatalf("a second reading differs: %v, then %v", err, errAgain)
		}
	})
}

// FuzzValues reaches the encodings, which a page's checksum mostly keeps FuzzFile from.
func FuzzValues(f *testing.F) {
	numbers, err := parquet.DeltaBinaryPacked.EncodeInt64(nil, []int64{1, 90, -4})
	must(f, err)
	texts, err := parquet.DeltaByteArray.EncodeByteArray(nil, []byte("abcabdx"), []uint32{0, 3, 6, 7})
	must(f, err)
	f.Add(numbers, byte(format.DeltaBinaryPacked), byte(format.Int64), byte(3))
	f.Add(texts, byte(format.DeltaByteArray), byte(format.ByteArray), byte(3))
	f.Add([]byte{2, 0, 0, 0, 3, 5}, byte(format.RLE), byte(format.Boolean), byte(3))
	f.Fuzz(func(t *testing.T, page []byte, encoding, physical, count byte) {
		var v values
		var err error
		func() {
			defer Recover(&err)
			v.decode(format.Encoding(encoding), format.Type(physical), page, int(count))
		}()
		for i := int32(0); err == nil && i < int32(count); i++ {
			if v.at(i) == nil {
				t.Fatalf("value %d reads as null", i)
			}
		}
	})
}
