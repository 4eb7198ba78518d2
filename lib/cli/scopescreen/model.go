package scopescreen

import (
	"context"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/job/review"
)

// model is the full screen. Whatever reads the cache runs as a command, so that no key waits for it.
type model struct {
	*checklist
	ctx    context.Context
	style  cli.Style
	height int

	items  []*review.Item // those in view
	cursor int            // in items
	top    int            // the first line of the list that is on the screen
	reader *reader        // nil unless a session is being read
	notice string         // shown until the next key

	isTyping      bool               // a query
	stopSearch    context.CancelFunc // nil unless the text is being searched
	isCounting    bool
	isAboutToQuit bool // q was pressed once, with changes unsaved
	isSaved       bool
}

// counted is the result of a preview.
type counted struct {
	outcome *review.Outcome
	err     error
}

// searched is the result of a search of the sessions' text.
type searched struct {
	query   string
	matches map[*review.Session]bool
	err     error
}

func newModel(ctx context.Context, list *checklist, style cli.Style) *model {
	return &model{checklist: list, ctx: ctx, style: style, height: 24, items: list.visible()}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch message := message.(type) {
	case tea.KeyPressMsg:
		next = m.press(message)
	case tea.PasteMsg:
		if m.isTyping {
			m.setQuery(m.query + strings.Join(strings.Fields(message.Content), " "))
		}
	case tea.WindowSizeMsg:
		next = m.resize(message.Width, message.Height)
	case counted:
		next = m.takeCount(message)
	case searched:
		m.takeMatches(message)
	case page:
		m.takePage(message)
	}
	m.scrollToCursor()
	return m, next
}

func (m *model) resize(width, height int) tea.Cmd {
	if width == 0 || height == 0 { // a terminal that doesn't know its size
		return nil
	}
	m.style.Width = width
	m.height = height
	return m.layOutPage()
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	wasAboutToQuit := m.isAboutToQuit
	m.isAboutToQuit = false
	m.notice = ""
	switch {
	case name == "ctrl+c" || name == "ctrl+d":
		return tea.Quit
	case m.isTyping:
		return m.pressInQuery(key)
	case m.reader != nil:
		return m.pressInReader(name)
	case name == "q" && len(m.choices) > 0 && !wasAboutToQuit:
		m.isAboutToQuit = true
		m.notice = "Your changes are not saved. Press s to save them, or q again to drop them."
		return nil
	}
	return m.pressInList(name)
}

func (m *model) pressInList(key string) tea.Cmd {
	switch key {
	case "s":
		m.isSaved = true
		return tea.Quit
	case "q":
		return tea.Quit
	case "/":
		m.isTyping = true
		m.setQuery("")
	case "esc":
		m.setQuery("")
	case "a":
		m.openAll()
	}
	if len(m.items) == 0 {
		return nil
	}
	item := m.items[m.cursor]
	switch key {
	case "space", "x":
		return m.toggleAndCount(item)
	case "enter", "right", "l":
		return m.open(item, key == "enter")
	case "left", "h":
		m.close(item)
	}
	m.cursor = move(key, m.cursor, len(m.items)-1, m.listHeight())
	return nil
}

// move returns where a key takes a position that runs from 0 to last.
func move(key string, position, last, page int) int {
	switch key {
	case "up", "k":
		position--
	case "down", "j":
		position++
	case "pgup", "ctrl+b":
		position -= page
	case "pgdown", "ctrl+f":
		position += page
	case "home", "g":
		position = 0
	case "end", "G":
		position = last
	}
	return max(min(position, last), 0)
}

func (m *model) open(item *review.Item, mayClose bool) tea.Cmd {
	switch item.Kind {
	case review.OfSession:
		m.reader = &reader{item: item}
		return m.layOutPage()
	case review.OfProject:
		m.isOpen[item] = !mayClose || !m.isOpen[item]
		m.refresh()
	}
	return nil
}

func (m *model) close(item *review.Item) {
	if item.Parent != nil {
		item = item.Parent
	}
	m.cursor = slices.Index(m.items, item)
	delete(m.isOpen, item)
	m.refresh()
}

// openAll opens every project, or closes them all if they are open.
func (m *model) openAll() {
	isClosed := func(project *review.Item) bool { return !m.isOpen[project] }
	open := slices.ContainsFunc(m.scope.Projects, isClosed)
	for _, project := range m.scope.Projects {
		m.isOpen[project] = open
	}
	m.refresh()
}

// refresh works out what is in view. The cursor keeps to its item, or else that item's project.
func (m *model) refresh() {
	before := m.items
	m.items = m.visible()
	if len(before) == 0 {
		return
	}
	item := before[m.cursor]
	m.cursor = slices.Index(m.items, item)
	if m.cursor < 0 {
		m.cursor = max(slices.Index(m.items, item.Parent), 0)
	}
}

func (m *model) toggleAndCount(item *review.Item) tea.Cmd {
	if !m.toggle(item) {
		m.notice = "That can't be changed here. " + lockInWords(item, m.status(item))
	}
	return m.count()
}

// count previews the choices, unless a preview is running. takeCount then starts the next.
func (m *model) count() tea.Cmd {
	if m.isCounting || m.isCounted() {
		return nil
	}
	m.isCounting = true
	choices := maps.Clone(m.choices)
	return func() tea.Msg {
		outcome, err := m.scope.Preview(m.ctx, choices)
		return counted{outcome, err}
	}
}

func (m *model) takeCount(result counted) tea.Cmd {
	m.isCounting = false
	if result.err != nil {
		m.notice = "The rows can't be counted: " + fault.Headline(result.err)
		return nil
	}
	m.outcome = result.outcome
	return m.count()
}
