package review

import (
	"unicode/utf8"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Marks are some clients, directories and sessions. Each list is sorted.
type Marks struct {
	Clients  []string `json:"clients,omitempty"`
	Dirs     []string `json:"directories,omitempty"`
	Sessions []string `json:"sessions,omitempty"`
}

// Len counts them all.
func (m Marks) Len() int { return len(m.Clients) + len(m.Dirs) + len(m.Sessions) }

func add(list *[]string, item string) {
	if !sorted.Has(*list, item) {
		*list = sorted.Union(*list, []string{item})
	}
}

// Plan is the edit that carries out some choices.
type Plan struct {
	Keep Marks `json:"kept_local"`
	Free Marks `json:"opted_in"`
}

// IsEmpty reports whether the plan changes nothing.
func (p Plan) IsEmpty() bool { return p.Keep.Len()+p.Free.Len() == 0 }

// Apply makes the edit. It frees first, so that where two choices disagree the rows stay.
func (p Plan) Apply(e *snapshot.Editor) error {
	for _, id := range p.Free.Clients {
		e.SetClient(id, false)
	}
	for _, dir := range p.Free.Dirs { // parents first, so that a child needs no exception
		// If another command has removed the mark meanwhile, SyncDir would write an exception.
		if e.Disk.Govern(dir).Class.Withholds() {
			e.SyncDir(dir)
		}
	}
	for _, id := range p.Free.Sessions {
		e.SetSession(id, false)
	}
	for _, id := range p.Keep.Clients {
		if sorted.Has(e.Clients.Managed, id) {
			return fault.New(fault.OrgManaged, "%s has become org-managed, so nothing was saved", id)
		}
		e.SetClient(id, true)
	}
	for _, dir := range p.Keep.Dirs {
		e.KeepDir(dir, policy.LocalOnly)
	}
	for _, id := range p.Keep.Sessions {
		e.SetSession(id, true)
	}
	return nil
}

func (s *Scope) planOf(choices Choices) (plan Plan) {
	for subject, keep := range choices {
		marks := &plan.Free
		if keep {
			marks = &plan.Keep
		}
		switch subject.Kind {
		case OfClient:
			add(&marks.Clients, subject.ID)
		case OfSession:
			add(&marks.Sessions, subject.ID)
		}
	}
	for _, project := range s.Projects {
		keep, isChanged := choices[project.Subject]
		ownMark := s.Saved.Status(project).ownMark
		switch {
		case !isChanged:
		case !keep:
			add(&plan.Free.Dirs, ownMark)
		case ownMark == "" && canBeMarked(project.ID):
			add(&plan.Keep.Dirs, project.ID)
		}
	}
	return plan
}

// canBeMarked reports whether the directory list can hold this very path.
func canBeMarked(dir string) bool {
	if dir == "" || policy.CleanDir(dir) != dir || !utf8.ValidString(dir) {
		return false
	}
	meant, err := policy.MeantDir(dir)
	return err == nil && meant == dir
}

// keepStrays adds marks for the rows of unchecked projects that the plan has left free, and reports whether
// it added any. A mark on a project misses a row whose cwd is outside it, such as a copy that git doesn't
// know as a worktree, or is under an exception, or is no path at all.
func (p *Plan) keepStrays(previewed *Overview, choices Choices) (grew bool) {
	before := p.Keep
	for _, project := range previewed.Projects {
		if !choices[Subject{OfProject, project.Dir}] {
			continue
		}
		for _, entry := range project.Entries {
			cwd := policy.CleanDir(entry.Group.Cwd)
			switch {
			case isKeptByMark(entry):
			case canBeMarked(cwd) && !sorted.Has(before.Dirs, cwd) && !isAbove(cwd, project.Dir):
				add(&p.Keep.Dirs, cwd)
			case entry.Group.Session != "":
				add(&p.Keep.Sessions, entry.Group.Session)
			}
		}
	}
	return p.Keep.Len() > before.Len()
}

func isAbove(dir, project string) bool { return dir != project && policy.IsUnder(project, dir) }

// isKeptByMark reports whether a rule on a directory or a session covers the rows. One on their client
// doesn't count, since the org may adopt the client.
func isKeptByMark(entry account.Entry) bool {
	matches, _ := entry.From.Covering(entry.Group)
	for _, match := range matches {
		switch match.Reason {
		case policy.Directory, policy.LocalSession, policy.Recalled, policy.Purged:
			return true
		}
	}
	return false
}
