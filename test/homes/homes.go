// Package homes gives tests the sample caches, which HypAware 1.24.0 wrote from made-up text.
package homes

import (
	"archive/tar"
	"compress/gzip"
	"embed"
	"errors"
	"io"
	"os"
	"path/filepath"
)

//go:embed testdata
var archives embed.FS

// Unpack writes a sample into dir, whose hypaware directory is then a state directory. It replaces
// any tables there. "mixed" also has expected/<signal>.ndjson, and "lifecycle-1" to "lifecycle-4"
// have rows.ndjson. "state-1" is no table of HypAware's, but state and segments that hypkit wrote in
// version 1 of its formats.
func Unpack(t interface{ Fatalf(string, ...any) }, name, dir string) {
	if err := unpack(name, dir); err != nil {
		t.Fatalf("unpacking %s: %v", name, err)
	}
}

func unpack(name, dir string) error {
	file, err := archives.Open("testdata/" + name + ".tar.gz")
	if err != nil {
		return err
	}
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, "hypaware", "cache", "datasets")); err != nil {
		return err
	}
	archive := tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = writeFile(filepath.Join(dir, header.Name), archive)
		}
		if err != nil {
			return err
		}
	}
}

func writeFile(path string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
