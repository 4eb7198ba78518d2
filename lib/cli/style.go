package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"hypkit/lib/base/sorted"

	"golang.org/x/term"
)

// Style is how text is laid out for one stream.
type Style struct {
	Width  int
	Colour bool
}

// StyleOf returns a terminal's own width, and for anything else 80 columns and no colour.
func StyleOf(stream any) Style {
	style := Style{Width: 80}
	file, isFile := stream.(*os.File)
	if !isFile || !IsTerminal(file) {
		return style
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		style.Width = width
	}
	style.Colour = !IsDumbTerminal() && os.Getenv("NO_COLOR") == ""
	return style
}

// IsDumbTerminal reports whether the terminal can only print lines.
func IsDumbTerminal() bool { return os.Getenv("TERM") == "dumb" || os.Getenv("TERM") == "" }

// Bold emphasises escaped text.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint plays escaped text down.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Reverse highlights escaped text.
func (s Style) Reverse(text string) string { return s.paint("7", text) }

func (s Style) paint(code, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[m"
}

// Date gives a local date, or a dash for none.
func Date(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.Local().Format(time.DateOnly)
}

// Time gives a moment in local time.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// List joins items, or says "none". A long item is cut, and a long list ends in a count.
func List(items []string) string {
	const most, widest = 30, 200
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, Cut(item, widest))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return cmp.Or(strings.Join(shown, ", "), "none")
}

// Masks lists counts by rule.
func Masks(masks map[string]int64) string {
	var counts []string
	for _, rule := range sorted.Keys(masks) {
		counts = append(counts, fmt.Sprintf("%s %d", rule, masks[rule]))
	}
	return List(counts)
}

// Lines escapes text, and breaks it into lines of at most the given columns, between words where it can.
func Lines(text string, columns int) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		rest := Escape(strings.ReplaceAll(line, "\t", "    "))
		for {
			end := lineEnd(rest, columns)
			lines = append(lines, strings.TrimRight(rest[:end], " "))
			rest = strings.TrimLeft(rest[end:], " ")
			if rest == "" {
				break
			}
		}
	}
	return lines
}

// lineEnd returns how many bytes of the text go on its first line. At least one character does.
func lineEnd(text string, columns int) int {
	var used, lastSpace int
	for i, r := range text {
		if r == ' ' && used > columns/2 {
			lastSpace = i
		}
		used += runeWidth(r)
		switch {
		case used <= columns || i == 0:
		case lastSpace > 0:
			return lastSpace
		default:
			return i
		}
	}
	return len(text)
}
