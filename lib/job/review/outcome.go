package review

import (
	"path/filepath"
	"slices"

	"hypkit/lib/base/sorted"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Box is the state of a checkbox.
type Box int

// The states.
const (
	Checked   Box = iota // syncs
	Partly               // isn't kept local as a whole, but some rule withholds rows of it
	Unchecked            // stays local
)

// Lock is why a checkbox can't be changed.
type Lock int

// The locks.
const (
	Unlocked   Lock = iota
	OrgManaged      // the org's config names the client
	Dotfile         // Status.LockedBy holds a .hypignore, or did
	ParentMark      // Status.LockedBy is a marked directory over the project
	OtherRule       // Status.Held withholds all of the session, and is not its own mark
	NoName          // the rows have no client, directory or session to mark
)

// Status is what would become of one item.
type Status struct {
	Box      Box
	Lock     Lock
	LockedBy string
	Held     policy.Verdict // one that withholds some of its rows, if any does
	account.Counts

	ownMark string // as the policy spells it; "" if it has none
}

// Outcome is what some choices would do.
type Outcome struct {
	Choices Choices
	Plan    Plan
	Total   account.Counts

	statuses map[*Item]Status
}

// Status returns the status of one of the scope's items.
func (o *Outcome) Status(item *Item) Status { return o.statuses[item] }

// describe reads each item's status off an account. It applies no rule itself.
func (s *Scope) describe(snap *snapshot.Snapshot, overview *Overview, choices Choices, plan Plan) *Outcome {
	outcome := &Outcome{Choices: choices, Plan: plan, statuses: map[*Item]Status{}}
	for _, entry := range overview.account.Entries {
		outcome.Total.Add(entry)
	}
	clients := snap.Clients
	byClient := rowsByClient(overview.account)
	for _, item := range s.Clients {
		outcome.statuses[item] = clientStatus(clients, item.ID, orNone(byClient[item.ID]))
	}
	projects := map[string]Project{}
	for _, project := range overview.Projects {
		projects[project.Dir] = *project
	}
	marked := snap.Policy.Sessions
	for _, item := range s.Projects {
		project := projects[item.ID]
		outcome.statuses[item] = projectStatus(overview.account.Disk, item.ID, &project.Rows)
		for _, child := range item.Children {
			status := sessionStatus(marked, child.ID, orNone(project.shares[child.Session.key]))
			if sorted.Has(plan.Keep.Sessions, child.ID) && !choices[child.Subject] { // it is marked for its project's sake
				status.Lock = ParentMark
				status.LockedBy = item.ID
			}
			outcome.statuses[child] = status
		}
	}
	return outcome
}

func every(rows *Rows, holds func(account.Entry) bool) bool {
	fails := func(entry account.Entry) bool { return !holds(entry) }
	return len(rows.Entries) > 0 && !slices.ContainsFunc(rows.Entries, fails)
}

// statusOf gives the status of rows that have no mark of their own.
func statusOf(rows *Rows) Status {
	status := Status{Counts: rows.Counts}
	for _, entry := range rows.Entries {
		if entry.IsRuledOut() {
			status.Box = Partly
			status.Held = entry.Group.Verdict
			break
		}
		if entry.Stays() { // as history, which doesn't stop new rows
			status.Held = entry.Group.Verdict
		}
	}
	return status
}

func clientStatus(clients snapshot.Clients, id string, rows *Rows) Status {
	status := statusOf(rows)
	status.Box = Checked
	state, _ := clients.State(id)
	switch {
	case id == "":
		return unnamedStatus(rows)
	case state == snapshot.OrgManaged:
		status.Lock = OrgManaged
	case state == snapshot.LocalOnly:
		status.Box = Unchecked
		status.ownMark = id
	}
	return status
}

func unnamedStatus(rows *Rows) Status {
	status := statusOf(rows)
	status.Lock = NoName
	if every(rows, account.Entry.IsRuledOut) {
		status.Box = Unchecked
	}
	return status
}

func sessionStatus(marked []string, id string, rows *Rows) Status {
	if id == "" {
		return unnamedStatus(rows)
	}
	status := statusOf(rows)
	switch {
	case sorted.Has(marked, id):
		status.Box = Unchecked
		status.ownMark = id
	case every(rows, account.Entry.IsRuledOut):
		status.Box = Unchecked
		status.Lock = OtherRule
	}
	return status
}

// projectStatus leaves a project unchecked only if its directory is marked and no row listed under it is
// free. Otherwise an owner could take it for private, and its next session would leave.
func projectStatus(resolver *dirs.Resolver, dir string, rows *Rows) Status {
	status := statusOf(rows)
	isAllKept := every(rows, isKeptByMark)
	governor := resolver.Govern(dir)
	if !governor.Class.Withholds() {
		if isAllKept && !canBeMarked(dir) {
			status.Box = Unchecked
			status.Lock = NoName
		}
		return status
	}
	isOwn := !governor.IsDotfile && isSameDir(resolver, governor.Dir, dir)
	if isOwn {
		status.ownMark = governor.Dir
	}
	if !isAllKept {
		status.Box = Partly
		return status
	}
	status.Box = Unchecked
	if isOwn && dir != "/" { // what would hold it without that mark
		governor = resolver.Govern(filepath.Dir(dir))
		isOwn = !governor.Class.Withholds()
	}
	if holder := dotfileOver(resolver.Memory(), dir); holder != "" {
		status.Lock = Dotfile
		status.LockedBy = holder
	} else if !isOwn {
		status.Lock = ParentMark
		status.LockedBy = governor.Dir
	}
	return status
}

// dotfileOver returns a directory at or above dir that holds a .hypignore, or "". Govern doesn't name one
// that a mark on the list equals, though no change to the list would then free the directory.
func dotfileOver(memory *dirs.Memory, dir string) string {
	for _, spelling := range memory.Dirs(dirs.Place{Cwd: dir}) {
		for above := range policy.Upward(spelling.Path) {
			if memory.Dotfiles[above] != "" {
				return above
			}
		}
	}
	return ""
}

func isSameDir(resolver *dirs.Resolver, a, b string) bool {
	if policy.SameDir(a, b, resolver.Memory().FoldCase) {
		return true
	}
	realPath := resolver.LookAtCwd(a).Real
	return realPath != "" && realPath == resolver.LookAtCwd(b).Real
}
