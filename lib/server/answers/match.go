package answers

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

// Match keeps those of the question's sessions in which the text or the tool arguments of a chosen message
// contain the phrase, in any case, and gives each its best Hit.
func Match(ctx context.Context, db *store.Store, q store.Question, sessions []*Session, text string) ([]*Session, error) {
	phrase := dialogue.NewPhrase(text)
	messages, _ := catalog.Lookup(catalog.Messages)
	var mu sync.Mutex
	hits := map[sessionKey]dialogue.Quote{}
	filter := store.Filter{Org: q.Org, Dataset: catalog.Messages, Gateways: q.Gateways, Since: q.Since, Before: q.Before}
	err := db.Search(ctx, filter, func(record store.Record) error {
		if !says(record.Line, phrase) {
			return nil
		}
		if q.Client != "" || q.Repo != "" {
			message, _ := row.NewParser(messages).Parse(record.Line)
			if !q.Chooses(message.Source, message.Repo) {
				return nil
			}
		}
		part := partOf(record)
		key := sessionKey{record.Gateway, record.Session}
		mu.Lock()
		defer mu.Unlock()
		if !part.BestHit().IsBetterThan(hits[key]) {
			return nil
		}
		if hit := part.Hit(phrase); hit.IsBetterThan(hits[key]) {
			hits[key] = hit
		}
		return nil
	})
	for _, s := range sessions {
		s.Hit = hits[sessionKey{s.Gateway, s.ID}].Text
	}
	isMissed := func(s *Session) bool { return hits[sessionKey{s.Gateway, s.ID}].Rank == dialogue.None }
	return slices.DeleteFunc(sessions, isMissed), err
}

// says looks in the whole line first, since that is quicker than finding the two fields.
func says(line string, phrase dialogue.Phrase) bool {
	doc := unsafe.Slice(unsafe.StringData(line), len(line)) // which is only read
	if !phrase.IsInJSON(doc) {
		return false
	}
	for key, value := range jsonscan.Value(doc).Members() {
		switch {
		case value.IsNull():
		case string(key) == "content_text" && phrase.IsIn(value.AppendText(nil)):
			return true
		case string(key) == "tool_args" && phrase.IsInJSON(value):
			return true
		}
	}
	return false
}
