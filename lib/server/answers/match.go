package answers

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

// Match keeps those of the question's sessions in which the text or the tool arguments of a chosen message
// contain the phrase, in any case, and gives each its best Hit.
func Match(
	ctx context.Context, db *store.Store, q store.Question, sessions []*Session, phrase string,
) ([]*Session, error) {
	bundles := make(chan []store.Record, 1)
	searchers := make([]*searcher, min(runtime.GOMAXPROCS(0), 4))
	var searching sync.WaitGroup
	for i := range searchers {
		searchers[i] = newSearcher(&q, phrase)
		searching.Go(func() { searchers[i].searchAll(bundles) })
	}
	err := readInBundles(ctx, db, &q, bundles)
	close(bundles)
	searching.Wait()
	return slices.DeleteFunc(sessions, func(session *Session) bool {
		var best dialogue.Quote
		for _, s := range searchers {
			if hit := s.hits[sessionKey{session.Gateway, session.ID}]; hit.IsBetterThan(best) {
				best = hit
			}
		}
		session.Hit = best.Text
		return best.Rank == dialogue.None
	}), err
}

// readInBundles hands over many rows at a time, since each hand-over costs about as much as searching one.
func readInBundles(ctx context.Context, db *store.Store, q *store.Question, bundles chan<- []store.Record) error {
	const bundleSize = 256 << 10
	var bundle []store.Record
	size := 0
	filter := store.Filter{Org: q.Org, Dataset: catalog.Messages, Gateways: q.Gateways, Since: q.Since, Before: q.Before}
	err := db.Dump(ctx, filter, func(record store.Record) error {
		bundle = append(bundle, record)
		size += len(record.Line)
		if size >= bundleSize {
			bundles <- bundle
			bundle, size = nil, 0
		}
		return nil
	})
	bundles <- bundle
	return err
}

// searcher serves one goroutine.
type searcher struct {
	question *store.Question
	phrase   dialogue.Phrase
	parser   *row.Parser
	text     []byte // room for a row's
	hits     map[sessionKey]dialogue.Quote
}

func newSearcher(q *store.Question, phrase string) *searcher {
	messages, _ := catalog.Lookup(catalog.Messages)
	return &searcher{
		question: q, phrase: dialogue.NewPhrase(phrase), parser: row.NewParser(messages),
		hits: map[sessionKey]dialogue.Quote{},
	}
}

func (s *searcher) searchAll(bundles <-chan []store.Record) {
	for bundle := range bundles {
		for _, record := range bundle {
			s.search(record)
		}
	}
}

// search makes its cheapest tests first. Few rows pass them, even for a common word, since a session
// soon has a hit that few can better.
func (s *searcher) search(record store.Record) {
	doc := unsafe.Slice(unsafe.StringData(record.Line), len(record.Line)) // which is only read
	if !s.phrase.MayBeInJSON(doc) {
		return
	}
	key := sessionKey{record.Gateway, record.Session}
	said := row.SaidIn(doc)
	outline := said.Outline(record.Time.Instant().UnixMicro())
	if !outline.BestHit().IsBetterThan(s.hits[key]) || !s.isIn(&said) || !s.isChosen(record.Line) {
		return
	}
	part := partOf(record)
	if hit := part.Hit(s.phrase); hit.IsBetterThan(s.hits[key]) {
		s.hits[key] = hit
	}
}

func (s *searcher) isIn(said *row.Said) bool {
	s.text = said.Text.AppendText(s.text[:0])
	return s.phrase.IsIn(s.text) || !said.Arguments.IsNull() && s.phrase.IsInJSON(said.Arguments)
}

func (s *searcher) isChosen(line string) bool {
	if s.question.Client == "" && s.question.Repo == "" {
		return true
	}
	message, _ := s.parser.Parse(line)
	return s.question.Chooses(message.Source, message.Repo)
}
