package rowfile

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

const maxColumns = 1000

// Infer returns columns with which a Writer accepts every line that is a JSON object: the known ones,
// widened only where a value doesn't fit, and then the lines' other keys as they first appear.
func Infer(lines iter.Seq[[]byte], known []catalog.Column) []catalog.Column {
	columns := slices.Clone(known)
	index := map[string]int{}
	for i, column := range columns {
		index[column.Name] = i
	}
	seen := make([]catalog.Type, len(columns)) // what holds each column's values, whatever its known type
	misfit := map[int]bool{}
	row, room := NewRow(nil), new([8]byte)
	observe := func(key, value gjson.Result) error {
		i, ok := index[key.Str]
		if !ok {
			if len(columns) >= maxColumns || key.Str == "" || key.Str == ExtraColumn {
				return nil
			}
			i = len(columns)
			columns, seen = append(columns, catalog.Column{Name: strings.Clone(key.Str), Type: catalog.String}), append(seen, "")
			index[columns[i].Name] = i
		}
		if value.Type != gjson.Null {
			seen[i] = widen(seen[i], typeOf(room, &value))
			if convert(room, columns[i].Type, &value) == nil {
				misfit[i] = true
			}
		}
		return nil
	}
	for line := range lines {
		_ = row.Parse(line, observe) // the Writer reports a bad line
	}
	for i := range misfit {
		if i < len(known) {
			seen[i] = catalog.Widen(known[i].Type, seen[i])
		}
		columns[i].Type = seen[i]
	}
	return columns
}

func widen(a, b catalog.Type) catalog.Type {
	if a == "" {
		return b
	}
	return catalog.Widen(a, b)
}

func typeOf(room *[8]byte, value *gjson.Result) catalog.Type {
	for _, candidate := range [...]catalog.Type{catalog.String, catalog.Boolean, catalog.Int64, catalog.Double} {
		if convert(room, candidate, value) != nil {
			return candidate
		}
	}
	return catalog.JSON
}
