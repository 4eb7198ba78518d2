package rowfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"hypkit/lib/base/catalog"
)

func readLines(data []byte) (lines []string, err error) {
	err = Lines(bytes.NewReader(data), int64(len(data)), func(line []byte) error {
		lines = append(lines, string(line))
		if len(lines) > 100_000 {
			return errors.New("too many rows for a test")
		}
		return nil
	})
	return lines, err
}

func fixtures(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.parquet")
	files := map[string][]byte{}
	for _, path := range paths {
		files[strings.TrimSuffix(path, ".parquet")] = mustRead(t, path)
	}
	if len(files) == 0 {
		t.Fatal("no fixtures")
	}
	return files
}

func mustRead(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestOtherWritersValuesSurvive(t *testing.T) {
	for name, data := range fixtures(t) {
		lines, err := readLines(data)
		got := strings.Join(lines, "\n") + "\n"
		if want := string(mustRead(t, name+".ndjson")); err != nil || got != want {
			t.Errorf("%s: %v\ngot\n%swant\n%s", name, err, got, want)
		}
	}
}

func TestOlderFormsAreRead(t *testing.T) {
	type row struct {
		At   deprecated.Int96 `parquet:"at"`
		Bare []int32          `parquet:"bare"`
	}
	var file bytes.Buffer
	rows := []row{{deprecated.Int96{2e9, 0, 2440589}, []int32{1, 2}}, {deprecated.Int96{0, 0, 2440588}, nil}}
	must(t, parquet.Write(&file, rows))
	lines, err := readLines(file.Bytes())
	want := `{"at":"1970-01-02T00:00:02.000Z","bare":[1,2]} {"at":"1970-01-01T00:00:00.000Z","bare":[]}`
	if got := strings.Join(lines, " "); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCutFileIsDamaged(t *testing.T) {
	for name, data := range fixtures(t) {
		for _, cut := range [][]byte{nil, data[:4], data[:len(data)-1], append([]byte(Magic), data[len(data)/8:]...)} {
			if _, err := readLines(cut); err == nil {
				t.Errorf("%s read well with %d of %d bytes", name, len(cut), len(data))
			}
		}
	}
}

func TestChangedPageFailsItsChecksum(t *testing.T) {
	data := write(t, []catalog.Column{{Name: "a", Type: catalog.String}}, `{"a":"some text"}`)
	if _, err := readLines(bytes.Replace(data, []byte("some"), []byte("same"), 1)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestNoChangedByteGivesALineThatIsNotJSON(t *testing.T) {
	for _, data := range fixtures(t) {
		for at := range data {
			data[at] ^= 1 << (at % 8)
			checkLines(t, data)
			data[at] ^= 1 << (at % 8)
		}
	}
}

func checkLines(t *testing.T, data []byte) {
	lines, _ := readLines(data)
	for _, line := range lines {
		if !json.Valid([]byte(line)) || line[0] != '{' {
			t.Fatalf("not a JSON object: %q", line)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, data := range fixtures(f) {
		f.Add(data)
	}
	f.Fuzz(checkLines)
}
