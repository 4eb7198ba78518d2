package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
)

const metadataDir = "metadata"

// readableEndings follow v<N> in the name of a metadata file: plain, and gzip in its two spellings.
var readableEndings = []string{".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}

// currentMetadata returns the path of the metadata file with the highest version. Older metadata would
// bring purged rows back, so it fails if a newer file may be missing or may go by another name.
func (t *Table) currentMetadata() (string, error) {
	hinted := t.versionHint() // it can lag but not lead, so it is read first
	names, err := t.metadataNames()
	if err != nil {
		return "", err
	}
	highest := -1
	var current []string
	for _, name := range names {
		version, ok := versionOf(name)
		switch {
		case !ok && looksLikeMetadata(name):
			return "", t.errorIn(filepath.Join(metadataDir, name), errForeignName)
		case ok && version > highest:
			highest = version
			current = append(current[:0], name)
		case ok && version == highest:
			current = append(current, name)
		}
	}
	switch {
	case hinted > max(highest, 0):
		missing := filepath.Join(metadataDir, fmt.Sprintf("v%d.metadata.json", hinted))
		return "", t.errorIn(missing, errors.New("it is missing, though version-hint.text names it"))
	case len(current) == 0:
		return "", t.errorIn("", ErrNoMetadata)
	case len(current) > 1:
		return "", t.errorIn(metadataDir, fmt.Errorf("%s and %s both claim to be current", current[0], current[1]))
	}
	return filepath.Join(metadataDir, current[0]), nil
}

// A catalog names its files <N>-<uuid>.metadata.json, numbers them afresh, and alone knows which are committed.
var errForeignName = errors.New("it may be the table's current metadata, but only v<N>.metadata.json, " +
	"plain or with gzip, can be read")

// versionHint returns 0 if the table has no usable hint.
func (t *Table) versionHint() int {
	text, _ := t.read(filepath.Join(metadataDir, "version-hint.text"))
	version, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return version
}

func (t *Table) metadataNames() ([]string, error) {
	dir, err := os.Open(filepath.Join(t.dir, metadataDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", ErrNoMetadata, err)
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close() //nolint:errcheck // only read
	return dir.Readdirnames(-1)
}

func versionOf(name string) (version int, ok bool) {
	dot := strings.IndexByte(name, '.')
	if dot < 0 || name[0] != 'v' || !slices.Contains(readableEndings, name[dot:]) {
		return 0, false
	}
	number, err := strconv.ParseUint(name[1:dot], 10, 31)
	return int(number), err == nil
}

// looksLikeMetadata is false for hidden files, and for the endings that temporary files and backups have.
func looksLikeMetadata(name string) bool {
	_, ending, found := strings.Cut(strings.ToLower(name), ".metadata.json")
	if !found || name[0] == '.' {
		return false
	}
	return slices.Contains([]string{"", ".gz", ".gzip", ".zst", ".zstd", ".lz4", ".snappy", ".bz2", ".xz", ".br"}, ending)
}

// readMetadata fills in the table's location and fields, and returns the current snapshot, which an
// empty table lacks.
func (t *Table) readMetadata(path string) (gjson.Result, error) {
	data, err := t.readMaybeGzipped(path)
	if err != nil {
		return gjson.Result{}, err
	}
	if !json.Valid(data) { // unlike gjson, it bounds nesting
		return gjson.Result{}, errors.New("not valid JSON")
	}
	doc := gjson.ParseBytes(data).Map()
	if version := doc["format-version"].Int(); version != 2 && version != 3 {
		return gjson.Result{}, fmt.Errorf("unsupported Iceberg format %d", version)
	}
	t.location = doc["location"].Str
	t.Fields, err = currentFields(doc)
	if err != nil {
		return gjson.Result{}, err
	}
	return currentSnapshot(doc)
}

func (t *Table) readMaybeGzipped(path string) ([]byte, error) {
	const gzipMagic = "\x1f\x8b"
	data, err := t.read(path)
	if err != nil || !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(reader, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

func currentFields(doc map[string]gjson.Result) ([]Field, error) {
	schema := findByID(doc["schemas"], "schema-id", doc["current-schema-id"])
	var fields []Field
	if err := json.Unmarshal([]byte(schema.Get("fields").Raw), &fields); err != nil || len(fields) == 0 {
		return nil, errors.New("the current schema is missing")
	}
	ids := map[int32]bool{}
	names := map[string]bool{}
	for _, field := range fields {
		if field.ID == 0 || field.Name == "" || ids[field.ID] || names[field.Name] {
			return nil, errors.New("the current schema repeats or lacks a column's id or name")
		}
		ids[field.ID] = true
		names[field.Name] = true
	}
	return fields, nil
}

func currentSnapshot(doc map[string]gjson.Result) (gjson.Result, error) {
	id := doc["current-snapshot-id"]
	mainID := doc["refs"].Get("main.snapshot-id")
	namesNone := (id.Type == gjson.Null || id.Raw == "-1") && !mainID.Exists()
	if namesNone && !doc["snapshots"].Get("0").Exists() {
		return gjson.Result{}, nil
	}
	snapshot := findByID(doc["snapshots"], "snapshot-id", id)
	if !snapshot.Exists() || mainID.Exists() && mainID.Raw != id.Raw {
		return gjson.Result{}, errors.New("the current snapshot is missing")
	}
	return snapshot, nil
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
