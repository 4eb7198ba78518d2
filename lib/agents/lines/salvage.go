package lines

import (
	"bytes"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// salvage takes what it can from a damaged line, and reports whether any record in it was understood.
// Writers that race or crash leave two records on a line, half of one and then a whole one, or NULs.
func (r *reading) salvage(text []byte, tooLong bool) (understood bool) {
	if tooLong {
		r.sawFragment(text)
		return false
	}
	for piece := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c == 0 }) {
		found := r.salvageRecords(piece)
		understood = understood || found
	}
	return understood
}

// salvageRecords applies each whole record in the text, in order.
func (r *reading) salvageRecords(text []byte) (understood bool) {
	budget := 64 * len(text) // each failed try may read to the end, and the time must stay linear
	taken := 0
	for at := 0; budget > 0; {
		found := bytes.IndexByte(text[at:], '{')
		if found < 0 {
			break
		}
		at += found
		s := jsonscan.New(text[at:])
		record := s.Value()
		budget -= s.Offset()
		nestedInHalfRecord := at > taken && bytes.IndexByte([]byte(",]}"), s.Peek()) >= 0
		if record == nil || nestedInHalfRecord {
			at += max(len(record), 1)
			continue
		}
		kind := r.reader.Parse(record)
		if kind.isUnderstood() {
			r.sawFragment(text[taken:at])
			r.reader.Apply()
			understood = true
			taken = at + len(record)
		}
		at += len(record)
	}
	r.sawFragment(text[taken:])
	return understood
}

// sawFragment notes the directories that an unreadable record still names. It gives no row, but the
// agent was there.
func (r *reading) sawFragment(text []byte) {
	sessions := valuesOf(text, `"sessionId":`)
	if len(sessions) == 0 && r.reader.Session() != "" {
		sessions = []string{r.reader.Session()}
	}
	for _, cwd := range valuesOf(text, `"cwd":`) {
		for _, session := range sessions {
			r.log.WorkedIn(session, agents.Place{Cwd: cwd}, 0)
		}
	}
}

// valuesOf returns the first few whole strings that follow a key.
func valuesOf(text []byte, key string) []string {
	const most = 16
	var values []string
	for range most {
		_, rest, found := bytes.Cut(text, []byte(key))
		if !found {
			break
		}
		if value := jsonscan.New(rest).Value().Text(); value != "" {
			values = append(values, value)
		}
		text = rest
	}
	return values
}
