// Package dialogue reads rows as the parts of a conversation: who said what, what the session is called,
// and where a phrase shows best. A machine and the server both use it, so that the two agree.
//
//	part := dialogue.PartOf(dataset, line, dialogue.Position{Micros: micros})
//	if title := part.Title(); title.IsBetterThan(best) {
//		best = title
//	}
//
// It masks nothing. It gives only text that it was given.
package dialogue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

// TitleType is the part type of a row whose text is the client's own title for the session.
const TitleType = "session_metadata"

// Part is one row of a conversation.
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

	IsSummary bool     `json:"-"` // of the conversation so far, by the client
	Position  Position `json:"-"`
}

// Position orders the parts of a session, by each field in turn.
type Position struct{ Micros, Message, Part, Row int64 }

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Micros, other.Micros), cmp.Compare(p.Message, other.Message),
		cmp.Compare(p.Part, other.Part), cmp.Compare(p.Row, other.Row))
}

// Sort puts parts in the order in which they were made.
func Sort(parts []Part) {
	slices.SortStableFunc(parts, func(a, b Part) int { return a.Position.compare(b.Position) })
}

// PartOf reads a line as the wire has it. The caller sets Time, and gives the position's Micros and Row.
func PartOf(dataset, line string, position Position) Part {
	part := Part{Dataset: dataset, Position: position}
	whole := gjson.Parse(line)
	if dataset != catalog.Messages {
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
	part.IsSummary = fields["is_compact_summary"].Bool()
	part.Position.Message = fields["message_index"].Int()
	part.Position.Part = fields["part_index"].Int()
	part.Text = TextOf(fields["content_text"], fields["tool_args"])
	return part
}

// TextOf returns a message's Text, given its content_text and tool_args.
func TextOf(content, arguments gjson.Result) string {
	switch {
	case arguments.Type == gjson.Null:
		return content.Str
	case content.Str == "":
		return arguments.String()
	}
	return arguments.String() + "\n" + content.Str // a call and its result in one row
}

// withoutNulls returns an object's fields that have a value, one to a line.
func withoutNulls(object gjson.Result) string {
	var text []byte
	for name, value := range object.ForEach {
		if value.Type != gjson.Null {
			text = append(text, name.Str+": "+value.String()+"\n"...)
		}
	}
	return string(text)
}

// IsInjected reports whether the client wrote all of the part, though it may be in the user's name.
func (p *Part) IsInjected() bool {
	return p.Role == "developer" || p.Role == "system" || p.Role == "user" && requestIn(p.Text) == ""
}

func (p *Part) isText() bool { return p.Type == "" || p.Type == "text" }

// isPrompt doesn't look at the text, all of which the client may have written.
func (p *Part) isPrompt() bool { return p.Role == "user" && p.isText() && !p.IsSummary }

// ShortID returns a start of a session's id that no other in the sorted list shares.
func ShortID(ids []string, id string) string {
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
