package scopescreen

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/conversation"
	"hypkit/lib/job/review"
)

const numberedHelp = "Type numbers to check or uncheck, o NUMBER to open a project or read a session, " +
	"/TEXT to search, l to list, s to save, or q to quit without saving."

// numbered is the checklist for a terminal that can only print lines. An item keeps its number throughout.
type numbered struct {
	*checklist
	terminal cli.Terminal
	style    cli.Style
	all      []*review.Item // the first is number 1
	numbers  map[*review.Item]int
}

// runNumbered returns nil only if the owner saved.
func runNumbered(ctx context.Context, terminal cli.Terminal, list *checklist) error {
	n := newNumbered(terminal, list)
	n.say("[x] syncs, [ ] stays local, [-] some stays, and ( ) can't be changed here.")
	n.list(n.visible())
	n.say(numberedHelp)
	for {
		n.say(n.total(n.style.Width))
		answer, err := terminal.Ask(ctx, "Choice:")
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "s", "0":
			return nil
		case "q":
			return cli.ErrCancelled
		}
		if err := n.obey(ctx, answer); err != nil {
			return err
		}
	}
}

func newNumbered(terminal cli.Terminal, list *checklist) *numbered {
	n := &numbered{checklist: list, terminal: terminal, style: cli.StyleOf(terminal.File)}
	isLocked := func(client *review.Item) bool { return list.status(client).Lock != review.Unlocked }
	n.all = append(slices.DeleteFunc(slices.Clone(list.scope.Clients), isLocked), list.scope.Projects...)
	for _, project := range list.scope.Projects {
		n.all = append(n.all, project.Children...)
	}
	n.numbers = map[*review.Item]int{}
	for i, item := range n.all {
		n.numbers[item] = i + 1
	}
	return n
}

func (n *numbered) obey(ctx context.Context, answer string) error {
	if query, isSearch := strings.CutPrefix(answer, "/"); isSearch {
		n.find(ctx, strings.TrimSpace(query))
		return nil
	}
	numbers, isOpen := strings.CutPrefix(strings.ToLower(answer), "o")
	items := n.itemsOf(numbers)
	switch {
	case strings.EqualFold(answer, "l"):
		n.find(ctx, "")
	case len(items) == 0:
		n.say(numberedHelp)
	case isOpen:
		for _, item := range items {
			n.open(ctx, item)
		}
	default:
		return n.toggleAll(ctx, items)
	}
	return nil
}

// itemsOf returns nothing unless every word is the number of an item.
func (n *numbered) itemsOf(numbers string) (items []*review.Item) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(numbers, ",", " ")) {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(n.all) {
			return nil
		}
		items = append(items, n.all[number-1])
	}
	return items
}

// toggleAll shows the items afterwards, with each other project whose checkbox they changed.
func (n *numbered) toggleAll(ctx context.Context, items []*review.Item) error {
	before := n.outcome
	for _, item := range items {
		n.toggle(item)
	}
	outcome, err := n.scope.Preview(ctx, n.choices)
	if err != nil {
		return err
	}
	n.outcome = outcome
	for _, item := range items {
		n.print(item)
		n.say(explain(item, n.status(item)))
	}
	for _, project := range n.scope.Projects {
		if !slices.Contains(items, project) && before.Status(project).Box != outcome.Status(project).Box {
			n.print(project)
		}
	}
	return nil
}

func (n *numbered) open(ctx context.Context, item *review.Item) {
	if item.Kind != review.OfSession {
		n.list(append([]*review.Item{item}, item.Children...))
		return
	}
	parts, err := item.Session.Read(ctx)
	lines, _ := conversation.Lines(parts, n.style, false)
	n.write(append(lines, "")...)
	if err != nil {
		n.say("Not all of it could be read: " + fault.Headline(err))
	}
	n.print(item)
	n.say(summarise(item, n.status(item)))
}

func (n *numbered) find(ctx context.Context, query string) {
	n.search(query)
	if query != "" {
		var err error
		n.inText, err = n.scope.Match(ctx, query)
		if err != nil {
			n.say("Not all could be searched: " + fault.Headline(err))
		}
	}
	n.list(n.visible())
}

func (n *numbered) list(items []*review.Item) {
	if len(items) == 0 {
		n.say("There is nothing to list.")
	}
	for _, line := range linesOf(items) {
		if line.isHeading {
			n.write(n.withNumber("", func(width int) string { return headingOf(line.item.Kind, width) }))
		} else {
			n.print(line.item)
		}
	}
}

func (n *numbered) print(item *review.Item) {
	var number string
	if n.numbers[item] > 0 {
		number = strconv.Itoa(n.numbers[item])
	}
	n.write(n.withNumber(number, func(width int) string { return lineOf(item, n.status(item), width) }))
}

// withNumber leaves the last column free, since some terminals start a new line after it.
func (n *numbered) withNumber(number string, rest func(width int) string) string {
	digits := len(strconv.Itoa(len(n.all)))
	return fmt.Sprintf("%*s %s", digits, number, rest(n.style.Width-digits-2))
}

func (n *numbered) say(text string) { n.write(cli.Lines(cli.Escape(text), n.style.Width-1)...) }

func (n *numbered) write(lines ...string) {
	n.terminal.Show(func(w *cli.Text) {
		for _, line := range lines {
			w.WriteString(line + "\n")
		}
	})
}
