package hypstatus

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/journal"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name:     "log",
		Summary:  "list what left the machine, and each policy change",
		Examples: []cli.Example{{Does: "See the latest entries", Line: "hyp-status log | tail"}},
		Run:      runLog,
	}
}

func runLog(_ context.Context, env *cli.Env, _ []string) error {
	state, err := env.StateToShow()
	if err != nil {
		return err
	}
	entries, unreadable, err := journal.Read(state)
	if err != nil {
		return err
	}
	if unreadable > 0 {
		env.Note("Skipped %s of the log that can't be read.", cli.Count(unreadable, "line"))
	} else if len(entries) == 0 {
		env.Note("The log is empty.")
	}
	return env.Result(map[string]any{"entries": entries}, func(w *cli.Text) {
		for _, entry := range entries {
			writeEntry(w, entry)
		}
	})
}

func writeEntry(w *cli.Text, entry journal.Entry) {
	when := entry.Time.Local().Format(time.DateTime)
	if entry.Totals == nil {
		w.Line("%s  %s  %s", when, entry.Kind, entry.Change)
		return
	}
	w.Line("%s  %s  %s to %s, %s withheld",
		when, entry.Kind, show.Amount(*entry.Totals), entry.Destination, humanize.Comma(entry.Withheld))
	const indent = "                             "
	var shares []string
	for _, share := range entry.Clients {
		shares = append(shares, fmt.Sprintf("%s/%s %d", show.Source(share.Source), share.Dataset, share.Rows))
	}
	if len(shares) > 0 {
		w.Wrap(indent, cli.List(shares))
	}
	if len(entry.Masks) > 0 {
		w.Wrap(indent, "masked: "+cli.Masks(entry.Masks))
	}
	if entry.SetAside > 0 {
		w.Line(indent+"set aside: %d", entry.SetAside)
	}
}
