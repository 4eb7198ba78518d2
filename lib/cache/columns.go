package cache

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
)

// ruleColumns decide whether a row leaves and what is masked in it. One that damage hid would read
// as null, and no rule would apply. Every segment has them all, itself or as a hidden copy.
var ruleColumns = [...]string{
	"client_name", "entrypoint", "cwd", "session_id", "git_remote", "tool_call_id", "tool_result_for",
}

// otherJudgedColumns matter to the rules too, in the datasets that have them.
var otherJudgedColumns = []string{
	SeqColumn, "tool_args", "repo_root", "repo", "message_id", "parent_uuid", "conversation_id", "parent_thread_id",
}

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
	if s.byName == nil {
		s.byName = map[string]*parquet.Field{}
		s.byID = map[int32]*parquet.Field{}
	}
	clear(s.byName)
	if s.table.Own {
		return s.matchByName(file)
	}
	if info.Size() != file.Size || s.file.Rows() != file.rows {
		return errors.New("not the Parquet file that its manifest describes")
	}
	return s.matchByID(file)
}

func (s *scanner) matchByName(segment *File) error {
	for i := range s.file.Fields {
		s.byName[s.file.Fields[i].Name] = &s.file.Fields[i]
	}
	lacks := func(name string) bool { return s.byName[name] == nil && s.byName[HiddenPrefix+name] == nil }
	hasColumns := len(s.byName) == len(s.file.Fields) && !slices.ContainsFunc(ruleColumns[:], lacks)
	// A segment that was merged or pruned numbers its rows, and may have fewer than its name spans.
	hasRows := s.file.Rows() == segment.rows || s.file.Rows() < segment.rows && s.byName[SeqColumn] != nil
	if s.file.Lookup(VersionKey) != SegmentVersion || !hasColumns || !hasRows {
		return errors.New("not a segment that this version of hypkit wrote")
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
	for _, field := range s.table.iceberg.Fields {
		s.byName[field.Name] = s.byID[field.ID]
	}
	for i := range s.file.Fields {
		field := &s.file.Fields[i]
		if s.byName[field.Name] != field && isJudged(field.Name) {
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

func isJudged(column string) bool {
	return slices.Contains(ruleColumns[:], column) || slices.Contains(otherJudgedColumns, column)
}

// column returns the named column, or nil if the file lacks it. One of another type sets typeErr.
func (s *scanner) column(name string, want catalog.Type) *parquet.Column {
	found := s.byName[name]
	if found == nil {
		return nil
	}
	wasWidened := found.Type == catalog.Int32 && want == catalog.Int64 && name != SeqColumn
	if found.Type != want && !wasWidened {
		s.typeErr = fmt.Errorf("column %q is not of type %s", name, want)
		return nil
	}
	return s.file.Column(s.group, found.Value)
}

func (s *scanner) field(column catalog.Column) Field {
	field := Field{Column: column, Values: s.column(column.Name, column.Type)}
	found := s.byName[column.Name]
	switch {
	case found == nil:
	case found.IsVariant():
		field.Metadata = s.file.Column(s.group, found.Metadata)
	case column.Type == catalog.JSON && !s.table.Own: // only our own JSON text is known to be valid
		s.typeErr = fmt.Errorf("column %q is not a VARIANT", column.Name)
	}
	return field
}

// text returns a column that rules judge, or the hidden copy that a segment keeps of such a field.
func (s *scanner) text(name string) *parquet.Column {
	if s.byName[name] == nil {
		name = HiddenPrefix + name
	}
	return s.column(name, catalog.String)
}

// timeColumn returns nil for a column that holds no times, which leaves its rows undated.
func (s *scanner) timeColumn(name string) *parquet.Column {
	if found := s.byName[name]; found == nil || found.Type != catalog.Timestamp {
		return nil
	}
	return s.column(name, catalog.Timestamp)
}
