package review

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/charlievieth/strcase/bytcase"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/job/account"
)

// Match returns the sessions in which the text or the tool arguments of one of the overview's rows
// contain the phrase, in any case. It searches rows as they are cached, so it can find a secret that
// would be masked. It gives none of their text.
func (o *Overview) Match(ctx context.Context, phrase string) ([]*Session, error) {
	found := make([]atomic.Bool, len(o.Sessions))
	targets := map[targetKey][]target{}
	for i, session := range o.Sessions {
		for _, entry := range session.Entries {
			key := targetKey{entry.From.Name, entry.Group.Origin}
			targets[key] = append(targets[key], target{entry, &found[i]})
		}
	}
	searchers := make([]*searcher, cache.Workers())
	for i := range searchers {
		searchers[i] = &searcher{phrase: newPhrase(phrase), targets: targets}
	}
	err := scan(ctx, o.partitions, func(worker int, row *cache.Row) error {
		searchers[worker].search(row)
		return nil
	})
	var matches []*Session
	for i, session := range o.Sessions {
		if found[i].Load() {
			matches = append(matches, session)
		}
	}
	return matches, err
}

type targetKey struct {
	partition string
	origin    cache.Origin
}

// target is some rows to search, and the flag of their session.
type target struct {
	account.Entry
	found *atomic.Bool
}

// searcher serves one goroutine.
type searcher struct {
	phrase  phrase
	targets map[targetKey][]target

	origin  *cache.Origin
	current []target // of that origin; they are all of one session
	text    *cache.Field
}

func (s *searcher) search(row *cache.Row) {
	if row.Origin != s.origin { // a new row group has a new origin too
		s.origin = row.Origin
		s.current = s.targets[targetKey{row.Group.Table.Name, *row.Origin}]
		s.text = row.Group.Field("content_text")
	}
	if len(s.current) == 0 || s.current[0].found.Load() || !s.isIn(row) {
		return
	}
	if slices.ContainsFunc(s.current, func(t target) bool { return t.Rows.Contains(row.Key) }) {
		s.current[0].found.Store(true)
	}
}

func (s *searcher) isIn(row *cache.Row) bool {
	if row.Group.Table.Dataset.Name != catalog.Messages {
		return s.isInAnyField(row)
	}
	if s.text != nil && s.phrase.isIn(s.text.Values.Bytes(row.Index)) {
		return true
	}
	arguments, err := row.ToolArguments()
	return err == nil && s.phrase.isInJSON(arguments)
}

// isInAnyField is for the other datasets, which keep their text under any name.
func (s *searcher) isInAnyField(row *cache.Row) bool {
	for i := range row.Group.Fields {
		field := &row.Group.Fields[i]
		value, err := row.Value(field)
		switch {
		case err != nil:
		case field.Type == catalog.String && s.phrase.isIn(value):
			return true
		case field.Type == catalog.JSON && s.phrase.isInJSON(value):
			return true
		}
	}
	return false
}

// phrase is text to find in any case.
type phrase struct {
	text      []byte
	isEscaped bool // JSON spells it with a backslash, or may
}

func newPhrase(text string) phrase {
	isEscaped := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '/' })
	return phrase{[]byte(text), isEscaped}
}

func (p phrase) isIn(text []byte) bool { return bytcase.Contains(text, p.text) }

// isInJSON searches what the strings of a document mean, and not how they are escaped.
func (p phrase) isInJSON(document []byte) bool {
	isAsWritten := p.isIn(document)
	if bytes.IndexByte(document, '\\') < 0 {
		return isAsWritten
	}
	if !isAsWritten && !p.isEscaped && !bytes.Contains(document, []byte(`\u`)) {
		return false
	}
	return p.isIn(unescaped(document))
}

// unescaped returns a JSON document with each of its strings decoded in place.
func unescaped(document []byte) []byte {
	plain := make([]byte, 0, len(document))
	for rest := string(document); ; {
		quote := strings.IndexByte(rest, '"')
		if quote < 0 {
			return append(plain, rest...)
		}
		text := gjson.Parse(rest[quote:])
		plain = append(plain, rest[:quote+1]...)
		plain = append(plain, text.Str...)
		plain = append(plain, '"')
		rest = rest[quote+len(text.Raw):]
	}
}
