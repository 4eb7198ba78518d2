package cache

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
	"hypkit/lib/privacy/encode"
)

// ruleColumns decide whether a row leaves and what is masked in it. One that damage hid would read
// as null, and no rule would apply.
var ruleColumns = [...]string{"client_name", "entrypoint", "cwd", "session_id", "git_remote", "tool_call_id", "tool_result_for"}

// ruleSet has a flag for each of ruleColumns.
type ruleSet [len(ruleColumns)]bool

// open checks that the file is the one that the table describes, and finds its columns.
func (s *scanner) open(source *os.File, file *File) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := s.file.Open(source, info.Size()); err != nil {
		return err
	}
	clear(s.byName)
	if s.table.Own {
		return s.matchByName(file)
	}
	if info.Size() != file.size || s.file.Rows() != file.rows {
		return errors.New("not the Parquet file that its manifest describes")
	}
	return s.matchByID(file)
}

func (s *scanner) matchByName(segment *File) error {
	for i := range s.file.Fields {
		s.byName[s.file.Fields[i].Name] = &s.file.Fields[i]
	}
	lacks := func(name string) bool { return s.byName[name] == nil && s.byName[HiddenPrefix+name] == nil }
	if s.file.Lookup(VersionKey) != SegmentVersion || s.file.Rows() > segment.rows || s.byName[SeqColumn] == nil && s.file.Rows() != segment.rows ||
		len(s.byName) != len(s.file.Fields) || slices.ContainsFunc(ruleColumns[:], lacks) {
		return errors.New("not a segment that this version of hyp-ingest wrote")
	}
	return nil
}

func (s *scanner) matchByID(file *File) error {
	clear(s.byID)
	for i := range s.file.Fields {
		s.byID[s.file.Fields[i].ID] = &s.file.Fields[i]
	}
	if len(s.byID) == 0 || s.byID[0] != nil || len(s.byID) != len(s.file.Fields) {
		return errors.New("the Parquet file's columns lack field ids, or share one")
	}
	for _, field := range s.table.fields {
		s.byName[field.Name] = s.byID[field.ID]
	}
	for i := range s.file.Fields {
		field := &s.file.Fields[i]
		if (slices.Contains(ruleColumns[:], field.Name) || field.Name == SeqColumn || field.Name == "tool_args") && s.byName[field.Name] != field {
			return fmt.Errorf("the file and the table's metadata disagree on the id of column %q", field.Name)
		}
	}
	for i, name := range ruleColumns {
		if file.keyedBy[i] && s.byName[name] == nil {
			return fmt.Errorf("the file lacks column %q, which its manifest gives a value", name)
		}
	}
	return nil
}

// field returns the named column, or nil if the file lacks it. One of another type is a fault.
func (s *scanner) field(name string, want catalog.Type) *parquet.Field {
	field := s.byName[name]
	if field != nil && field.Type != want && (want != catalog.Int64 || field.Type != catalog.Int32 || name == SeqColumn) {
		panic(fmt.Errorf("column %q is not of type %s", name, want))
	}
	return field
}

func (s *scanner) column(name string, want catalog.Type) *parquet.Column {
	if field := s.field(name, want); field != nil {
		return s.file.Column(s.group, field.Value)
	}
	return nil
}

func (s *scanner) source(column catalog.Column) encode.Source {
	source := encode.Source{Column: column, Values: s.column(column.Name, column.Type)}
	if field := s.byName[column.Name]; field != nil && field.IsVariant() {
		source.Metadata = s.file.Column(s.group, field.Metadata)
	} else if field != nil && column.Type == catalog.JSON && !s.table.Own { // only hyp-ingest's JSON text is known to be valid
		panic(fmt.Errorf("column %q is not a VARIANT", column.Name))
	}
	return source
}

// text returns a column that rules judge, or the copy that hyp-ingest keeps of such a field.
func (s *scanner) text(name string) *parquet.Column {
	if s.byName[name] == nil {
		name = HiddenPrefix + name
	}
	return s.column(name, catalog.String)
}
