package ingest

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
)

// pathField is a column that a partitioned writer took out of a Parquet file and put in a key=value
// directory. It may be one that policy judges, so it must come back.
type pathField struct {
	name   string
	member []byte // "name":value
}

// pathFields returns the fields of the directories above a file. The nearest one with a name wins.
func pathFields(path string, dataset *catalog.Dataset) ([]pathField, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		paths = append(paths, target)
	}
	var fields []pathField
	for _, path := range paths {
		for _, dir := range slices.Backward(strings.Split(filepath.Dir(path), "/")) {
			key, value, found := strings.Cut(dir, "=")
			name := unescapeSegment(key)
			known := slices.ContainsFunc(fields, func(f pathField) bool { return strings.EqualFold(f.name, name) })
			if !found || name == "" || known {
				continue
			}
			member := append(jsonwrite.AppendString(nil, []byte(name)), ':')
			fields = append(fields, pathField{name, appendPathValue(member, value, columnType(dataset, name))})
		}
	}
	return fields, nil
}

func unescapeSegment(text string) string {
	unescaped, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return unescaped
}

// columnType returns the type of a dataset's column. Any other field is a string.
func columnType(dataset *catalog.Dataset, name string) catalog.Type {
	for _, column := range dataset.Columns {
		if strings.EqualFold(column.Name, name) {
			return column.Type
		}
	}
	return catalog.String
}

func appendPathValue(dst []byte, escaped string, kind catalog.Type) []byte {
	if escaped == "__HIVE_DEFAULT_PARTITION__" || escaped == "NULL" {
		return append(dst, "null"...)
	}
	text := []byte(unescapeSegment(escaped))
	if kind != catalog.String && kind != catalog.Timestamp && json.Valid(text) {
		return append(dst, text...)
	}
	return jsonwrite.AppendString(dst, text)
}

// appendWithFields appends a row, with those of the fields that it lacks.
func appendWithFields(dst, row []byte, fields []pathField) []byte {
	lacking := slices.Clone(fields)
	separator := ""
	for key := range jsonscan.Value(row).Members() {
		lacking = slices.DeleteFunc(lacking, func(f pathField) bool { return strings.EqualFold(f.name, string(key)) })
		separator = ","
	}
	dst = append(dst, row[:len(row)-1]...)
	for _, field := range lacking {
		dst = append(append(dst, separator...), field.member...)
		separator = ","
	}
	return append(dst, '}')
}
