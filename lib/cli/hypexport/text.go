package hypexport

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/export"
)

func writePlan(w *cli.Text, plan *export.Report) {
	if len(plan.Destinations) == 0 {
		return
	}
	for _, part := range plan.Destinations {
		w.Line("Would send %s to %s", show.Amount(part.Totals), show.Target(part.Destination))
		show.Detail(w, part.Totals, part.Projects, part.WithheldBy)
		if part.SetAside > 0 {
			w.Line("  %s can't be encoded or masked, and would be set aside.", cli.Count(part.SetAside, "row"))
		}
		writeLeftOut(w, part)
	}
	w.Wrap("", "Clients kept local: "+cli.List(plan.LocalClients))
	w.Wrap("", "Directories kept local: "+cli.List(plan.LocalDirs))
	if len(plan.LocalSessions) > 0 {
		w.Wrap("", "Sessions kept local: "+cli.List(plan.LocalSessions))
	}
	if len(plan.NeverSent) > 0 {
		w.Wrap("", "Datasets never sent: "+cli.List(plan.NeverSent))
	}
	show.Review(w, plan.ReviewUntil)
}

func writeTick(w *cli.Text, report *export.Report) {
	for _, part := range report.Destinations {
		if part.IsZero() && part.Pending+part.Passed == 0 {
			if part.Error == "" {
				w.Line("Nothing new for %s.", part.Name)
			}
			continue
		}
		if part.Rows > 0 {
			w.Line("Sent %s to %s.", show.Amount(part.Totals), part.Name)
		} else {
			w.Line("Nothing was sent to %s.", part.Name)
		}
		show.Detail(w, part.Totals, nil, part.WithheldBy)
		writeLeftOut(w, part)
		if part.Pending > part.TooNew {
			w.Line("  %s still pending.", cli.Count(part.Pending-part.TooNew, "row"))
		}
	}
}

func writeLeftOut(w *cli.Text, part export.Part) {
	if part.TooNew > 0 {
		w.Line("  %s left for later, being younger than --min-age.", cli.Count(part.TooNew, "row"))
	}
	if part.Passed > 0 {
		w.Line("  %s skipped, since HypAware's exporter has sent or withheld them.", cli.Count(part.Passed, "row"))
	}
	if part.Unnumbered > 0 {
		w.Line("  %s with no sequence number can leave only by `hyp-replay`.", cli.Count(part.Unnumbered, "row"))
	}
}
