package scopescreen

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"hypkit/lib/base/fault"
)

// pressInQuery narrows the list by names and titles at each key. Enter adds a search of all the text.
func (m *model) pressInQuery(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "enter", "down", "up":
		m.isTyping = false
		return m.searchText()
	case "esc":
		m.isTyping = false
		m.setQuery("")
	case "ctrl+u":
		m.setQuery("")
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(m.query)
		m.setQuery(m.query[:len(m.query)-size])
	default:
		m.setQuery(strings.TrimLeft(m.query+key.Text, " "))
	}
	return nil
}

func (m *model) setQuery(query string) {
	m.endSearch()
	m.search(query)
	m.refresh()
	if query != "" {
		m.goToFirstFit()
	}
}

// goToFirstFit passes over a project that is in view only for its sessions' sake.
func (m *model) goToFirstFit() {
	m.cursor = max(slices.IndexFunc(m.items, m.fits), 0)
	m.top = 0
}

func (m *model) endSearch() {
	if m.stopSearch != nil {
		m.stopSearch()
		m.stopSearch = nil
	}
}

func (m *model) searchText() tea.Cmd {
	query := m.query
	if query == "" {
		return nil
	}
	ctx, stop := context.WithCancel(m.ctx)
	m.stopSearch = stop
	return func() tea.Msg {
		matches, err := m.scope.Match(ctx, query)
		if ctx.Err() != nil {
			return nil
		}
		return searched{query, matches, err}
	}
}

// takeMatches leaves the cursor on its item, since the owner may be about to press a key for that one.
func (m *model) takeMatches(result searched) {
	if result.query != m.query {
		return
	}
	m.endSearch()
	if result.err != nil {
		m.notice = "Not all could be searched: " + fault.Headline(result.err)
	}
	wasEmpty := len(m.items) == 0
	m.inText = result.matches
	m.refresh()
	if wasEmpty {
		m.goToFirstFit()
	}
}
