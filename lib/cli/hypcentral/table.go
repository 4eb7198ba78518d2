package hypcentral

import (
	"strings"

	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

// minute shortens a time for a table.
func minute(t store.Time) string {
	if t == "" {
		return "-"
	}
	return strings.Replace(string(t[:len("2006-01-02T15:04")]), "T", " ", 1)
}

// cell fits text that a machine chose to a table's column.
func cell(text string, width int) string {
	if text == "" {
		return "-"
	}
	characters := []rune(cli.Escape(text))
	if len(characters) <= width {
		return string(characters)
	}
	return string(characters[:width-1]) + "…"
}
