package jsonwrite

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// BenchmarkAppendString escapes source code, in pieces the size of a message.
func BenchmarkAppendString(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/net/http/*.go"))
	var text, out []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		text = append(text, data...)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for piece := range slices.Chunk(text, 1500) {
			out = AppendString(out[:0], piece)
		}
	}
}
