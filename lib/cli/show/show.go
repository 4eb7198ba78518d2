// Package show words what several commands print, and reads the flags that they share.
package show

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"hypkit/lib/base/journal"
	"hypkit/lib/cli"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// CAFileUsage describes the flag of that name.
const CAFileUsage = "also trust the CA certificates in `FILE`"

// Source names a client, or the rows that have none.
func Source(source string) string { return cmp.Or(source, "(no client)") }

// Project names a project's directory, with ~ for the home.
func Project(dir string) string {
	home := strings.TrimRight(os.Getenv("HOME"), "/")
	switch {
	case dir == "":
		return "(no directory)"
	case home != "" && (dir == home || strings.HasPrefix(dir, home+"/")):
		return "~" + dir[len(home):]
	}
	return dir
}

// CutStart is cli.Cut for a path, whose end says the most.
func CutStart(text string, columns int) string {
	if cli.Cut(text, columns) == text {
		return text
	}
	start := len(text)
	for used := 1; start > 0; {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		used += max(cli.Width(string(r)), 1)
		if used > columns {
			break
		}
		start -= size
	}
	return "…" + text[start:]
}

// Amount gives rows and their size.
func Amount(totals journal.Totals) string {
	return fmt.Sprintf("%s (%s)", cli.Count(totals.Rows, "row"), cli.Bytes(totals.Bytes))
}

// Target names a destination, or the one that a preview assumes.
func Target(destination enrol.Destination) string {
	if destination.URL == "" {
		return "an org, once you join one"
	}
	return destination.Name + ", " + destination.URL
}

// Detail breaks totals down by client and project, and says what was masked and withheld.
func Detail(w *cli.Text, totals journal.Totals, projects []seam.ProjectRows, withheld seam.Reasons) {
	if len(totals.Clients) > 0 {
		rows := [][]any{{"CLIENT", "DATASET", "ROWS", "BYTES"}}
		for _, share := range totals.Clients {
			rows = append(rows, []any{Source(share.Source), share.Dataset, share.Rows, cli.Bytes(share.Bytes)})
		}
		w.Table(rows)
	}
	writeProjects(w, projects)
	if len(totals.Masks) > 0 {
		w.Wrap("  ", "Secrets masked: "+cli.Masks(totals.Masks)+".")
	}
	const mostReasons = 20
	for _, reason := range withheld[:min(len(withheld), mostReasons)] {
		w.Wrap("  ", fmt.Sprintf("%s withheld: %s.", cli.Count(reason.Rows, "row"), reason.Verdict))
	}
	if len(withheld) > mostReasons {
		w.Line("  %s withheld for other reasons.", cli.Count(withheld[mostReasons:].Total(), "row"))
	}
}

func writeProjects(w *cli.Text, projects []seam.ProjectRows) {
	const most = 8
	if len(projects) == 0 {
		return
	}
	rows := [][]any{{"ROWS", "LARGEST PROJECTS"}}
	for _, project := range projects[:min(len(projects), most)] {
		rows = append(rows, []any{project.Rows, project.Dir})
	}
	w.Table(rows)
	if len(projects) > most {
		w.Line("  `hyp-status projects` lists all %d.", len(projects))
	}
}

// Review says until when the review window is open, if it is.
func Review(w *cli.Text, until *time.Time) {
	if until != nil {
		w.Wrap("", "Nothing is sent until the review window ends at "+cli.Time(*until)+", or you run `hyp-export --release`.")
	}
}

// Dirs lists marked directories.
func Dirs(w *cli.Text, marked []dirs.MarkedDir) {
	rows := [][]any{{"CLASS", "MARKED BY", "DIRECTORY"}}
	for _, dir := range marked {
		rows = append(rows, []any{dir.State, dir.By, dir.Dir})
	}
	w.Table(rows)
}

// Notify returns a function that prints notices about policy. It prints none twice, though a command
// may read the policy several times.
func Notify(env *cli.Env) func([]policy.Notice) {
	printed := map[string]bool{}
	return func(notices []policy.Notice) {
		for _, notice := range notices {
			switch {
			case printed[notice.Text] && (!notice.Urgent || !env.Quiet):
			case notice.Urgent:
				env.Alert("%s", notice.Text)
			default:
				env.Note("%s", notice.Text)
			}
			printed[notice.Text] = true
		}
	}
}
