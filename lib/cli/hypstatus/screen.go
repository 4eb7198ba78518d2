package hypstatus

import (
	"fmt"
	"time"

	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/enrol"
)

func writeStatus(w *cli.Text, r *status.Report) {
	writeEnrolment(w, r.Enrolment)
	show.Review(w, r.ReviewUntil)
	writeClients(w, r)
	if len(r.Directories) > 0 {
		w.Line("")
		show.Dirs(w, r.Directories)
	}
	for _, d := range r.Destinations {
		writeDestination(w, d)
	}
	var notes []string
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(r.SyncRepos != nil, "Only these repositories sync: %s.", show.List(r.SyncRepos))
	note(r.SpoolBytes > 0, "%s wait in HypAware's spool. `hyp cache refresh` moves them into the cache.", cli.Bytes(r.SpoolBytes))
	note(r.Unnumbered > 0, "%s with no sequence number can leave only by `hyp-replay`.", cli.Count(r.Unnumbered, "row"))
	note(len(r.NeverSent) > 0, "Derived or unknown datasets are never sent: %s.", show.List(r.NeverSent))
	for _, problem := range r.Problems {
		note(true, "PROBLEM: %s", problem)
	}
	note(len(r.Damage) > 0, "The counts above leave out what can't be read, and follow the last good policy.")
	for i, text := range notes {
		if i == 0 {
			w.Line("")
		}
		w.Wrap("", text)
	}
}

func writeEnrolment(w *cli.Text, e status.Enrolment) {
	org := e.URL
	if e.Claim != "" {
		org = e.Claim + " at " + e.URL
	}
	switch {
	case !e.Enrolled:
		w.Line("Not enrolled, so no org sees anything. `hyp-policy join URL` joins one.")
	case e.URL == "":
		w.Line("Enrolled by HypAware, whose config names no server.")
	case e.By == enrol.ByHypAware:
		w.Wrap("", "Enrolled by HypAware with "+org+".")
	default:
		w.Wrap("", "Enrolled with "+org+".")
	}
	switch {
	case e.Exporter == status.Daemon:
		w.Wrap("", enrol.DaemonNote)
	case e.Enrolled && !e.ConfigReceived:
		w.Line("hyp-export is the exporter. It sends nothing until the org's config arrives.")
	case e.Enrolled:
		w.Line("hyp-export is the exporter.")
	}
}

func writeClients(w *cli.Text, r *status.Report) {
	rows, inert := [][]any{{"CLIENT", "STATE", "CACHED", "SENT", "PENDING", "WITHHELD"}}, []string{}
	for _, c := range r.Clients {
		if rows = append(rows, []any{c.Source, c.State, c.Cached, c.Sent, c.Pending, c.Withheld}); c.Inert {
			inert = append(inert, c.Source)
		}
	}
	if c := r.Unattributed; c.Cached > 0 {
		rows = append(rows, []any{show.Source(""), "", c.Cached, c.Sent, c.Pending, c.Withheld})
	}
	if w.Line(""); len(rows) == 1 {
		w.Line("No client is configured, and the cache is empty.")
		return
	}
	if w.Table(rows); len(inert) > 0 {
		w.Wrap("  ", "Your local-only entry is inert for "+show.List(inert)+", which the org manages.")
	}
}

func writeDestination(w *cli.Text, d status.Destination) {
	when := func(t *time.Time) string {
		if t == nil {
			return "never"
		}
		return show.Time(*t)
	}
	w.Line("\nDestination %s, %s", d.Name, d.URL)
	w.Line("  %s pending, %d set aside. Last success: %s.", cli.Count(d.Pending, "row"), d.SetAside, when(d.LastSuccess))
	if d.LastError != "" {
		w.Wrap("  ", "Last error, at "+when(d.LastErrorAt)+": "+d.LastError)
	}
	if d.NotBefore != nil {
		w.Line("  It asked for a wait until %s.", when(d.NotBefore))
	}
}
