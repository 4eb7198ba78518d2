package catalog

import "slices"

// Type is a column type, spelled as the wire spells it.
type Type string

// The column types.
const (
	String    Type = "STRING"
	Int32     Type = "INT32"
	Int64     Type = "INT64"
	Double    Type = "DOUBLE"
	Boolean   Type = "BOOLEAN"
	Timestamp Type = "TIMESTAMP"
	JSON      Type = "JSON"
)

// Column is one top-level field of a dataset.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Widen returns the narrowest type that holds the values of both a and b.
func Widen(a, b Type) Type {
	switch {
	case a == b:
		return a
	case a == Int32 && b == Int64, a == Int64 && b == Int32:
		return Int64
	case a.numeric() && b.numeric():
		return Double
	}
	return JSON
}

func (t Type) numeric() bool { return t == Int32 || t == Int64 || t == Double }

// Union adds more to columns, widening the type of a name that both have.
func Union(columns, more []Column) []Column {
	if len(more) == 0 {
		return columns
	}
	all := slices.Clone(columns)
	at := make(map[string]int, len(all))
	for i, c := range all {
		at[c.Name] = i
	}
	for _, c := range more {
		if i, ok := at[c.Name]; ok {
			all[i].Type = Widen(all[i].Type, c.Type)
		} else {
			at[c.Name] = len(all)
			all = append(all, c)
		}
	}
	return all
}
