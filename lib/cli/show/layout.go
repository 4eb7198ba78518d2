package show

import (
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"hypkit/lib/cli"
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
	if !isFile || !cli.IsTerminal(file) {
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

// Project names a project's directory, with ~ for the home.
func Project(dir string) string {
	home := strings.TrimRight(os.Getenv("HOME"), "/")
	switch {
	case dir == "":
		return "(no directory)"
	case home != "" && (dir == home || strings.HasPrefix(dir, home+"/")):
		return "~" + dir[len(home):]
	}
	return dir
}

// CutStart is cli.Cut for a path, whose end says the most.
func CutStart(text string, columns int) string {
	if cli.Cut(text, columns) == text {
		return text
	}
	start := len(text)
	for used := 1; start > 0; {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		used += max(cli.Width(string(r)), 1)
		if used > columns {
			break
		}
		start -= size
	}
	return "…" + text[start:]
}

// Lines escapes text, and breaks it into lines of at most the given columns, between words where it can.
func Lines(text string, columns int) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		rest := cli.Escape(strings.ReplaceAll(line, "\t", "    "))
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
		used += cli.Width(string(r))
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
