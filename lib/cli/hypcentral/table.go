package hypcentral

import (
	"fmt"
	"strings"
	"time"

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

// ago gives a time as its age, in the largest unit of which there are at least two.
func ago(t store.Time) string {
	if t == "" {
		return "-"
	}
	minutes := max(int(time.Since(t.Instant()).Minutes()), 0)
	switch {
	case minutes >= 2*24*60:
		return fmt.Sprintf("%dd ago", minutes/(24*60))
	case minutes >= 2*60:
		return fmt.Sprintf("%dh ago", minutes/60)
	}
	return fmt.Sprintf("%dm ago", minutes)
}

// cell fits text that a machine chose to a table's column.
func cell(text string, width int) string {
	if text == "" {
		return "-"
	}
	return cli.Cut(cli.Escape(text), width)
}
