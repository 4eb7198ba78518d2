// Package fakehome writes made-up agents' transcripts, and caches in HypAware's layout, for tests and
// benchmarks. Its tables have only the Iceberg metadata that a reader of HypAware's needs.
package fakehome

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

// location is where the tables claim to be, as in a home that has been moved.
const location = "file:///home/dev/.hyp/table"

// Table is one partition.
type Table struct {
	Dir       string
	columns   []catalog.Column
	manifests []manifest
	version   int
}

type manifest struct {
	Path     string `avro:"manifest_path"`
	Content  int32  `avro:"content"`
	Added    int32  `avro:"added_files_count"`
	Existing int32  `avro:"existing_files_count"`
}

// File is a manifest's description of a file.
type File struct {
	Content int32  `avro:"content"`
	Path    string `avro:"file_path"`
	Format  string `avro:"file_format"`
	Rows    int64  `avro:"record_count"`
	Size    int64  `avro:"file_size_in_bytes"`
}

type entry struct {
	Status int32 `avro:"status"`
	File   File  `avro:"data_file"`
}

var (
	listSchema = avro.MustParse(`{"type":"record","name":"manifest_file","fields":[
		{"name":"manifest_path","type":"string"},{"name":"content","type":"int"},
		{"name":"added_files_count","type":"int"},{"name":"existing_files_count","type":"int"}]}`)
	entrySchema = avro.MustParse(`{"type":"record","name":"manifest_entry","fields":[{"name":"status","type":"int"},
		{"name":"data_file","type":{"type":"record","name":"r2","fields":[
			{"name":"content","type":"int"},{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
			{"name":"record_count","type":"long"},{"name":"file_size_in_bytes","type":"long"}]}}]}`)
	icebergTypes = map[catalog.Type]string{
		catalog.String: "string", catalog.Int32: "int", catalog.Int64: "long", catalog.Double: "double",
		catalog.Boolean: "boolean", catalog.Timestamp: "timestamptz", catalog.JSON: "variant",
	}
)

// Open returns a partition that this package wrote, or a new one. A dataset whose columns the
// catalog lacks gets those of ai_gateway_messages, and the repo of github_events.
func Open(state, dataset, partition string) (*Table, error) {
	described, _ := catalog.Lookup(dataset)
	columns := described.Columns
	if columns == nil {
		messages, _ := catalog.Lookup(catalog.Messages)
		columns = append(slices.Clip(messages.Columns), catalog.Column{Name: "repo", Type: catalog.String})
	}
	t := &Table{Dir: filepath.Join(state, "cache", "datasets", dataset, partition, "table")}
	t.columns = append(slices.Clip(columns), catalog.Column{Name: cache.SeqColumn, Type: catalog.Int64})
	if err := errors.Join(os.MkdirAll(t.Dir+"/data", 0o700), os.MkdirAll(t.Dir+"/metadata", 0o700)); err != nil {
		return nil, err
	}
	versions, _ := filepath.Glob(t.Dir + "/metadata/v*.metadata.json")
	t.version = len(versions)
	if t.version == 0 {
		return t, nil
	}
	data, err := os.ReadFile(filepath.Join(t.Dir, t.listName()))
	if err != nil {
		return nil, err
	}
	reader, err := ocf.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for {
		var m manifest
		err := reader.Decode(&m)
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		t.manifests = append(t.manifests, m)
	}
}

func (t *Table) listName() string { return fmt.Sprintf("metadata/snap-%d.avro", t.version) }

// Add writes a manifest of files. Readers see it after Commit.
func (t *Table) Add(files ...File) error {
	var entries []entry
	for _, file := range files {
		entries = append(entries, entry{1, file})
	}
	name := "metadata/" + uuid.NewString() + "-m0.avro"
	added := manifest{Path: location + "/" + name, Content: min(files[0].Content, 1), Added: int32(len(files))}
	t.manifests = append(t.manifests, added)
	return writeAvro(filepath.Join(t.Dir, name), entrySchema, entries)
}

// Clear drops every manifest, and returns a function that deletes the files that they list.
func (t *Table) Clear() (expire func() error) {
	t.manifests = nil
	old, _ := filepath.Glob(t.Dir + "/data/*")
	return func() (err error) {
		for _, path := range old {
			err = errors.Join(err, os.Remove(path))
		}
		return err
	}
}

// Commit makes a new snapshot current.
func (t *Table) Commit() error {
	t.version++
	var fields []map[string]any
	for i, column := range t.columns {
		kind := icebergTypes[column.Type]
		fields = append(fields, object{"id": i + 1, "name": column.Name, "required": false, "type": kind})
	}
	metadata := map[string]any{
		"format-version": 3, "location": location, "current-schema-id": 0, "current-snapshot-id": t.version,
		"schemas":   []any{map[string]any{"type": "struct", "schema-id": 0, "fields": fields}},
		"snapshots": []any{map[string]any{"snapshot-id": t.version, "manifest-list": location + "/" + t.listName()}},
	}
	cursor := object{"epoch": 0, "layout": "source-table", "tableDir": "table"}
	return errors.Join(
		writeAvro(filepath.Join(t.Dir, t.listName()), listSchema, t.manifests),
		writeJSON(fmt.Sprintf("%s/metadata/v%d.metadata.json", t.Dir, t.version), metadata),
		writeJSON(filepath.Join(t.Dir, "..", "cursor.json"), cursor),
	)
}

// Append commits rows as one file.
func (t *Table) Append(rows []Row) error {
	file, err := t.Write(slices.Values(rows))
	if err != nil {
		return err
	}
	return errors.Join(t.Add(file), t.Commit())
}

func writeAvro[T any](path string, schema *avro.Schema, records []T) error {
	var out bytes.Buffer
	writer, err := ocf.NewWriter(&out, schema)
	if err != nil {
		return err
	}
	for i := range records {
		err = errors.Join(err, writer.Encode(&records[i]))
	}
	return errors.Join(err, writer.Close(), os.WriteFile(path, out.Bytes(), 0o600))
}

func writeJSON(path string, document any) error {
	data, err := json.Marshal(document)
	return errors.Join(err, os.WriteFile(path+".tmp", data, 0o600), os.Rename(path+".tmp", path))
}
