package review

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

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
	err := scan(ctx, o.account.Partitions, func(worker int, row *cache.Row) error {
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

// scan visits every row of the partitions, in up to cache.Workers goroutines. One that fails doesn't
// stop the others.
func scan(ctx context.Context, partitions []*cache.Partition, visit cache.Visitor) (failed error) {
	for _, partition := range partitions {
		if err := scanPartition(ctx, partition, visit); err != nil {
			failed = errors.Join(failed, partition.Failed(err))
		}
	}
	return failed
}

func scanPartition(ctx context.Context, partition *cache.Partition, visit cache.Visitor) error {
	table, err := partition.Open()
	if err != nil {
		return err
	}
	files, err := table.Files(nil)
	if err != nil {
		return err
	}
	return table.Scan(ctx, files, cache.Workers(), visit)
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
