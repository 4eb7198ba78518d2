package scopescreen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/review"
)

// From the top, the screen has a title, the list or a session, a rule, the details, the total and the keys.
const linesAround = 4

// detailHeight is the room for what is said of the item at the cursor.
func (m *model) detailHeight() int {
	switch {
	case m.height < 12:
		return 1
	case m.style.Width < 70 && m.height >= 20:
		return 4
	}
	return 3
}

func (m *model) listHeight() int { return max(m.height-linesAround-m.detailHeight(), 1) }

func (m *model) scrollToCursor() {
	if len(m.items) == 0 {
		m.top = 0
		return
	}
	lines := linesOf(m.items)
	at := slices.Index(lines, listLine{item: m.items[m.cursor]})
	m.top = min(m.top, at-1, max(len(lines)-m.listHeight(), 0)) // the line above may be a heading
	m.top = max(m.top, at-m.listHeight()+1)
}

func (m *model) View() tea.View {
	title, body, keys := m.listTitle(), m.listBody(), m.listKeys()
	if m.reader != nil {
		title, body, keys = m.readerTitle(), m.readerBody(), m.readerKeys()
	}
	width := m.style.Width
	lines := slices.Concat(
		[]string{m.style.Bold(cli.Cut(title, width))},
		exactly(body, m.listHeight()),
		[]string{m.style.Faint(strings.Repeat("─", width))},
		exactly(m.details(), m.detailHeight()),
		[]string{m.style.Bold(cli.Cut(m.total(width), width)), m.style.Faint(fitKeys(keys, width))},
	)
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// exactly cuts or pads lines to a height.
func exactly(lines []string, height int) []string {
	fitted := make([]string, height)
	copy(fitted, lines)
	return fitted
}

// fitKeys drops hints from the end until the rest fit.
func fitKeys(hints []string, width int) string {
	for len(hints) > 1 && cli.Width(strings.Join(hints, "  ")) > width {
		hints = hints[:len(hints)-1]
	}
	return cli.Cut(strings.Join(hints, "  "), width)
}

func (m *model) listTitle() string {
	query := cli.Escape(m.query)
	switch {
	case m.isTyping:
		return "Search: " + show.CutStart(query+"_", max(m.style.Width-len("Search: "), 1))
	case m.stopSearch != nil:
		return "Searching all the text for " + query + "…"
	case m.query != "":
		return "Found with " + query + ":"
	case m.style.Width < 70:
		return "[x] syncs  [ ] stays local"
	}
	return "[x] syncs   [ ] stays local   [-] some stays   ( ) can't be changed here"
}

func (m *model) listBody() (body []string) {
	switch {
	case len(m.items) > 0:
	case m.isTyping:
		return cli.Lines("No name or title has that. Enter searches all the text.", m.style.Width)
	case m.stopSearch != nil:
		return nil
	case m.query != "":
		return []string{"Nothing."}
	default:
		return cli.Lines("No client is set up here, and nothing is recorded yet.", m.style.Width)
	}
	width := max(m.style.Width-2, 1)
	lines := linesOf(m.items)[m.top:]
	for _, line := range lines[:min(len(lines), m.listHeight())] {
		text := cli.Cut(lineOf(line.item, m.status(line.item), width), width)
		switch {
		case line.isHeading:
			body = append(body, "  "+m.style.Faint(cli.Cut(headingOf(line.item.Kind, width), width)))
		case line.item == m.items[m.cursor]:
			body = append(body, m.style.Reverse("> "+text))
		default:
			body = append(body, "  "+text)
		}
	}
	return body
}

func (m *model) listKeys() []string {
	switch {
	case m.isTyping:
		return []string{"enter search all the text", "esc back"}
	case m.query != "":
		return []string{"space check", "s save", "esc all", "enter read", "/ search", "q quit"}
	}
	return []string{"space check", "s save", "q quit", "/ search", "enter open or read", "a open all"}
}

func (m *model) readerTitle() string {
	r := m.reader
	place := fmt.Sprintf(" %d/%d", min(r.top+m.listHeight(), len(r.lines)), len(r.lines))
	return spread(boxOf(m.status(r.item))+" "+cli.Escape(nameOf(r.item)), place, m.style.Width)
}

func (m *model) readerBody() []string {
	if m.reader.parts == nil {
		return []string{"Reading…"}
	}
	return m.reader.lines[m.reader.top:]
}

func (m *model) readerKeys() []string {
	keys := []string{"esc back", "space check", "↑↓ scroll", "f fold or unfold"}
	if m.query != "" {
		keys = append(keys, "n next match")
	}
	return keys
}

// details gives the notice, or else the counts of the item at the cursor and what holds it.
func (m *model) details() []string {
	if m.notice != "" || len(m.items) == 0 {
		return cli.Lines(cli.Escape(m.notice), m.style.Width)
	}
	item := m.items[m.cursor]
	if m.reader != nil {
		item = m.reader.item
	}
	status := m.status(item)
	summary := cli.Lines(cli.Escape(summarise(item, status)), m.style.Width)
	more := explain(item, status)
	if item.Kind == review.OfSession { // its line may have cut the title, and its project may be off the screen
		more = cmp.Or(more, "In "+nameOf(item.Parent)+": "+nameOf(item))
	}
	lines := cli.Lines(cli.Escape(more), m.style.Width)
	if len(summary)+len(lines) > m.detailHeight() {
		return lines
	}
	return append(summary, lines...)
}
