package hypreplay

import (
	"cmp"
	"time"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/replay"
)

const nothingFound = "No rows to replay. Only ai_gateway_messages can be replayed; no other dataset was searched."

func writePreview(w *cli.Text, report *replay.Report) {
	if report.Rows > 0 {
		writeNeverSent(w, report)
	}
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

// writeNeverSent comes first, since those rows are what the owner is really asked about.
func writeNeverSent(w *cli.Text, report *replay.Report) {
	const most = 20
	sessions := report.NeverSentSessions
	if len(sessions) == 0 {
		w.Line("Every one of these rows has been sent before.")
		return
	}
	w.Line("Never sent before: %s, in %s.", cli.Count(report.NeverSent, "row"), cli.Count(len(sessions), "session"))
	rows := [][]any{{"ROWS", "SESSION", "DIRECTORY"}}
	for _, session := range sessions[:min(len(sessions), most)] {
		rows = append(rows, []any{session.Rows, cmp.Or(session.ID, "-"), show.Project(session.Dir)})
	}
	w.Table(rows)
	if len(sessions) > most {
		w.Line("  --json lists all %d.", len(sessions))
	}
	w.Line("  `hyp-status show SESSION` reads one.")
}
