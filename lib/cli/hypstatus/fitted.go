package hypstatus

import (
	"slices"
	"strings"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
)

// fittedTable is a table that fits the screen. Its last column is text, and gets the room that is left.
type fittedTable struct {
	rows  [][]any  // the first has the headings
	spare []string // the headings of the columns to leave out, in turn, while that room is too little
	cut   func(text string, columns int) string
}

func (t fittedTable) write(w *cli.Text, style show.Style) {
	const enoughRoom, leastRoom = 20, 8
	var leftOut []string
	starts := t.startsWithout(leftOut)
	for style.Width-cli.Width(starts[0]) < enoughRoom && len(leftOut) < len(t.spare) {
		leftOut = t.spare[:len(leftOut)+1]
		starts = t.startsWithout(leftOut)
	}
	room := max(style.Width-cli.Width(starts[0]), leastRoom)
	for i, row := range t.rows {
		last, _ := row[len(row)-1].(string)
		line := starts[i] + t.cut(cli.Escape(last), room)
		if i == 0 {
			line = style.Bold(line)
		}
		w.WriteString(line + "\n")
	}
}

// startsWithout lays out each row up to its last column. They are all of one width.
func (t fittedTable) startsWithout(leftOut []string) (starts []string) {
	const end = "|" // stands for the last column, so that the one before it is padded
	rows := make([][]any, len(t.rows))
	for y, row := range t.rows {
		for x, cell := range row[:len(row)-1] {
			if heading, _ := t.rows[0][x].(string); !slices.Contains(leftOut, heading) {
				rows[y] = append(rows[y], cell)
			}
		}
		rows[y] = append(rows[y], end)
	}
	var table cli.Text
	table.Table(rows)
	for line := range strings.Lines(table.String()) {
		starts = append(starts, strings.TrimSuffix(strings.TrimPrefix(line, "  "), end+"\n"))
	}
	return starts
}
