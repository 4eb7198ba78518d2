package cli

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/width"
)

// A cell is cut to these widths, so that one long name can't pad every line. The last pads nothing.
const (
	widestCell     = 40
	widestLastCell = 200
)

// Table adds aligned columns. A column of integers is aligned to the right.
func (t *Text) Table(rows [][]any) {
	var widths []int
	var isNumeric []bool
	cells := make([][]string, len(rows))
	for y, row := range rows {
		for x, value := range row {
			if x == len(widths) {
				widths = append(widths, 0)
				isNumeric = append(isNumeric, false)
			}
			cell, isNumber := cellOf(value)
			if x < len(row)-1 {
				cell = Cut(cell, widestCell)
			}
			cell = Cut(cell, widestLastCell)
			cells[y] = append(cells[y], cell)
			widths[x] = max(widths[x], Width(cell))
			isNumeric[x] = isNumeric[x] || isNumber
		}
	}
	for _, row := range cells {
		var line strings.Builder
		for x, cell := range row {
			padding := strings.Repeat(" ", widths[x]-Width(cell))
			if isNumeric[x] {
				line.WriteString("  " + padding + cell)
			} else {
				line.WriteString("  " + cell + padding)
			}
		}
		t.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// Figure is a number that is already spelt out. A table aligns it as one.
type Figure string

func cellOf(value any) (text string, isNumber bool) {
	switch number := value.(type) {
	case int:
		return humanize.Comma(int64(number)), true
	case int64:
		return humanize.Comma(number), true
	case Figure:
		return string(number), true
	case Bytes:
		return number.String(), true
	}
	return Escape(fmt.Sprint(value)), false
}

// Width returns the columns that escaped text takes on a terminal.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if r <= unicode.MaxASCII {
		return 1
	}
	return widthBeyondASCII(r)
}

func widthBeyondASCII(r rune) int {
	if unicode.Is(unicode.Mn, r) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Cut shortens escaped text to at most the given columns, and ends it with … if it does.
func Cut(text string, columns int) string {
	const mostBytesAColumn = 16 // combining marks take no room, and could go on for ever
	if len(text) <= columns*mostBytesAColumn && Width(text) <= columns {
		return text
	}
	used := 0
	for i, r := range text {
		used += runeWidth(r)
		if used >= columns || i >= columns*mostBytesAColumn {
			return text[:i] + "…"
		}
	}
	return text
}
