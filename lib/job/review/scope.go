package review

import (
	"context"
	"maps"
	"sync"

	"hypkit/lib/agents/clients"
	"hypkit/lib/base/sorted"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Kind says what a checkbox is for.
type Kind int

// The kinds.
const (
	OfClient Kind = iota
	OfProject
	OfSession
)

// Subject is what a checkbox keeps local or lets sync.
type Subject struct {
	Kind Kind
	ID   string // a client's id, a project's directory or a session's id; "" for the rows that have none
}

// Item is a line of the checklist. A session has one under each project in which it has rows.
type Item struct {
	Subject
	*Rows             // as they were when the list was made; a session's are those in this project
	Session  *Session // only of a session
	Parent   *Item    // a session's project
	Children []*Item  // a project's sessions, newest first
	Covers   int      // how many other projects lie under a project's directory
}

// Choices are the checkboxes that the owner has changed, with true for those to keep local.
type Choices map[Subject]bool

// Scope is the checklist of clients, projects and sessions. It changes no file: an Outcome has the Plan
// that would. Its methods are safe for concurrent use.
type Scope struct {
	Clients, Projects []*Item
	Saved             *Outcome // of no choices

	overview *Overview
	mu       sync.Mutex // guards snap
	snap     *snapshot.Snapshot
}

// NewScope lists what the snapshot has. As with Take, what is damaged is left out and named in the error.
func NewScope(ctx context.Context, snap *snapshot.Snapshot) (*Scope, error) {
	overview, err := Take(ctx, snap, nil)
	s := &Scope{overview: overview, snap: snap}
	s.listClients(overview.account)
	s.listProjects()
	s.Saved = s.describe(snap, overview, Choices{}, Plan{})
	return s, err
}

// ClientsHere returns the clients that are configured or cached, or that have transcripts on this machine.
func ClientsHere(snap *snapshot.Snapshot) []string {
	here := snap.Clients.Present
	for _, id := range clients.IDs() {
		if !sorted.Has(here, id) && clients.Found(id) {
			here = sorted.Union(here, []string{id})
		}
	}
	return here
}

func rowsByClient(from *account.Account) map[string]*Rows {
	all := map[string]*Rows{}
	for _, entry := range from.Entries {
		if all[entry.Source()] == nil {
			all[entry.Source()] = &Rows{}
		}
		all[entry.Source()].add(entry)
	}
	return all
}

func (s *Scope) listClients(from *account.Account) {
	cached := rowsByClient(from)
	ids := sorted.Without(sorted.Union(ClientsHere(s.snap), sorted.Keys(cached)), []string{""})
	if cached[""] != nil {
		ids = append(ids, "")
	}
	for _, id := range ids {
		s.Clients = append(s.Clients, &Item{Subject: Subject{OfClient, id}, Rows: orNone(cached[id])})
	}
}

func orNone(rows *Rows) *Rows {
	if rows == nil {
		return &Rows{}
	}
	return rows
}

func (s *Scope) listProjects() {
	items := map[string]*Item{}
	projectsOf := map[sessionKey][]*Project{}
	for _, project := range s.overview.Projects {
		items[project.Dir] = &Item{Subject: Subject{OfProject, project.Dir}, Rows: &project.Rows}
		s.Projects = append(s.Projects, items[project.Dir])
		for key := range project.shares {
			projectsOf[key] = append(projectsOf[key], project)
		}
	}
	for _, session := range s.overview.Sessions {
		for _, project := range projectsOf[session.key] {
			parent := items[project.Dir]
			parent.Children = append(parent.Children, &Item{
				Subject: Subject{OfSession, session.ID}, Rows: project.shares[session.key], Session: session, Parent: parent,
			})
		}
	}
	for dir := range items {
		for above := range policy.Upward(policy.CleanDir(dir)) {
			if above != dir && items[above] != nil {
				items[above].Covers++
			}
		}
	}
}

// Match returns the sessions that contain the phrase, as Overview.Match does.
func (s *Scope) Match(ctx context.Context, phrase string) (map[*Session]bool, error) {
	sessions, _, err := s.overview.Match(ctx, phrase)
	matches := map[*Session]bool{}
	for _, session := range sessions {
		matches[session] = true
	}
	return matches, err
}

// Toggle changes an item's checkbox, or takes that change back, and reports whether it could. shown is the
// outcome that the owner is looking at. Which way a change goes follows from the saved policy alone, so
// it doesn't matter if shown is behind the choices.
func (s *Scope) Toggle(choices Choices, item *Item, shown *Outcome) bool {
	if _, isChanged := choices[item.Subject]; isChanged {
		delete(choices, item.Subject)
		return true
	}
	if shown.Status(item).Lock != Unlocked {
		return false
	}
	saved := s.Saved.Status(item)
	choices[item.Subject] = saved.ownMark == "" || saved.Box != Unchecked
	return true
}

// Preview asks the seam what the choices would do.
func (s *Scope) Preview(ctx context.Context, choices Choices) (*Outcome, error) {
	if len(choices) == 0 {
		return s.Saved, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	plan := s.planOf(choices)
	for {
		snap, after, err := s.accountFor(ctx, plan)
		if err != nil {
			return nil, err
		}
		overview := NewOverview(snap, after)
		grew := plan.keepStrays(overview, choices)
		if !grew {
			return s.describe(snap, overview, maps.Clone(choices), plan), nil
		}
	}
}

// accountFor counts as if the plan were saved. Like the list, it leaves out what can't be read.
func (s *Scope) accountFor(ctx context.Context, plan Plan) (snap *snapshot.Snapshot, a *account.Account, err error) {
	err = snapshot.UntilSettled(func() error {
		snap, err = s.snap.AsIfEdited(ctx, plan.Apply)
		if err != nil {
			return err
		}
		accounts, err := account.Take(ctx, snap, nil)
		if snapshot.NeedsRestart(err) {
			return err
		}
		a = accounts[0]
		return ctx.Err()
	})
	return snap, a, err
}
