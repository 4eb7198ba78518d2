package review

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/redact"
)

// Read returns the session's rows in the order in which they were made, masked as they would leave.
func (s *Session) Read(ctx context.Context) ([]dialogue.Part, error) {
	parts := []dialogue.Part{}
	err := show(ctx, []*Session{s}, func(row *cache.Row, line []byte, _ []redact.Rule) {
		parts = append(parts, partOf(row, line))
	})
	dialogue.Sort(parts)
	return parts, err
}

// CountMasks sets each session's Masks.
func CountMasks(ctx context.Context, sessions []*Session) error {
	byOrigin := map[targetKey]*Session{}
	for _, session := range sessions {
		session.Masks = map[string]int64{}
		for _, entry := range session.Entries {
			byOrigin[targetKey{entry.From.Name, entry.Group.Origin}] = session
		}
	}
	return show(ctx, sessions, func(row *cache.Row, _ []byte, masks []redact.Rule) {
		for _, rule := range masks {
			if session := byOrigin[targetKey{row.Group.Table.Name, *row.Origin}]; session != nil {
				session.Masks[rule.String()]++
			}
		}
	})
}

// show visits the sessions' rows as they would leave. A partition that fails doesn't stop the others.
func show(ctx context.Context, sessions []*Session, visit func(*cache.Row, []byte, []redact.Rule)) (failed error) {
	wanted := map[*seam.Classification]*roaring64.Bitmap{}
	for _, session := range sessions {
		for _, entry := range session.Entries {
			if wanted[entry.From] == nil {
				wanted[entry.From] = roaring64.New()
			}
			wanted[entry.From].Or(entry.Rows)
		}
	}
	for from, rows := range wanted {
		if err := from.Show(ctx, rows, visit); err != nil {
			failed = errors.Join(failed, from.Failed(err))
		}
	}
	return failed
}

// partOf takes all its text from the line, which is masked, and none from the row.
func partOf(row *cache.Row, line []byte) dialogue.Part {
	part := dialogue.PartOf(row.Group.Table.Dataset.Name, string(line), positionOf(row))
	part.Unmaskable = line == nil
	if row.Time() != cache.Undated {
		part.Time = timeOf(row.Time())
	}
	return part
}

func positionOf(row *cache.Row) dialogue.Position {
	return dialogue.Position{Micros: row.Time(), Row: int64(row.Key)}
}

// outliner reads what kind of part a row is, and none of its text, in which most of the time would go.
type outliner struct {
	role, kind, isSidechain, isSummary *cache.Field // nil if the dataset has none
}

func (o *outliner) outline(row *cache.Row) dialogue.Part {
	part := dialogue.Part{Dataset: row.Group.Table.Dataset.Name, Position: positionOf(row)}
	if part.Dataset != catalog.Messages {
		return part
	}
	stored := func(field *cache.Field) []byte {
		if field == nil {
			return nil
		}
		return field.Values.Bytes(row.Index)
	}
	isTrue := func(field *cache.Field) bool { return len(stored(field)) == 1 && stored(field)[0] != 0 }
	part.Role = string(stored(o.role))
	part.Type = string(stored(o.kind))
	part.Subagent = isTrue(o.isSidechain)
	part.IsSummary = isTrue(o.isSummary)
	return part
}

// outlinerOf serves the rows of one row group.
func outlinerOf(row *cache.Row) outliner {
	field := row.Group.Field
	return outliner{field("role"), field("part_type"), field("is_sidechain"), field("is_compact_summary")}
}

// maskedField returns a column of the row, masked as it would leave. It is null if the row has no such
// column, or can't be masked.
func maskedField(masker *seam.FieldMasker, worker int, row *cache.Row, field *cache.Field) gjson.Result {
	if masker == nil || field == nil {
		return gjson.Result{}
	}
	masked, err := masker.Mask(worker, row, field)
	if err != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(masked)
}
