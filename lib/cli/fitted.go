package cli

import (
	"slices"
	"strings"
)

// FittedTable is a table that fits the screen. Its last column is text, and gets the room that is left.
type FittedTable struct {
	Rows  [][]any  // the first has the headings
	Spare []string // the headings of the columns to leave out, in turn, while that room is too little
	Cut   func(text string, columns int) string
	Notes map[int][]string // lines to put under a row, by its index
}

// Write adds the table.
func (t FittedTable) Write(w *Text, style Style) {
	const enoughRoom, leastRoom = 20, 8
	var leftOut []string
	starts := t.startsWithout(leftOut)
	for style.Width-Width(starts[0]) < enoughRoom && len(leftOut) < len(t.Spare) {
		leftOut = t.Spare[:len(leftOut)+1]
		starts = t.startsWithout(leftOut)
	}
	room := max(style.Width-Width(starts[0]), leastRoom)
	for i, row := range t.Rows {
		last, _ := row[len(row)-1].(string)
		line := starts[i] + t.Cut(Escape(last), room)
		if i == 0 {
			line = style.Bold(line)
		}
		w.WriteString(line + "\n")
		for _, note := range t.Notes[i] {
			w.WriteString("  " + style.Faint(Cut(Escape(note), max(style.Width-2, leastRoom))) + "\n")
		}
	}
}

// startsWithout lays out each row up to its last column. They are all of one width.
func (t FittedTable) startsWithout(leftOut []string) (starts []string) {
	const end = "|" // stands for the last column, so that the one before it is padded
	rows := make([][]any, len(t.Rows))
	for y, row := range t.Rows {
		for x, cell := range row[:len(row)-1] {
			if heading, _ := t.Rows[0][x].(string); !slices.Contains(leftOut, heading) {
				rows[y] = append(rows[y], cell)
			}
		}
		rows[y] = append(rows[y], end)
	}
	var table Text
	table.Table(rows)
	for line := range strings.Lines(table.String()) {
		starts = append(starts, strings.TrimSuffix(strings.TrimPrefix(line, "  "), end+"\n"))
	}
	return starts
}
