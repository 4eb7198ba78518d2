package hyppolicy

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/shell"
	"hypkit/lib/cli"
	"hypkit/lib/job/account"
	"hypkit/lib/job/filter"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

type dirReport struct {
	Dir     string `json:"dir"`
	Class   string `json:"class"` // in effect
	By      string `json:"by"`    // the marked directory, if any
	Dotfile bool   `json:"by_dotfile"`
	Rows    int64  `json:"rows"` // cached, at or under it
	Sent    int64  `json:"rows_sent"`
	// Withheld and Sessions count what stays because its session worked here, or touched a path here.
	Withheld   int64    `json:"withheld"`
	Sessions   int      `json:"sessions"`
	Exceptions []string `json:"exceptions"`          // below it
	Exception  bool     `json:"exception,omitempty"` // this command made it one
	*account.Behind

	wasFreed        bool
	isAsked         bool  // HypAware's folder ask keeps it local
	behindElsewhere int64 // replayable rows that its sessions made in other directories
}

func describeDir(snap *snapshot.Snapshot, accounts []*account.Account, dir string) *dirReport {
	settings := snap.Policy
	governor := accounts[0].Disk.Govern(dir)
	r := &dirReport{Dir: dir, Class: governor.Class.String(), By: governor.Dir, Dotfile: governor.IsDotfile}
	r.Behind = account.LeftBehind(snap, accounts)
	if settings.FolderAsk && governor.Class == "" && !accounts[0].Disk.IsExcepted(dir) {
		r.isAsked = true
		r.Class = policy.Ignore.String()
	}
	r.Exceptions = []string{}
	for _, mark := range settings.Marks {
		if mark.Class == policy.Full && mark.Dir != dir && policy.IsUnder(mark.Dir, dir) {
			r.Exceptions = append(r.Exceptions, mark.Dir)
		}
		if mark.Class == policy.Full && governor.Class == "" && policy.IsUnder(dir, mark.Dir) {
			r.By = mark.Dir // the list is in order, so the deepest comes last
		}
	}
	r.countRows(accounts[0], filter.Under(snap, dir))
	return r
}

func (r *dirReport) countRows(a *account.Account, isUnder func(cwd string) bool) {
	sessions := map[string]bool{}
	for _, entry := range a.Entries {
		isHere := isUnder(entry.Group.Cwd)
		if isHere {
			r.Rows += entry.Count()
		}
		if isHere && entry.HasLeft() {
			r.Sent += entry.Count()
		}
		matches, _ := entry.From.Covering(entry.Group)
		withholds := func(m policy.Match) bool {
			return m.Reason == policy.Directory && (isHere || policy.IsUnder(m.By, r.Dir))
		}
		if !entry.HasLeft() && slices.ContainsFunc(matches, withholds) {
			r.Withheld += entry.Count()
			sessions[entry.Group.Session] = true
		}
	}
	delete(sessions, "")
	r.Sessions = len(sessions)
	if r.Behind == nil {
		return
	}
	for _, entry := range r.Entries {
		if !isUnder(entry.Group.Cwd) {
			r.behindElsewhere += entry.Count()
		}
	}
}

func (r *dirReport) write(w *cli.Text) {
	w.Line("%s: %s", r.Dir, r.Class)
	text := "It is the directory of " + cli.Count(r.Rows, "cached row")
	if r.Sent > 0 {
		text += fmt.Sprintf(", of which %s had already been sent", humanize.Comma(r.Sent))
	}
	text += "."
	if r.Class != snapshot.Syncs {
		text += fmt.Sprintf(" With the sessions that touched it, it withholds %s in %s.",
			cli.Count(r.Withheld, "row"), cli.Count(r.Sessions, "session"))
	}
	w.Wrap("", text)
	if why := r.why(); why != "" {
		w.Wrap("", why)
	}
	if len(r.Exceptions) > 0 && r.Class != snapshot.Syncs {
		w.Wrap("", "These directories below it are marked sync, and still do: "+cli.List(r.Exceptions)+".")
	}
	if r.Exception {
		w.Wrap("", "It is now an exception to marks on the list above it. This also lifts sync_repos there.")
	}
	if r.Behind != nil {
		writeBehind(w, r.Behind, replayCommand(r.Clients, "--dir "+shell.Quote(r.Dir)))
	}
	if r.behindElsewhere > 0 {
		w.Wrap("", fmt.Sprintf(
			"That command leaves out %s made in other directories. `hyp-replay --all --dry-run` names their sessions.",
			cli.Count(r.behindElsewhere, "row")))
	}
}

// why names what decides the directory's class, unless that is just its own entry.
func (r *dirReport) why() string {
	opening := "It is marked by "
	if r.wasFreed && r.Class != snapshot.Syncs {
		opening = "It is still withheld by "
	}
	dotfile := filepath.Join(r.By, dirs.DotfileName)
	unset := "`hyp-policy dir " + shell.Quote(r.By) + " unset`"
	var text string
	switch {
	case r.isAsked:
		return opening + "HypAware's folder ask, until you mark it sync."
	case r.Dotfile && dirs.HasDotfile(r.By):
		text = opening + dotfile + ". To end that, remove the file and run " + unset + "."
	case r.Dotfile:
		text = opening + dotfile + ", which is gone but remembered until " + unset + "."
	case r.By != "" && r.By != r.Dir:
		text = opening + "the entry for " + r.By + "."
	default:
		return ""
	}
	if !policy.IsUnder(r.Dir, r.By) {
		text += " This path is a worktree of that checkout, or leads there by a symlink."
	}
	return text
}
