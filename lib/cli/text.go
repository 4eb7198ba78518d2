package cli

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"hypkit/lib/base/shell"

	"github.com/dustin/go-humanize"
)

const screenWidth = 80

// Text builds output for people. Whatever is passed as an argument has its control characters escaped.
type Text struct{ bytes.Buffer }

// Escape makes text from rows, paths and servers safe to show on a terminal.
func Escape(text string) string {
	if !strings.ContainsFunc(text, shell.IsUnsafe) && utf8.ValidString(text) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if shell.IsUnsafe(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			safe.WriteString(quoted[1 : len(quoted)-1])
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func sprintf(format string, args []any) string {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case int, int64, uint64, float64, bool:
			safe[i] = arg
		default:
			safe[i] = Escape(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, safe...)
}

// Line adds a line.
func (t *Text) Line(format string, args ...any) {
	t.WriteString(sprintf(format, args) + "\n")
}

// Wrap adds a paragraph, broken to fit the screen. A `quoted command` stays on one line.
func (t *Text) Wrap(indent, paragraph string) {
	line := indent
	quoted := false
	words := strings.FieldsFunc(Escape(paragraph), func(r rune) bool {
		quoted = quoted != (r == '`')
		return r == ' ' && !quoted
	})
	for i, word := range words {
		switch {
		case i == 0:
			line += word
		case utf8.RuneCountInString(line+word) >= screenWidth:
			t.WriteString(line + "\n")
			line = indent + word
		default:
			line += " " + word
		}
	}
	t.WriteString(line + "\n")
}

// Bytes prints as a size.
type Bytes int64

func (b Bytes) String() string { return humanize.Bytes(uint64(max(b, 0))) }

// Count returns "1 row" or "2,000 rows".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
