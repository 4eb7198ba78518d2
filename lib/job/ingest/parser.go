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
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/format/timetext"
)

// maxJudgedBytes is the limit on a field that policy judges.
const maxJudgedBytes = 4 << 10

var (
	errNoPartID = errors.New(
		"the row has no part_id; give other kinds of row a --dataset, and use hyp-import for an agent's transcript")
	errRepeatedKey = errors.New("a key is given twice in one object, with different values")
)

// parser fills a segment's row from a line. Its errors name fields that hypkit knows, and quote nothing.
type parser struct {
	*layout
	row            *rowfile.Row
	given          []bool // by column
	likely         int    // the column after the last one given, since fields mostly come in order
	times          []gjson.Result
	repoRoot       string
	likeTranscript bool // a field suggests an agent's transcript
}

func (l *layout) newParser() *parser {
	return &parser{
		layout: l,
		row:    rowfile.NewRow(l.columns),
		given:  make([]bool, len(l.fields)),
		times:  make([]gjson.Result, len(l.timeFields)),
	}
}

// value returns a column's value in the last line parsed. The column may be -1.
func (p *parser) value(column int) []byte {
	if column < 0 {
		return nil
	}
	return p.row.Values[column]
}

func (p *parser) parse(line []byte) error {
	clear(p.given)
	clear(p.times)
	p.likely = 0
	p.repoRoot = ""
	p.likeTranscript = false
	err := p.row.Parse(line, p.place)
	hasPartID := len(p.value(p.partID)) > 0
	switch {
	case p.likeTranscript && !hasPartID && isTranscript(line):
		return errTranscript
	case err != nil:
		return err
	case p.partID >= 0 && !hasPartID:
		return errNoPartID
	}
	if err := p.dropRepeatedKeys(); err != nil {
		return err
	}
	return p.date()
}

// dropRepeatedKeys leaves each key once in the row's JSON values. Readers disagree on which of two
// values counts, so the server could see one that policy or redaction didn't.
func (p *parser) dropRepeatedKeys() error {
	for i, value := range p.row.Values {
		if value == nil || p.row.Columns[i].Type != catalog.JSON {
			continue
		}
		unique, conflict := jsonscan.DropRepeatedKeys(value)
		if conflict {
			return errRepeatedKey
		}
		p.row.Values[i] = unique
	}
	return nil
}

// date gives the row its own time, or else the time of the ingest.
func (p *parser) date() error {
	column := len(p.fields)
	if own := p.value(p.datedBy); own != nil {
		p.row.Values[column] = own
		return nil
	}
	for i, value := range p.times {
		if value.Type == gjson.Null {
			continue
		}
		micros, ok := timetext.ParseValue(value)
		const year2001 = 1e15
		if i >= p.ownTimes && (!ok || micros < year2001) {
			continue // in this dataset the field may mean something else, such as a duration
		}
		if !ok {
			return fmt.Errorf("%s dates the row, so it must be an epoch number or an RFC 3339 time with an offset, "+
				"such as 2026-11-02T09:00:00Z", p.timeFields[i])
		}
		p.row.SetTime(column, micros)
		return nil
	}
	p.row.SetTime(column, p.now)
	return nil
}

func (p *parser) place(key, value gjson.Result) error {
	i := p.likely
	if i >= len(p.fields) || p.fields[i] != key.Str {
		name := strings.ToLower(key.Str)
		column, known := p.index[name]
		if !known {
			return p.placeUnknown(name, key.Raw, &value)
		}
		i = column
	}
	p.likely = i + 1
	if p.given[i] {
		return p.placeAgain(i, &value)
	}
	p.given[i] = true
	if i >= len(p.dataset.Columns) {
		p.row.AddExtra(`"`+p.fields[i]+`"`, value.Raw)
	}
	return p.set(i, &value)
}

func (p *parser) placeAgain(i int, value *gjson.Result) error {
	before := bytes.Clone(p.row.Values[i])
	if err := p.set(i, value); err != nil {
		return err
	}
	after := p.row.Values[i]
	if !bytes.Equal(before, after) || (before == nil) != (after == nil) {
		return givenTwice(p.fields[i])
	}
	return nil
}

func givenTwice(name string) error {
	return fmt.Errorf("%s is given twice, with different values", name)
}

func (p *parser) set(i int, value *gjson.Result) error {
	if p.judged[i] {
		if err := p.checkJudged(p.fields[i], value); err != nil {
			return err
		}
	}
	isCopy := i >= len(p.dataset.Columns)
	if isCopy && value.Type != gjson.String && value.Type != gjson.Null {
		return p.row.Set(i, gjson.Result{Type: gjson.String, Str: value.Raw})
	}
	return p.row.Set(i, *value)
}

func (p *parser) checkJudged(name string, value *gjson.Result) error {
	size := len(value.Str)
	switch {
	case value.Type == gjson.Number && name == "session_id" && p.dataset.Open:
		size = len(value.Raw)
	case value.Type != gjson.String && value.Type != gjson.Null:
		return fmt.Errorf("%s must be a string", name)
	}
	if size > maxJudgedBytes {
		return fmt.Errorf("%s is longer than the limit of %d KiB", name, maxJudgedBytes>>10)
	}
	if name == "repo_root" && value.Str != "" {
		p.repoRoot = strings.Clone(value.Str)
	}
	return nil
}

func (p *parser) placeUnknown(lowerName, key string, value *gjson.Result) error {
	if strings.HasPrefix(lowerName, cache.HiddenPrefix) {
		return nil
	}
	p.row.AddExtra(key, value.Raw)
	p.likeTranscript = p.likeTranscript || suggestsTranscript(lowerName, value)
	namesRepository := lowerName == "repo_root" || lowerName == "repo" && p.dataset.Name == "github_events"
	if namesRepository && value.Type == gjson.String {
		return p.checkJudged(lowerName, value)
	}
	rank := slices.Index(p.timeFields, lowerName)
	if rank < 0 {
		return nil
	}
	if p.times[rank].Exists() && p.times[rank].Raw != value.Raw {
		return givenTwice(lowerName)
	}
	p.times[rank] = *value
	return nil
}
