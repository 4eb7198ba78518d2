// Package show words what several commands print.
package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/journal"
	"hypkit/lib/cli"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Source names a client, or the rows that have none.
func Source(source string) string { return cmp.Or(source, "(no client)") }

// Time gives a moment in local time.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// List joins items, or says "none".
func List(items []string) string { return cmp.Or(strings.Join(items, ", "), "none") }

// Amount gives rows and their size.
func Amount(totals journal.Totals) string {
	return fmt.Sprintf("%s (%s)", cli.Count(totals.Rows, "row"), cli.Bytes(totals.Bytes))
}

// Detail breaks totals down by client, and says what was masked and withheld.
func Detail(w *cli.Text, totals journal.Totals, withheld seam.Reasons) {
	if len(totals.Clients) > 0 {
		rows := [][]any{{"CLIENT", "DATASET", "ROWS", "BYTES"}}
		for _, share := range totals.Clients {
			rows = append(rows, []any{Source(share.Source), share.Dataset, share.Rows, cli.Bytes(share.Bytes)})
		}
		w.Table(rows)
	}
	if len(totals.Masks) > 0 {
		w.Wrap("  ", "Secrets masked: "+Masks(totals.Masks)+".")
	}
	for _, reason := range withheld {
		w.Wrap("  ", fmt.Sprintf("%s withheld: %s.", cli.Count(reason.Rows, "row"), reason.Verdict))
	}
}

// Masks lists counts by rule.
func Masks(masks map[string]int64) string {
	var counts []string
	for _, rule := range slices.Sorted(maps.Keys(masks)) {
		counts = append(counts, fmt.Sprintf("%s %d", rule, masks[rule]))
	}
	return List(counts)
}

// Review says until when the review window is open, if it is.
func Review(w *cli.Text, until *time.Time) {
	if until != nil {
		w.Wrap("", "Nothing is sent until the review window ends at "+Time(*until)+", or you run `hyp-export --release`.")
	}
}

// Dirs lists marked directories.
func Dirs(w *cli.Text, dirs []seam.MarkedDir) {
	rows := [][]any{{"CLASS", "MARKED BY", "DIRECTORY"}}
	for _, dir := range dirs {
		rows = append(rows, []any{dir.State, dir.By, dir.Dir})
	}
	w.Table(rows)
}

// CAFileUsage describes the flag of that name.
const CAFileUsage = "also trust the CA certificates in `FILE`"

// Notify returns a function that prints notices about policy.
func Notify(env *cli.Env) func([]policy.Notice) {
	return func(notices []policy.Notice) {
		for _, notice := range notices {
			if notice.Urgent {
				env.Alert("%s", notice.Text)
			} else {
				env.Note("%s", notice.Text)
			}
		}
	}
}
