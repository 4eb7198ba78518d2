package scopescreen

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/review"
)

// figures lays out the columns at the right of a line. A narrow terminal loses the least needed.
func figures(width int, last, rows, sent, leaving string) string {
	switch {
	case width >= 100:
		return fmt.Sprintf("  %-10s %9s %9s %9s", last, rows, sent, leaving)
	case width >= 70:
		return fmt.Sprintf("  %-10s %9s %9s", last, sent, leaving)
	case width >= 52:
		return fmt.Sprintf(" %9s %9s", sent, leaving)
	}
	return fmt.Sprintf(" %9s", leaving)
}

// spread puts two escaped texts at the ends of a line, and cuts the first if it must.
func spread(left, right string, width int) string {
	room := max(width-cli.Width(right), 1)
	left = cli.Cut(left, room)
	return left + strings.Repeat(" ", max(room-cli.Width(left), 0)) + right
}

// headingOf returns the line that goes above the clients, or the projects.
func headingOf(kind review.Kind, width int) string {
	title := "PROJECTS"
	if kind == review.OfClient {
		title = "CLIENTS"
	}
	return spread(title, figures(width, "LAST", "ROWS", "SENT", "TO LEAVE"), width)
}

// lineOf lays out an item.
func lineOf(item *review.Item, status review.Status, width int) string {
	const shortestName = 12
	start := boxOf(status) + " "
	if item.Kind == review.OfSession {
		start = "    " + start
	}
	end := figures(width, cli.Date(item.Last), humanize.Comma(status.Cached), humanize.Comma(status.Sent),
		humanize.Comma(status.Pending))
	room := width - len(start) - len(end)
	tag := tagOf(item, status)
	if tag != "" && room-len(tag) > shortestName {
		end = " " + tag + end
		room -= len(tag) + 1
	}
	name := cli.Escape(nameOf(item))
	if item.Kind == review.OfProject {
		name = show.CutStart(name, max(room, 1))
	}
	return spread(start+name, end, width)
}

// listLine is an item, or the heading above it.
type listLine struct {
	item      *review.Item
	isHeading bool
}

func linesOf(items []*review.Item) (lines []listLine) {
	for i, item := range items {
		if i == 0 || item.Kind == review.OfProject && items[i-1].Kind == review.OfClient {
			lines = append(lines, listLine{item, true})
		}
		lines = append(lines, listLine{item, false})
	}
	return lines
}
