package transcript

import (
	"bytes"

	"hypkit/lib/format/jsonscan"
	"hypkit/lib/job/transcript/reader"
)

// salvage takes what it can from a damaged line, and reports whether any record in it was understood.
// Writers that race or crash leave two records on a line, half of one and then a whole one, or NULs.
func (f *fileReader) salvage(text []byte, tooLong bool) (understood bool) {
	if tooLong {
		f.sawFragment(text)
		return false
	}
	for piece := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == 0 }) {
		found := f.salvageRecords(piece)
		understood = understood || found
	}
	return understood
}

// salvageRecords applies each whole record in the text, in order.
func (f *fileReader) salvageRecords(text []byte) (understood bool) {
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
		kind := f.reader.Parse(record)
		if kind == reader.Known || kind == reader.NewResponse {
			f.sawFragment(text[taken:at])
			f.reader.Apply()
			understood = true
			taken = at + len(record)
		}
		at += len(record)
	}
	f.sawFragment(text[taken:])
	return understood
}

// sawFragment notes the directories that an unreadable record still names. It gives no row, but the
// agent was there.
func (f *fileReader) sawFragment(text []byte) {
	sessions := valuesOf(text, `"sessionId":`)
	if len(sessions) == 0 && f.reader.Session() != "" {
		sessions = []string{f.reader.Session()}
	}
	for _, cwd := range valuesOf(text, `"cwd":`) {
		for _, session := range sessions {
			if dir := reader.Directory(cwd); dir != "" {
				f.Saw(session, reader.Place{Cwd: dir}, 0)
			}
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
