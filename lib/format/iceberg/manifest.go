package iceberg

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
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

func (f *File) isParquet() bool { return strings.EqualFold(f.Format, "parquet") }

func (m *Manifest) liveFiles() int64 { return int64(m.Added) + int64(m.Existing) }

// The values of the content and status fields that matter here.
const (
	contentData            = 0
	contentPositionDeletes = 1
	statusDeleted          = 2
)

func (t *Table) readManifestList(path string, summary gjson.Result) error {
	manifests, err := readAvro[Manifest](t, path, "manifest_path")
	if err != nil {
		return err
	}
	var dataFiles, deleteFiles int64
	for _, manifest := range manifests {
		manifest.Path, err = t.relative(manifest.Path)
		if err != nil {
			return err
		}
		if manifest.Content == contentData {
			t.Manifests = append(t.Manifests, manifest)
			dataFiles += manifest.liveFiles()
		} else {
			t.deleteManifests = append(t.deleteManifests, manifest)
			deleteFiles += manifest.liveFiles()
		}
	}
	// An Avro file that is cut between blocks still parses, but falls short of the snapshot's totals.
	if dataFiles < summary.Get("total-data-files").Int() || deleteFiles < summary.Get("total-delete-files").Int() {
		return errors.New("it lists fewer files than its snapshot has")
	}
	return nil
}

// Files returns the manifest's live files. Several goroutines may call it at once.
func (t *Table) Files(manifest Manifest) ([]File, error) {
	files, err := t.readManifest(manifest)
	if err != nil {
		return nil, t.errorIn(manifest.Path, err)
	}
	return files, nil
}

type manifestEntry struct {
	Status int32 `avro:"status"`
	File   File  `avro:"data_file"`
}

func (t *Table) readManifest(manifest Manifest) ([]File, error) {
	entries, err := readAvro[manifestEntry](t, manifest.Path, "data_file")
	if err != nil {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if entry.Status == statusDeleted {
			continue
		}
		file := entry.File
		if manifest.Content == contentData && (file.Content != contentData || !file.isParquet()) {
			return nil, errors.New("it lists a file that is not Parquet data")
		}
		file.Path, err = t.relative(file.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	// An Avro file that is cut between blocks still parses.
	if int64(len(files)) != manifest.liveFiles() {
		return nil, fmt.Errorf("it lists %d live files, not %d", len(files), manifest.liveFiles())
	}
	return files, nil
}
