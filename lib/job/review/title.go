package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cache"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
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

// titleReader finds the best prompt of each session, among the rows that one worker is given.
type titleReader struct {
	worker int
	masker *seam.FieldMasker  // nil if the rules for masking are damaged
	best   map[string]*prompt // by session

	origin  *cache.Origin
	current *prompt      // of that origin's session
	role    *cache.Field // of that origin's row group; nil if the dataset has none
}

// Take accounts for the rows that pick chooses, or for all if it is nil, and in the same scan gives each
// session its title and its short id. Those go by all the rows, picked or not. The snapshot must be able
// to mask, so its mode can't be Counting. What is damaged is left out, and named in the error.
func Take(ctx context.Context, snap *snapshot.Snapshot, pick func(*cache.Row) bool) (*Overview, error) {
	masker, maskErr := seam.NewFieldMasker(snap)
	readers := make([]*titleReader, cache.Workers())
	for i := range readers {
		readers[i] = &titleReader{worker: i, masker: masker, best: map[string]*prompt{}}
	}
	accounts, err := account.TakeBy(ctx, snap, seam.Query{
		Partitions: snap.Listing().Partitions,
		Pick:       pick,
		Observe:    func(worker int, row *cache.Row) { readers[worker].read(row) },
	})
	best := map[string]prompt{}
	for _, reader := range readers {
		for id, found := range reader.best {
			if best[id].title == "" || found.title != "" && found.isBetterThan(best[id]) {
				best[id] = *found
			}
		}
	}
	ids := sorted.Keys(best)
	overview := NewOverview(snap, accounts[0])
	for _, session := range overview.Sessions {
		if session.ID != "" {
			session.Title = best[session.ID].title
			session.ShortID = shortID(ids, session.ID)
		}
	}
	return overview, errors.Join(maskErr, err)
}

// read touches a row's text only if it could be the title, since most of the time goes in reading text.
func (r *titleReader) read(row *cache.Row) {
	id := row.Origin.Session
	if row.Origin != r.origin {
		r.origin = row.Origin // a new row group has a new origin too
		r.role = row.Group.Field("role")
		if r.best[id] == nil {
			r.best[id] = &prompt{}
		}
		r.current = r.best[id]
	}
	if id == "" || r.masker == nil {
		return
	}
	candidate := prompt{time: row.Time(), key: row.Key}
	if !candidate.isBetterThan(*r.current) || !isPrompt(row, r.role) {
		return
	}
	candidate.bySubagent = isTrue(row, "is_sidechain")
	if !candidate.isBetterThan(*r.current) {
		return
	}
	masked, err := r.masker.Mask(r.worker, row, row.Group.Field("content_text"))
	if err != nil { // it wouldn't leave either
		return
	}
	candidate.title = titleOf(gjson.ParseBytes(masked).Str)
	if candidate.title != "" {
		*r.current = candidate
	}
}

// isPrompt takes the row's role field, which may be nil, since finding it for each row is slow.
func isPrompt(row *cache.Row, role *cache.Field) bool {
	if row.Group.Table.Dataset.Name != catalog.Messages || role == nil || string(role.Values.Bytes(row.Index)) != "user" {
		return false
	}
	kind := stored(row, "part_type")
	isText := len(kind) == 0 || string(kind) == "text"
	return isText && !isTrue(row, "is_compact_summary") && len(stored(row, "content_text")) > 0
}

// shortID returns a start of the id that no other in the sorted list shares.
func shortID(ids []string, id string) string {
	const shortest = 8
	i, _ := slices.BinarySearch(ids, id)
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

// stored returns a column of the row as it is stored, or nil if the dataset has no such column.
func stored(row *cache.Row, name string) []byte {
	field := row.Group.Field(name)
	if field == nil {
		return nil
	}
	return field.Values.Bytes(row.Index)
}

func isTrue(row *cache.Row, name string) bool {
	value := stored(row, name)
	return len(value) == 1 && value[0] != 0
}
