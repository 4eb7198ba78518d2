package scopescreen

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charlievieth/strcase"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli/conversation"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/job/review"
)

// reader is a session that is being read.
type reader struct {
	item    *review.Item
	parts   []dialogue.Part // nil until they have been read
	lines   []string
	top     int
	isFull  bool // nothing is folded
	request int  // counts the pages asked for, so that a late one is dropped
}

// page is a session, laid out.
type page struct {
	reader  *reader
	request int
	parts   []dialogue.Part
	lines   []string
	err     error
}

// layOutPage reads the open session, if there is one, and lays it out for the screen as it now is.
func (m *model) layOutPage() tea.Cmd {
	r := m.reader
	if r == nil {
		return nil
	}
	r.request++
	result := page{reader: r, request: r.request, parts: r.parts}
	style, isFull := m.style, r.isFull
	return func() tea.Msg {
		if result.parts == nil {
			result.parts, result.err = r.item.Session.Read(m.ctx)
		}
		result.lines, _ = conversation.Lines(result.parts, style, isFull)
		return result
	}
}

func (m *model) takePage(result page) {
	r := m.reader
	if r != result.reader || r.request != result.request {
		return
	}
	if result.err != nil {
		m.notice = "Not all of it could be read: " + fault.Headline(result.err)
	}
	if r.parts == nil && m.query != "" { // it opens a little above the first match
		r.top = max(slices.IndexFunc(result.lines, m.hasQuery)-m.listHeight()/2, 0)
	}
	r.parts = result.parts
	r.lines = result.lines
	r.top = min(r.top, m.lastTop())
}

func (m *model) lastTop() int { return max(len(m.reader.lines)-m.listHeight(), 0) }

func (m *model) pressInReader(key string) tea.Cmd {
	r := m.reader
	switch key {
	case "esc", "q", "left", "h":
		m.reader = nil
		return nil
	case "/", "s":
		m.reader = nil
		return m.pressInList(key)
	case "space", "x":
		return m.toggleAndCount(r.item)
	case "f":
		r.isFull = !r.isFull
		return m.layOutPage()
	case "n":
		m.goToNextMatch()
	}
	r.top = move(key, r.top, max(m.lastTop(), r.top), m.listHeight())
	return nil
}

func (m *model) hasQuery(line string) bool { return strcase.Contains(line, m.query) }

// goToNextMatch brings the next line that has the query to the top.
func (m *model) goToNextMatch() {
	r := m.reader
	if m.query == "" || len(r.lines) == 0 {
		return
	}
	next := slices.IndexFunc(r.lines[r.top+1:], m.hasQuery)
	if next < 0 {
		m.notice = "No later line has it. It may be above, masked, split over two lines, or in a folded part."
		return
	}
	r.top += 1 + next
}
