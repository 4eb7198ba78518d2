// Package iceberg turns an Iceberg table into its live data files and their deleted positions.
// It opens nothing outside the table's directory, wherever the table was when it was written.
package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// ErrNoMetadata means that the table has not had its first commit, or has lost its metadata.
var ErrNoMetadata = errors.New("the table has no metadata")

const maxFileBytes = 256 << 20

// Table is the current snapshot of a table.
type Table struct {
	Fields []Field
	// Manifests are the data manifests, relative to the table. One never changes.
	Manifests []Manifest

	dir, location   string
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
	name, err := currentMetadata(dir)
	if err != nil {
		return nil, err
	}
	t := &Table{dir: dir}
	snapshot, err := t.readMetadata(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	if !snapshot.Exists() {
		return t, nil
	}
	list, err := t.relative(snapshot.Get("manifest-list").Str)
	if err != nil {
		return nil, fmt.Errorf("%s: its manifest list: %w", filepath.Join(dir, name), err)
	}
	return t, t.readManifestList(list, snapshot.Get("summary"))
}

func currentMetadata(dir string) (string, error) {
	// The hint can lag but not lead, so it is read first. Older metadata would bring purged rows back.
	hint, _ := (&Table{dir: dir}).read("metadata/version-hint.text")
	hinted, _ := strconv.Atoi(strings.TrimSpace(string(hint)))
	file, err := os.Open(filepath.Join(dir, "metadata"))
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%w: %w", ErrNoMetadata, err)
	} else if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	names, err := file.Readdirnames(-1)
	if err != nil {
		return "", err
	}
	highest, current := -1, ""
	for _, name := range names {
		if number, ok := strings.CutSuffix(name, ".metadata.json"); ok && name[0] == 'v' {
			if version, err := strconv.Atoi(number[1:]); err == nil && version > highest {
				highest, current = version, name
			}
		}
	}
	if hinted > max(highest, 0) {
		return "", fmt.Errorf("%s: it is missing, though version-hint.text names it", filepath.Join(dir, "metadata", fmt.Sprintf("v%d.metadata.json", hinted)))
	}
	if current == "" {
		return "", fmt.Errorf("%s: %w", dir, ErrNoMetadata)
	}
	return filepath.Join("metadata", current), nil
}

// readMetadata returns the current snapshot, which an empty table lacks.
func (t *Table) readMetadata(name string) (snapshot gjson.Result, err error) {
	data, err := t.read(name)
	if err != nil {
		return snapshot, err
	}
	if !json.Valid(data) { // unlike gjson, it bounds nesting
		return snapshot, errors.New("not valid JSON")
	}
	doc := gjson.ParseBytes(data).Map()
	if version := doc["format-version"].Int(); version != 2 && version != 3 {
		return snapshot, fmt.Errorf("unsupported Iceberg format %d", version)
	}
	t.location = doc["location"].Str
	schema := findByID(doc["schemas"], "schema-id", doc["current-schema-id"])
	if err := json.Unmarshal([]byte(schema.Get("fields").Raw), &t.Fields); err != nil || len(t.Fields) == 0 {
		return snapshot, errors.New("the current schema is missing")
	}
	if !distinct(t.Fields) {
		return snapshot, errors.New("the current schema repeats or lacks a column's id or name")
	}
	current, main := doc["current-snapshot-id"], doc["refs"].Get("main.snapshot-id")
	if (current.Type == gjson.Null || current.Raw == "-1") && !main.Exists() && !doc["snapshots"].Get("0").Exists() {
		return snapshot, nil
	}
	snapshot = findByID(doc["snapshots"], "snapshot-id", current)
	if !snapshot.Exists() || main.Exists() && main.Raw != current.Raw {
		return snapshot, errors.New("the current snapshot is missing")
	}
	return snapshot, nil
}

func distinct(fields []Field) bool {
	ids, names := map[int32]bool{0: true}, map[string]bool{"": true}
	for _, field := range fields {
		ids[field.ID], names[field.Name] = true, true
	}
	return len(ids) > len(fields) && len(names) > len(fields)
}

// findByID compares ids as text, since they don't fit a float.
func findByID(list gjson.Result, key string, id gjson.Result) (found gjson.Result) {
	list.ForEach(func(_, item gjson.Result) bool {
		if id.Exists() && item.Get(key).Raw == id.Raw {
			found = item
		}
		return !found.Exists()
	})
	return found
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
		return nil, errors.New("too large for a table's metadata")
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
