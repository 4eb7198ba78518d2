// Package iceberg turns an Iceberg table into its live data files and their deleted positions.
//
// A table's metadata file names its current snapshot. That names a manifest list, which names
// manifests, which name the files of data and of deletes. Whatever can't be read or applied on that
// path is an error, since passing over it would bring purged rows back or hide live ones.
//
// The reader is our own because it needs only that path, on a local disk, and must open nothing
// outside the table's directory, wherever the table was when it was written. A general Iceberg library
// follows the absolute paths in the files, and brings catalogs and cloud clients into every command.
package iceberg

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoMetadata means that the table has not had its first commit, or has lost its metadata.
var ErrNoMetadata = errors.New("the table has no metadata")

const maxFileBytes = 256 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB for a table's metadata", maxFileBytes>>20)

// Table is the current snapshot of a table.
type Table struct {
	Fields []Field
	// Manifests are the data manifests, relative to the table. One never changes.
	Manifests []Manifest

	dir             string
	location        string // where the table was when it was written
	deleteManifests []Manifest
}

// Field is a column of the current schema.
type Field struct {
	ID             int32  `json:"id"`
	Name           string `json:"name"`
	Required       bool   `json:"required"`
	Type           any    `json:"type"` // a string, unless the type is nested
	InitialDefault any    `json:"initial-default"`
}

// Open reads the table's highest metadata file and its manifest list.
func Open(dir string) (*Table, error) {
	t := &Table{dir: dir}
	name, err := t.currentMetadata()
	if err != nil {
		return nil, err
	}
	snapshot, err := t.readMetadata(name)
	if err != nil {
		return nil, t.errorIn(name, err)
	}
	if !snapshot.Exists() {
		return t, nil
	}
	list, err := t.relative(snapshot.Get("manifest-list").Str)
	if err != nil {
		return nil, t.errorIn(name, fmt.Errorf("its manifest list: %w", err))
	}
	if err := t.readManifestList(list, snapshot.Get("summary")); err != nil {
		return nil, t.errorIn(list, err)
	}
	return t, nil
}

// errorIn names the file of the table in which a fault was found.
func (t *Table) errorIn(path string, err error) error {
	return fmt.Errorf("%s: %w", filepath.Join(t.dir, path), err)
}

// relative turns a location from the time of writing into a path within the table.
func (t *Table) relative(location string) (string, error) {
	path, ok := strings.CutPrefix(location, strings.TrimSuffix(t.location, "/")+"/")
	if !ok { // written under another home
		parts := strings.Split(location, "/")
		path = strings.Join(parts[max(len(parts)-2, 0):], "/")
		ok = strings.HasPrefix(path, "data/") || strings.HasPrefix(path, "metadata/")
	}
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	if !ok || !filepath.IsLocal(path) {
		return "", fmt.Errorf("%q is outside the table", location)
	}
	return filepath.Clean(path), nil
}

// read returns a file of the table. It follows no link that leads out of it.
func (t *Table) read(path string) ([]byte, error) {
	file, err := os.OpenInRoot(t.dir, path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, errTooLarge
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
