package review

import (
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/seam"
)

// Match returns the sessions in which the text or the tool arguments of one of the overview's rows
// contain the phrase, in any case, and the best hit in each. It searches rows as they are cached, so it
// can find a secret that would be masked. The hits are masked.
func (o *Overview) Match(ctx context.Context, phrase string) ([]*Session, map[*Session]string, error) {
	targets := map[targetKey][]target{}
	for _, session := range o.Sessions {
		for _, entry := range session.Entries {
			key := targetKey{entry.From.Name, entry.Group.Origin}
			targets[key] = append(targets[key], target{entry, session})
		}
	}
	searchers := make([]*searcher, cache.Workers())
	for i := range searchers {
		searchers[i] = &searcher{
			worker: i, masker: o.masker, phrase: dialogue.NewPhrase(phrase), targets: targets,
			best: map[*Session]dialogue.Quote{},
		}
	}
	err := scan(ctx, o.account.Partitions, func(worker int, row *cache.Row) error {
		searchers[worker].search(row)
		return nil
	})
	var matches []*Session
	hits := map[*Session]string{}
	for _, session := range o.Sessions {
		var best dialogue.Quote
		for _, s := range searchers {
			if s.best[session].IsBetterThan(best) {
				best = s.best[session]
			}
		}
		if best.Rank != dialogue.None {
			matches = append(matches, session)
			hits[session] = best.Text
		}
	}
	return matches, hits, err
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

// target is some rows to search, and their session.
type target struct {
	account.Entry
	session *Session
}

// searcher serves one goroutine.
type searcher struct {
	worker  int
	masker  *seam.FieldMasker
	phrase  dialogue.Phrase
	targets map[targetKey][]target
	best    map[*Session]dialogue.Quote

	origin  *cache.Origin
	current []target // of that origin; they are all of one session
	text    *cache.Field
	outliner
}

func (s *searcher) search(row *cache.Row) {
	if row.Origin != s.origin { // a new row group has a new origin too
		s.origin = row.Origin
		s.current = s.targets[targetKey{row.Group.Table.Name, *row.Origin}]
		s.text = row.Group.Field("content_text")
		s.outliner = outlinerOf(row)
	}
	if len(s.current) == 0 {
		return
	}
	session := s.current[0].session
	part := s.outline(row)
	if !part.BestHit().IsBetterThan(s.best[session]) || !s.isIn(row) {
		return
	}
	if !slices.ContainsFunc(s.current, func(t target) bool { return t.Rows.Contains(row.Key) }) {
		return
	}
	part.Text = s.maskedText(row)
	if hit := part.Hit(s.phrase); hit.IsBetterThan(s.best[session]) {
		s.best[session] = hit
	}
}

func (s *searcher) maskedText(row *cache.Row) string {
	masked := func(field *cache.Field) gjson.Result { return maskedField(s.masker, s.worker, row, field) }
	if row.Group.Table.Dataset.Name == catalog.Messages {
		return dialogue.TextOf(masked(s.text), masked(row.Group.Field("tool_args")))
	}
	return masked(s.fieldWithPhrase(row)).String()
}

func (s *searcher) isIn(row *cache.Row) bool {
	if row.Group.Table.Dataset.Name != catalog.Messages {
		return s.fieldWithPhrase(row) != nil
	}
	if s.text != nil && s.phrase.IsIn(s.text.Values.Bytes(row.Index)) {
		return true
	}
	arguments, err := row.ToolArguments()
	return err == nil && s.phrase.IsInJSON(arguments)
}

// fieldWithPhrase is for the other datasets, which keep their text under any name.
func (s *searcher) fieldWithPhrase(row *cache.Row) *cache.Field {
	for i := range row.Group.Fields {
		field := &row.Group.Fields[i]
		value, err := row.Value(field)
		switch {
		case err != nil:
		case field.Type == catalog.String && s.phrase.IsIn(value):
			return field
		case field.Type == catalog.JSON && s.phrase.IsInJSON(value):
			return field
		}
	}
	return nil
}
