package redact

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// corpus reads the non-test files under $REDACT_CORPUS.
func corpus(t testing.TB) (paths []string, texts [][]byte, size int) {
	t.Helper()
	root := os.Getenv("REDACT_CORPUS")
	if root == "" {
		t.Skip("skipped: set REDACT_CORPUS to a source tree, such as $(go env GOROOT)/src")
	}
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
		paths, texts, size = append(paths, strings.TrimPrefix(path, root)), append(texts, text), size+len(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths, texts, size
}

// TestCorpusMasks lists every mask made in a tree that should hold no secrets,
// for reading. The limit is what the Go distribution gives, its one real
// key in a comment included.
func TestCorpusMasks(t *testing.T) {
	paths, texts, size := corpus(t)
	m := newMasker(t)
	var counts [NumRules]int
	for i, text := range texts {
		m.spans = m.spans[:0]
		m.findInText(text, 0)
		for _, sp := range merge(m.spans) {
			counts[sp.rule]++
			t.Logf("%s %s: %q then %.60q", sp.rule, paths[i], text[max(0, sp.start-30):sp.start], text[sp.start:sp.end])
		}
	}
	tens, tokenMasks := float64(size)/10e6, 0
	for rule, n := range counts {
		t.Logf("%-22s %4d in %.1f MB, %.2f per 10 MB", Rule(rule), n, tens*10, float64(n)/tens)
		if r := Rule(rule); r > PrivateKey && r <= BearerToken || r == RandomToken {
			tokenMasks += n
		}
	}
	if rate := float64(tokenMasks) / tens; rate > 1.1 {
		t.Errorf("the token and random rules make %.2f masks per 10 MB, want at most 1.1", rate)
	}
}

func BenchmarkCorpus(b *testing.B) {
	_, texts, size := corpus(b)
	m := newMasker(b)
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, text := range texts {
			_, _, _ = m.Text(text)
		}
	}
}
