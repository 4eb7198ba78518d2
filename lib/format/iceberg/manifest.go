package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hypkit/lib/format/parquet"
)

// Manifest is an entry of the manifest list.
type Manifest struct {
	Path     string `avro:"manifest_path"`
	Content  int32  `avro:"content"`
	Added    int32  `avro:"added_files_count"`
	Existing int32  `avro:"existing_files_count"`
}

// File is a live data file, or a file of deletes.
type File struct {
	Content int32  `avro:"content"`
	Path    string `avro:"file_path"` // relative to the table
	Format  string `avro:"file_format"`
	Rows    int64  `avro:"record_count"`
	Size    int64  `avro:"file_size_in_bytes"`

	// Partition has the values that all the file's rows share, by partition field.
	Partition map[string]any `avro:"partition"`

	Target *string `avro:"referenced_data_file"`
	Offset *int64  `avro:"content_offset"`
	Length *int64  `avro:"content_size_in_bytes"`
}

const (
	contentData            = 0
	contentPositionDeletes = 1
	statusDeleted          = 2
)

func (t *Table) readManifestList(path string, summary gjson.Result) error {
	var dataFiles, deleteFiles int64
	err := readAvro(t, path, "manifest_path", func(manifest Manifest) (err error) {
		files := int64(manifest.Added) + int64(manifest.Existing)
		if manifest.Path, err = t.relative(manifest.Path); manifest.Content == contentData {
			t.Manifests, dataFiles = append(t.Manifests, manifest), dataFiles+files
		} else {
			t.deleteManifests, deleteFiles = append(t.deleteManifests, manifest), deleteFiles+files
		}
		return err
	})
	// A list that is cut between blocks still parses, but falls short of the snapshot's totals.
	if err == nil && (dataFiles < summary.Get("total-data-files").Int() || deleteFiles < summary.Get("total-delete-files").Int()) {
		err = fmt.Errorf("%s: it lists fewer files than its snapshot has", filepath.Join(t.dir, path))
	}
	return err
}

// Files returns the manifest's live files.
func (t *Table) Files(manifest Manifest) ([]File, error) {
	type entry struct {
		Status int32 `avro:"status"`
		File   File  `avro:"data_file"`
	}
	var files []File
	err := readAvro(t, manifest.Path, "data_file", func(e entry) (err error) {
		if e.Status == statusDeleted {
			return nil
		}
		if manifest.Content == contentData && (e.File.Content != contentData || !strings.EqualFold(e.File.Format, "parquet")) {
			return errors.New("it lists a file that is not Parquet data")
		}
		e.File.Path, err = t.relative(e.File.Path)
		files = append(files, e.File)
		return err
	})
	// An Avro file that is cut between blocks still parses.
	if want := int(manifest.Added + manifest.Existing); err == nil && len(files) != want {
		err = fmt.Errorf("%s: it lists %d live files, not %d", filepath.Join(t.dir, manifest.Path), len(files), want)
	}
	return files, err
}

// readAvro visits the records of a file whose schema has the given field, as a foreign one wouldn't.
func readAvro[T any](t *Table, path, field string, visit func(T) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", filepath.Join(t.dir, path), err)
		}
	}()
	defer parquet.Recover(&err)
	data, err := t.read(path)
	if err != nil {
		return err
	}
	reader, err := ocf.NewReader(bytes.NewReader(data), ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck // only read
	if !bytes.Contains(reader.Metadata()["avro.schema"], []byte(`"`+field+`"`)) {
		return errors.New("not the kind of Avro file that the table says")
	}
	for {
		var record T
		if err := reader.Decode(&record); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}
