package hypstatus

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"hypkit/lib/agents/clients"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/schedule"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

func writeStatus(w *cli.Text, r *status.Report) {
	writeEnrolment(w, r.Enrolment)
	writeSchedule(w, r.Schedule)
	show.Review(w, r.ReviewUntil)
	writeClients(w, r)
	writeMarks(w, r)
	for _, d := range r.Destinations {
		writeDestination(w, d)
	}
	for i, note := range notesOf(r) {
		if i == 0 {
			w.Line("")
		}
		w.Wrap("", note)
	}
}

func writeEnrolment(w *cli.Text, e status.Enrolment) {
	org := e.URL
	if e.Claim != "" {
		org = cli.Cut(e.Claim, 64) + " at " + e.URL
	}
	switch {
	case !e.Enrolled:
		w.Line("Not enrolled, so no org sees anything. `hyp-policy join URL` joins one.")
		return
	case e.URL == "":
		w.Line("Enrolled by HypAware, whose config names no server.")
	case e.By == enrol.ByHypAware:
		w.Wrap("", "Enrolled by HypAware with "+org+".")
	default:
		w.Wrap("", "Enrolled with "+org+".")
	}
	if e.Gateway != "" {
		w.Wrap("", fmt.Sprintf("This machine is %s, gateway %s.", cmp.Or(e.Name, "unnamed"), cli.Cut(e.Gateway, 64)))
	}
	switch {
	case e.Exporter == status.Daemon:
		w.Line("HypAware's daemon is the exporter.")
	case !e.ConfigReceived:
		w.Line("hyp-export is the exporter. It sends nothing until the org's config arrives.")
	default:
		w.Line("hyp-export is the exporter.")
	}
	if e.ConfigReceived {
		w.Wrap("", show.Recall(e.AllowsRecall))
	}
}

func writeSchedule(w *cli.Text, s schedule.Status) {
	switch {
	case !s.Installed:
		w.Line("No schedule is installed. `hyp-policy schedule on` installs one.")
	case s.OtherState:
		w.Wrap("", "A schedule is installed ("+s.Scheduler+"), but for another state directory.")
	case !s.Imports:
		w.Wrap("", "A schedule is installed ("+s.Scheduler+"), but it doesn't import. `hyp-policy schedule on` replaces it.")
	default:
		w.Wrap("", "A schedule is installed ("+s.Scheduler+"). "+show.MinAge(s.MinAge))
	}
}

func writeClients(w *cli.Text, r *status.Report) {
	w.Line("")
	rows := [][]any{{"CLIENT", "STATE", "CACHED", "SENT", "PENDING", "WITHHELD", "RECORDED BY"}}
	var inert []string
	for _, c := range r.Clients {
		if c.Cached == 0 && c.RecordedBy == "" && c.State == snapshot.OrgManaged && !clients.Found(c.Source) {
			continue // the org names it, and it isn't used here
		}
		rows = append(rows, []any{c.Source, c.State, c.Cached, c.Sent, c.Pending, c.Withheld, cmp.Or(c.RecordedBy, "-")})
		if c.Inert {
			inert = append(inert, c.Source)
		}
	}
	if c := r.Unattributed; c.Cached > 0 {
		rows = append(rows, []any{show.Source(""), "", c.Cached, c.Sent, c.Pending, c.Withheld, ""})
	}
	if len(rows) == 1 {
		w.Line("Nothing is recorded here yet.")
		return
	}
	w.Table(rows)
	if len(inert) > 0 {
		w.Wrap("  ", "Your local-only entry is inert for "+cli.List(inert)+", which the org manages.")
	}
	for _, c := range r.Clients {
		writeImport(w, c)
	}
}

func writeImport(w *cli.Text, c status.Client) {
	if c.Import == nil {
		return
	}
	text := fmt.Sprintf("Last import of %s: %s.", c.Source, timeOrNever(&c.Import.LastImport))
	if c.Import.DamagedLines > 0 {
		text += " Skipped " + cli.Count(c.Import.DamagedLines, "damaged line") + "; --json names the files."
	}
	if c.Import.Unplaced > 0 {
		text += fmt.Sprintf(" Left out %s whose directory can't be told.", cli.Count(c.Import.Unplaced, "session"))
	}
	w.Wrap("  ", text)
}

func writeMarks(w *cli.Text, r *status.Report) {
	const most = 20
	if len(r.Directories) > 0 {
		w.Line("")
		show.Dirs(w, r.Directories[:min(len(r.Directories), most)])
	}
	if len(r.Directories) > most {
		w.Line("  `hyp-policy dir` lists all %d.", len(r.Directories))
	}
	if len(r.LocalSessions) > 0 {
		w.Line("\n  %s kept local; `hyp-policy session` lists them.", cli.Count(len(r.LocalSessions), "session"))
	}
}

func timeOrNever(t *time.Time) string {
	if t == nil || t.IsZero() {
		return "never"
	}
	return cli.Time(*t)
}

func writeDestination(w *cli.Text, d status.Destination) {
	w.Line("\nDestination %s, %s", d.Name, d.URL)
	w.Line("  %s pending, %d set aside. Last success: %s.",
		cli.Count(d.Pending, "row"), d.SetAside, timeOrNever(d.LastSuccess))
	if d.TooNew > 0 {
		until := cli.Time(*d.FirstOfAge)
		if last := cli.Time(*d.LastOfAge); last != until {
			until += ", and the last until " + last
		}
		w.Wrap("  ", "Too new to leave: "+humanize.Comma(d.TooNew)+" of those, until "+until+".")
	}
	if d.LastError != "" {
		w.Wrap("  ", "Last error, at "+timeOrNever(d.LastErrorAt)+": "+d.LastError)
	}
	if d.NotBefore != nil {
		w.Line("  It asked for a wait until %s.", cli.Time(*d.NotBefore))
	}
}

func notesOf(r *status.Report) (notes []string) {
	noteIf := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	notes = append(notes, r.Notes...)
	for _, loosening := range r.Loosenings {
		notes = append(notes, cli.Time(loosening.Time)+": "+loosening.Text)
	}
	noteIf(r.SyncRepos != nil, "Only these repositories sync: %s.", cli.List(r.SyncRepos))
	noteIf(r.FolderAsk, "HypAware's folder ask is in force, so only directories marked sync leave.")
	noteIf(r.SpoolBytes > 0, "%s wait in HypAware's spool. `hyp cache refresh` moves them into the cache.",
		cli.Bytes(r.SpoolBytes))
	noteIf(r.Unnumbered > 0, "%s with no sequence number can leave only by `hyp-replay`.", cli.Count(r.Unnumbered, "row"))
	noteIf(len(r.NeverSent) > 0, "Derived or unknown datasets are never sent: %s.", cli.List(r.NeverSent))
	for _, problem := range r.Problems {
		if slices.Contains(r.NextSteps, problem) {
			notes = append(notes, "Next: "+problem)
		} else {
			notes = append(notes, "PROBLEM: "+problem)
		}
	}
	noteIf(len(r.Damage) > 0, "The counts above leave out what can't be read, and follow the last good policy.")
	return notes
}
