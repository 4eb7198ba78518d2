package review

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/seam"
)

// Part is one row of a conversation, masked as it would leave.
type Part struct {
	ID       string     `json:"part_id"`
	Dataset  string     `json:"dataset"`
	Time     *time.Time `json:"time"`
	Role     string     `json:"role"`
	Type     string     `json:"part_type"`
	Tool     string     `json:"tool_name,omitempty"`
	Subagent bool       `json:"is_sidechain,omitempty"`
	// Text is what was said, a tool's arguments as JSON, or all the fields of a row that isn't a message.
	Text string `json:"text"`
	// Unmaskable is set for a row that can't be masked, and so is neither shown nor sent.
	Unmaskable bool `json:"unmaskable,omitempty"`

	micros, messageIndex, partIndex int64
	key                             uint64
	isPrompt                        bool
}

// IsInjected reports whether the client wrote all of the part, though it may be in the user's name.
func (p Part) IsInjected() bool {
	return p.Role == "developer" || p.Role == "system" || p.Role == "user" && withoutInjected(p.Text) == ""
}

// Read returns the session's rows in the order in which they were made.
func (s *Session) Read(ctx context.Context) (parts []Part, failed error) {
	wanted := map[*seam.Classification]*roaring64.Bitmap{}
	for _, entry := range s.Entries {
		if wanted[entry.From] == nil {
			wanted[entry.From] = roaring64.New()
		}
		wanted[entry.From].Or(entry.Rows)
	}
	parts = []Part{}
	for from, rows := range wanted {
		err := from.Show(ctx, rows, func(row *cache.Row, line []byte) { parts = append(parts, partOf(row, line)) })
		if err != nil {
			failed = errors.Join(failed, from.Failed(err))
		}
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(a.micros, b.micros), cmp.Compare(a.messageIndex, b.messageIndex),
			cmp.Compare(a.partIndex, b.partIndex), cmp.Compare(a.key, b.key))
	})
	return parts, failed
}

// partOf takes all its text from the line, which is masked, and none from the row.
func partOf(row *cache.Row, line []byte) Part {
	part := Part{Dataset: row.Group.Table.Dataset.Name, Unmaskable: line == nil, micros: row.Time(), key: row.Key}
	if part.micros != cache.Undated {
		part.Time = timeOf(part.micros)
	}
	whole := gjson.ParseBytes(line)
	if part.Dataset != catalog.Messages {
		part.ID = whole.Get("part_id").Str
		part.Text = withoutNulls(whole)
		return part
	}
	fields := whole.Map()
	part.ID = fields["part_id"].Str
	part.Role = fields["role"].Str
	part.Type = fields["part_type"].Str
	part.Tool = fields["tool_name"].Str
	part.Subagent = fields["is_sidechain"].Bool()
	part.isPrompt = isPrompt(row, row.Group.Field("role"))
	part.messageIndex = fields["message_index"].Int()
	part.partIndex = fields["part_index"].Int()
	part.Text = fields["content_text"].Str
	if arguments := fields["tool_args"]; arguments.Type != gjson.Null {
		if part.Text != "" {
			part.Text += "\n"
		}
		part.Text += arguments.String()
	}
	return part
}

// withoutNulls returns an object's fields that have a value, one to a line.
func withoutNulls(object gjson.Result) string {
	var text []byte
	object.ForEach(func(name, value gjson.Result) bool {
		if value.Type != gjson.Null {
			text = append(text, name.Str+": "+value.String()+"\n"...)
		}
		return true
	})
	return string(text)
}
