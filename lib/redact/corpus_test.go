package redact

import (
	"bytes"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A sample is one value of a corpus.
type sample struct {
	place string // a path, or a row's column
	text  []byte
}

// readTree reads the files below root, less tests and their data, which hold made-up secrets.
func readTree(t testing.TB, root string) (samples []sample) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return filepath.SkipDir
		case !entry.Type().IsRegular() || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := os.ReadFile(path)
		samples = append(samples, sample{strings.TrimPrefix(path, root), text})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return samples
}

// readRows reads the large columns of an NDJSON file, as hyp-export --print writes them.
func readRows(t testing.TB, path string) (samples []sample) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for row := range bytes.Lines(text) {
		for _, column := range []string{"content_text", "tool_args", "attributes"} {
			if value := gjson.GetBytes(row, column).String(); value != "" {
				samples = append(samples, sample{column, []byte(value)})
			}
		}
	}
	return samples
}

// givenCorpus reads the tree or the NDJSON file that $REDACT_CORPUS names.
func givenCorpus(t testing.TB) []sample {
	t.Helper()
	path := os.Getenv("REDACT_CORPUS")
	if path == "" {
		t.Skip("skipped: set REDACT_CORPUS to a directory, or to an NDJSON file of rows")
	}
	if strings.HasSuffix(path, ".ndjson") {
		return readRows(t, path)
	}
	return readTree(t, path)
}

// checkMaskRate logs each mask in a corpus, and fails if there are more for each MB than limit.
func checkMaskRate(t *testing.T, samples []sample, limit float64) {
	m := newMasker(t)
	m.index = sharedIndex()
	m.exemptions = sharedExemptions()
	masks, size := 0, 0
	for _, s := range samples {
		size += len(s.text)
		m.find(s.text, asText)
		for _, sp := range m.mergeFrom(0) {
			masks++
			t.Logf("%s %s: %q «%.60q»", sp.rule, s.place, before(s.text, sp.start, 40), s.text[sp.start:sp.end])
		}
	}
	megabytes := float64(size) / 1e6
	rate := float64(masks) / megabytes
	t.Logf("%d masks in %.1f MB, which is %.2f per MB", masks, megabytes, rate)
	if megabytes < 1 || rate > limit {
		t.Errorf("want at most %.2f per MB, in at least 1 MB", limit)
	}
}

// Go's source is wherever the tests run. Every mask in it counts as false, even its examples of keys.
func TestFewMasksInOrdinaryCode(t *testing.T) {
	checkMaskRate(t, readTree(t, filepath.Join(build.Default.GOROOT, "src")), 0.5)
}

func TestFewMasksInGivenCorpus(t *testing.T) { checkMaskRate(t, givenCorpus(t), 0.5) }

// BenchmarkRows reads each of the large columns as an export does.
func BenchmarkRows(b *testing.B) {
	samples := givenCorpus(b)
	m := newMasker(b)
	withPattern := newMasker(b, Pattern{`(?<=ticket )acme-\d+`, "i"})
	for _, c := range []struct {
		name, column string
		read         func([]byte)
	}{
		{"text", "content_text", func(s []byte) { _, _, _ = m.Text(s) }},
		{"json", "tool_args", func(s []byte) { _, _, _ = m.JSON(s) }},
		{"json", "attributes", func(s []byte) { _, _, _ = m.JSON(s) }},
		{"pattern", "content_text", func(s []byte) { _, _, _ = withPattern.Text(s) }},
	} {
		b.Run(c.name+"/"+c.column, func(b *testing.B) {
			var values [][]byte
			size := 0
			for _, s := range samples {
				if s.place == c.column {
					values = append(values, s.text)
					size += len(s.text)
				}
			}
			if size == 0 {
				b.Skip("skipped: the corpus has no such column")
			}
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, value := range values {
					c.read(value)
				}
			}
		})
	}
}
