package rowfile

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

const maxColumns = 1000

// observed is what some lines show of one field.
type observed struct {
	catalog.Column              // as it was known, or with no type
	holds          catalog.Type // the narrowest type that holds its values, or "" if all were null
	hasMisfit      bool         // some value is not of the known type
}

// Infer returns columns that hold every value of the lines: the known ones, widened only where a value
// doesn't fit, and then the lines' other keys as they first appear.
func Infer(lines iter.Seq[[]byte], known []catalog.Column) []catalog.Column {
	var columns []catalog.Column
	for i, field := range observe(lines, known) {
		switch {
		case i >= len(known) && field.holds == "":
			field.Type = catalog.String
		case i >= len(known):
			field.Type = field.holds
		case field.hasMisfit:
			field.Type = catalog.Widen(field.Type, field.holds)
		}
		columns = append(columns, field.Column)
	}
	return columns
}

// InferMergeable returns columns for a file that is to be read as one table with others, whatever
// those hold. The known columns keep their types. A further field is a number if all its values are,
// and otherwise a STRING, since a query engine can widen any mixture of those without loss.
//
// A field gets no column if it is always null, and so has no type. Nor does it if its name differs
// only in case from an earlier or a reserved one, since the engines ignore case.
func InferMergeable(lines iter.Seq[[]byte], known []catalog.Column, reserved ...string) []catalog.Column {
	taken := map[string]bool{ExtraColumn: true}
	for _, name := range reserved {
		taken[strings.ToLower(name)] = true
	}
	for _, column := range known {
		taken[strings.ToLower(column.Name)] = true
	}
	columns := slices.Clone(known)
	for _, field := range observe(lines, known)[len(known):] {
		name := strings.ToLower(field.Name)
		if field.holds == "" || taken[name] || strings.ContainsRune(name, 0) {
			continue
		}
		taken[name] = true
		field.Type = catalog.String
		if field.holds == catalog.Int64 || field.holds == catalog.Double {
			field.Type = field.holds
		}
		columns = append(columns, field.Column)
	}
	return columns
}

// observe returns the known fields, and then the lines' others, up to maxColumns in all.
func observe(lines iter.Seq[[]byte], known []catalog.Column) []observed {
	var fields []observed
	index := map[string]int{}
	add := func(column catalog.Column) {
		index[column.Name] = len(fields)
		fields = append(fields, observed{Column: column})
	}
	for _, column := range known {
		add(column)
	}
	var room [8]byte
	visit := func(key, value gjson.Result) error {
		i, isKnown := index[key.Str]
		if !isKnown {
			if len(fields) >= maxColumns || key.Str == "" || key.Str == ExtraColumn {
				return nil
			}
			i = len(fields)
			add(catalog.Column{Name: strings.Clone(key.Str)})
		}
		fields[i].see(&room, &value)
		return nil
	}
	row := NewRow(nil)
	for line := range lines {
		_ = row.Parse(line, visit) // the Writer reports a bad line
	}
	return fields
}

func (o *observed) see(room *[8]byte, value *gjson.Result) {
	if value.Type == gjson.Null {
		return
	}
	if o.holds == "" {
		o.holds = typeOf(room, value)
	} else {
		o.holds = catalog.Widen(o.holds, typeOf(room, value))
	}
	if convert(room, o.Type, value) == nil {
		o.hasMisfit = true
	}
}

func typeOf(room *[8]byte, value *gjson.Result) catalog.Type {
	for _, candidate := range [...]catalog.Type{catalog.String, catalog.Boolean, catalog.Int64, catalog.Double} {
		if convert(room, candidate, value) != nil {
			return candidate
		}
	}
	return catalog.JSON
}
