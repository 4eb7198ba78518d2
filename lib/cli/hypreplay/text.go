package hypreplay

import (
	"time"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/replay"
)

const nothingFound = "No rows to replay. Only ai_gateway_messages can be replayed; no other dataset was searched."

func writePreview(w *cli.Text, report *replay.Report) {
	for _, destination := range report.Destinations {
		if destination.CanReplay && report.Rows > 0 {
			w.Line("Would replay %s to %s", show.Amount(report.Totals), show.Target(destination.Destination))
		}
	}
	if report.Rows == 0 {
		w.Wrap("", nothingFound)
	} else if report.First != nil {
		w.Line("  Dated %s to %s.", report.First.Format(time.DateOnly), report.Last.Format(time.DateOnly))
	}
	show.Detail(w, report.Totals, report.Projects, report.WithheldBy)
	writeCount := func(rows int64, text string) {
		if rows > 0 {
			w.Wrap("  ", cli.Count(rows, "row")+" "+text)
		}
	}
	writeCount(report.ReplayedBefore, "of these went in an earlier replay. The server drops those that it still has.")
	writeCount(report.AlreadySent, "landed in an earlier attempt, and won't be sent again.")
	writeCount(report.SetAside, "can't be encoded or masked, and won't be sent.")
	writeCount(report.Unattributed, "with no client can't be replayed.")
	if len(report.Skipped) > 0 {
		w.Wrap("", "Skipped as local-only: "+cli.List(report.Skipped)+".")
	}
	show.Review(w, report.ReviewUntil)
}
