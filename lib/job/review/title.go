package review

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/seam"
)

// prompt is a message that could give a session its title.
type prompt struct {
	title      string // "" for none
	bySubagent bool   // an agent wrote it, so it serves only if the owner wrote none
	time       int64
	key        uint64
}

func (p prompt) isBetterThan(other prompt) bool {
	switch {
	case other.title == "":
		return true
	case p.bySubagent != other.bySubagent:
		return other.bySubagent
	case p.time != other.time:
		return p.time < other.time
	}
	return p.key < other.key
}

// titleReader finds the best prompt of each session, among the rows that one goroutine is given.
type titleReader struct {
	masker *seam.FieldMasker
	wanted map[string]*Session
	best   map[string]*prompt // has every session that was seen, with nil for one that isn't wanted

	origin  *cache.Origin
	current *prompt // of that origin's session
}

// ReadTitles gives each session its title and its short id. Both go by all the cached rows, even if the
// overview is of some. The snapshot must be able to mask, so its mode can't be Counting.
func (o *Overview) ReadTitles(ctx context.Context) error {
	if len(o.Sessions) == 0 {
		return nil
	}
	wanted := map[string]*Session{}
	for _, session := range o.Sessions {
		session.ShortID = session.ID
		wanted[session.ID] = session
	}
	delete(wanted, "")
	readers := make([]*titleReader, cache.Workers())
	for i := range readers {
		masker, err := o.Sessions[0].Entries[0].From.NewFieldMasker()
		if err != nil {
			return err
		}
		readers[i] = &titleReader{masker: masker, wanted: wanted, best: map[string]*prompt{}}
	}
	err := scan(ctx, o.partitions, func(worker int, row *cache.Row) error {
		readers[worker].read(row)
		return nil
	})

	var ids []string
	best := map[string]prompt{}
	for _, reader := range readers {
		for id, found := range reader.best {
			ids = append(ids, id)
			if found != nil && found.title != "" && found.isBetterThan(best[id]) {
				best[id] = *found
			}
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for i, id := range ids {
		if session := wanted[id]; session != nil {
			session.Title = best[id].title
			session.ShortID = shortID(ids, i)
		}
	}
	return err
}

// read touches a row's text only if it could be the title, since most of the time goes in reading text.
func (r *titleReader) read(row *cache.Row) {
	if row.Origin != r.origin {
		r.origin = row.Origin
		id := row.Origin.Session
		r.current = r.best[id]
		if r.current == nil && r.wanted[id] != nil {
			r.current = &prompt{}
		}
		r.best[id] = r.current
	}
	if r.current == nil {
		return
	}
	candidate := prompt{time: row.Time(), key: row.Key}
	if !candidate.isBetterThan(*r.current) || !isPrompt(row) {
		return
	}
	candidate.bySubagent = isTrue(row, "is_sidechain")
	if !candidate.isBetterThan(*r.current) {
		return
	}
	masked, err := r.masker.Mask(row, row.Group.Field("content_text"))
	if err != nil { // it wouldn't leave either
		return
	}
	candidate.title = titleOf(gjson.ParseBytes(masked).Str)
	if candidate.title != "" {
		*r.current = candidate
	}
}

func isPrompt(row *cache.Row) bool {
	if row.Group.Table.Dataset.Name != catalog.Messages || string(stored(row, "role")) != "user" {
		return false
	}
	kind := stored(row, "part_type")
	isText := len(kind) == 0 || string(kind) == "text"
	return isText && !isTrue(row, "is_compact_summary") && len(stored(row, "content_text")) > 0
}

// shortID returns a start of ids[i] that its neighbours in the sorted list don't share.
func shortID(ids []string, i int) string {
	const shortest = 8
	id := ids[i]
	for length := range id { // by character
		if length < shortest {
			continue
		}
		isShared := func(j int) bool { return j >= 0 && j < len(ids) && strings.HasPrefix(ids[j], id[:length]) }
		if !isShared(i-1) && !isShared(i+1) {
			return id[:length]
		}
	}
	return id
}

// TitleOf returns the title of a session that has been read.
func TitleOf(parts []Part) string {
	var best prompt
	for _, part := range parts {
		candidate := prompt{bySubagent: part.Subagent, time: part.micros, key: part.key}
		if part.isPrompt && candidate.isBetterThan(best) {
			candidate.title = titleOf(part.Text)
		}
		if candidate.title != "" {
			best = candidate
		}
	}
	return best.title
}
