package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/format/timetext"
)

var (
	// judgedFields decide whether a row may leave, so a value that the rules can't read is refused.
	judgedFields = []string{"client_name", "entrypoint", "cwd", "session_id", "git_remote"}
	// callFields tie a tool's result to its call, for redaction.
	callFields = []string{"tool_call_id", "tool_result_for"}
	// usualTimeFields date the rows of a dataset that names no time column.
	usualTimeFields = []string{"message_created_at", "timestamp", "created_at", "time"}
)

const partID = "part_id"

// layout says where each field of a dataset's rows goes in a segment.
type layout struct {
	dataset    *catalog.Dataset
	columns    []catalog.Column // the dataset's, then the copies, then the time
	fields     []string         // the field that fills each column but the time
	index      map[string]int   // of fields, as spelled and in lower case
	timeFields []string         // in order of preference
	now        int64

	cwd, partID, datedBy int // columns; the last two may be -1
}

func newLayout(dataset *catalog.Dataset, now int64) *layout {
	l := &layout{dataset: dataset, columns: slices.Clone(dataset.Columns), index: map[string]int{}, now: now, partID: -1}
	for _, column := range dataset.Columns {
		l.fields = append(l.fields, column.Name)
	}
	for _, name := range slices.Concat(judgedFields, callFields) {
		if !slices.Contains(l.fields, name) {
			l.fields = append(l.fields, name)
			l.columns = append(l.columns, catalog.Column{Name: cache.HiddenPrefix + name, Type: catalog.String})
		}
	}
	l.columns = append(l.columns, catalog.Column{Name: cache.TimeColumn, Type: catalog.Timestamp})
	for i, name := range l.fields {
		l.index[name], l.index[strings.ToLower(name)] = i, i
	}
	l.cwd, l.datedBy = l.index["cwd"], slices.Index(l.fields, dataset.TimeColumn)
	if dataset.Name == catalog.Messages {
		l.partID = l.index[partID]
	}
	if dataset.TimeColumn == "" {
		l.timeFields = usualTimeFields
	} else if l.datedBy < 0 {
		l.timeFields = []string{dataset.TimeColumn}
	}
	return l
}

// parser fills a segment's row from a line.
type parser struct {
	*layout
	row      *rowfile.Row
	given    []bool // by column
	likely   int    // the column after the last one given, since fields mostly come in order
	timeRank int    // of the best time field so far
}

func (l *layout) newParser() *parser {
	return &parser{layout: l, row: rowfile.NewRow(l.columns), given: make([]bool, len(l.fields))}
}

func (p *parser) parse(line []byte) error {
	clear(p.given)
	p.likely, p.timeRank = 0, len(p.timeFields)
	if err := p.row.Parse(line, p.place); err != nil {
		return err
	}
	values, time := p.row.Values, len(p.fields)
	if p.partID >= 0 && len(values[p.partID]) == 0 {
		return errors.New("the row has no part_id; give other kinds of row a --dataset")
	}
	if p.datedBy >= 0 {
		values[time] = values[p.datedBy]
	}
	if values[time] == nil {
		p.row.SetTime(time, p.now)
	}
	return nil
}

func (p *parser) place(key, value gjson.Result) error {
	i := p.likely
	if i >= len(p.fields) || p.fields[i] != key.Str {
		name := strings.ToLower(key.Str)
		var known bool
		if i, known = p.index[name]; !known {
			p.placeUnknown(name, key.Raw, &value)
			return nil
		}
	}
	p.likely = i + 1
	if !p.given[i] {
		p.given[i] = true
		if i >= len(p.dataset.Columns) {
			p.row.AddExtra(`"`+p.fields[i]+`"`, value.Raw)
		}
		return p.set(i, &value)
	}
	before := bytes.Clone(p.row.Values[i])
	err := p.set(i, &value)
	if after := p.row.Values[i]; err == nil && (!bytes.Equal(before, after) || (before == nil) != (after == nil)) {
		return fmt.Errorf("%s is given twice, with different values", p.fields[i])
	}
	return err
}

func (p *parser) set(i int, value *gjson.Result) error {
	if i < len(p.dataset.Columns) || value.Type == gjson.String || value.Type == gjson.Null {
		return p.row.Set(i, *value)
	}
	name := p.fields[i]
	if slices.Contains(judgedFields, name) && (name != "session_id" || value.Type != gjson.Number || !p.dataset.Open) {
		return fmt.Errorf("%s must be a string", name)
	}
	return p.row.Set(i, gjson.Result{Type: gjson.String, Str: value.Raw})
}

func (p *parser) placeUnknown(lowerName, key string, value *gjson.Result) {
	if strings.HasPrefix(lowerName, cache.HiddenPrefix) {
		return
	}
	p.row.AddExtra(key, value.Raw)
	if rank := slices.Index(p.timeFields[:p.timeRank], lowerName); rank >= 0 {
		if micros, ok := timetext.Parse(value.Str); ok {
			p.timeRank = rank
			p.row.SetTime(len(p.fields), micros)
		}
	}
}
