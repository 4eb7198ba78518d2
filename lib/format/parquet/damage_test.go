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
	for at := range len(data) - 8 - len(file.footerBytes) {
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
		length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
		data := slices.Concat([]byte(magic), footer, length, []byte(magic))
		if _, err := readFrugally(t, new(File), data, 1<<20); !errors.Is(err, errNesting) {
			t.Errorf("%x: got %.200v", opener, err)
		}
	}
}

func TestClaimsAreCheckedBeforeDecoding(t *testing.T) {
	longRun := append(binary.AppendUvarint(nil, 1<<30), 1)
	levels := func(data []byte) error {
		_, err := levelRuns(data, 1, 10).countHighest(10, 1)
		return err
	}
	deltas := func(physical format.Type, count uint64, width byte) error {
		data := binary.AppendUvarint([]byte{0x80, 1, 1}, count)
		data = slices.Concat(data, []byte{0, 0, width}, make([]byte, 2000))
		return new(values).decode(format.DeltaBinaryPacked, Leaf{physical: physical}, data, 10)
	}
	decompress := func(body []byte, codec format.CompressionCodec, size int) error {
		_, err := new(decompressor).decompress(nil, body, codec, size)
		return err
	}
	indexes := pageCursor{isIndexed: true, indexes: runs{data: longRun, width: 1}, dictionarySize: 1}
	packed, err := parquet.Zstd.Encode(nil, make([]byte, 1<<20))
	must(t, err)
	for name, err := range map[string]error{
		"levels":      levels(longRun),
		"high level":  levels([]byte{20, 3}),
		"indexes":     indexes.readPlaces(make([]int32, 10)),
		"booleans":    new(values).decode(format.RLE, Leaf{}, append([]byte{6, 0, 0, 0}, longRun...), 1<<29),
		"delta count": deltas(format.Int64, 1000, 0),
		"delta width": deltas(format.Int32, 10, 40),
		"zstd":        decompress(packed, format.Zstd, 100),
		"snappy":      decompress(binary.AppendUvarint(nil, 1<<29), format.Snappy, 1<<29),
		"lz4":         decompress([]byte{0}, format.Lz4Raw, 1<<29),
	} {
		if err == nil {
			t.Errorf("%s: no fault", name)
		}
	}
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
		leaf := Leaf{physical: format.Type(physical), length: 3}
		err := v.decode(format.Encoding(encoding), leaf, page, int(count))
		for i := int32(0); err == nil && i < int32(count); i++ {
			if v.at(i) == nil {
				t.Fatalf("value %d reads as null", i)
			}
		}
	})
}
