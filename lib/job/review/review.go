// Package review arranges the cache for its owner: by project and by session, with titles, search, and
// each session as a conversation. It judges nothing and changes no file. Counts come from package account,
// and all text comes from the seam, masked as it would leave.
//
//	overview, err := review.Take(ctx, snap, nil)
//	sessions, hits, err := overview.Match(ctx, "salary")
//	parts, err := sessions[0].Read(ctx)
//
// A Scope is the same rows as a checklist. It previews the owner's choices by asking the seam again:
//
//	scope, err := review.NewScope(ctx, snap)
//	choices := review.Choices{}
//	scope.Toggle(choices, scope.Projects[0], scope.Saved)
//	outcome, err := scope.Preview(ctx, choices) // outcome.Plan.Apply is the edit that saves them
package review

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/sorted"
	"hypkit/lib/format/dialogue"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Rows is some of the cached rows, added up.
type Rows struct {
	account.Counts
	First   *time.Time      `json:"first"` // nil if none is dated
	Last    *time.Time      `json:"last"`
	Entries []account.Entry `json:"-"`
}

func (r *Rows) add(entry account.Entry) {
	r.Add(entry)
	r.Entries = append(r.Entries, entry)
	group := entry.Group
	if group.First > group.Last {
		return
	}
	if r.First == nil || group.First < r.First.UnixMicro() {
		r.First = timeOf(group.First)
	}
	if r.Last == nil || group.Last > r.Last.UnixMicro() {
		r.Last = timeOf(group.Last)
	}
}

// timeOf keeps to the years that JSON can hold, so that one absurd date doesn't fail a whole list.
func timeOf(micros int64) *time.Time {
	earliest := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	latest := time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC).UnixMicro()
	return new(time.UnixMicro(min(max(micros, earliest), latest)).UTC())
}

func newestFirst(a, b *Rows) int {
	last := func(r *Rows) int64 {
		if r.Last == nil {
			return math.MinInt64
		}
		return r.Last.UnixMicro()
	}
	return cmp.Compare(last(b), last(a))
}

// Project is the rows that were made in one repository, or else one directory.
type Project struct {
	Dir      string `json:"dir"` // "" for the rows that name no directory
	Sessions int    `json:"sessions"`
	Rows

	shares map[sessionKey]*Rows // the part of each session that was made here
}

// Session is the rows of one session. Rows that have none make a Session with no ID for each dataset,
// client and project.
type Session struct {
	ID      string   `json:"id,omitempty"`
	Dataset string   `json:"dataset,omitempty"` // only if there is no ID
	Source  string   `json:"source"`            // the client, and Dir the project, with which it began
	Dir     string   `json:"dir"`
	Dirs    []string `json:"dirs"` // every project in which it has rows
	Title   string   `json:"title"`
	Hit     string   `json:"hit,omitempty"` // the best place where a search found its phrase, masked
	State   string   `json:"state"`
	// Masks counts what would be masked, by rule. Only CountMasks sets it.
	Masks map[string]int64 `json:"masks,omitempty"`
	// Recallable says that rows of it have left which would now stay.
	Recallable bool `json:"recallable"`
	Rows
	// ShortID is a start of ID that no other cached session has. Only Take sets it, and Title.
	ShortID string `json:"-"`

	key                   sessionKey
	sourceSince, dirSince int64 // the dates of the rows that gave Source and Dir
}

// Name returns the session's title, or what can be said of one that has none.
func (s *Session) Name() string {
	if s.ID == "" {
		return "(no session: " + strings.TrimSpace(s.Source+" "+s.Dataset) + ")"
	}
	return cmp.Or(s.Title, dialogue.NoTitle)
}

type sessionKey struct{ id, dataset, source, dir string }

func keyOf(entry account.Entry, project string) sessionKey {
	if id := entry.Group.Session; id != "" {
		return sessionKey{id: id}
	}
	return sessionKey{dataset: entry.From.Dataset.Name, source: entry.Source(), dir: project}
}

func (s *Session) add(entry account.Entry, project string) {
	s.Rows.add(entry)
	since := entry.Group.First
	if source := entry.Source(); source != "" && (s.Source == "" || since < s.sourceSince) {
		s.Source = source
		s.sourceSince = since
	}
	if project == "" {
		return
	}
	if s.Dir == "" || since < s.dirSince {
		s.Dir = project
		s.dirSince = since
	}
	if !sorted.Has(s.Dirs, project) {
		s.Dirs = sorted.Union(s.Dirs, []string{project})
	}
}

// Overview is one destination's account, by project and by session. Each list has every row once, and
// has the newest first.
type Overview struct {
	Projects []*Project
	Sessions []*Session

	account *account.Account
	masker  *seam.FieldMasker // nil unless Take made the overview, and could mask
}

// NewOverview arranges an account that was taken of the snapshot.
func NewOverview(snap *snapshot.Snapshot, from *account.Account) *Overview {
	type place struct{ cwd, remote, repoRoot string }
	projectOf := map[place]string{{}: ""}
	projects := map[string]*Project{}
	sessions := map[sessionKey]*Session{}
	o := &Overview{Projects: []*Project{}, account: from}
	for _, entry := range from.Entries {
		where := place{entry.Group.Cwd, entry.Group.Remote, entry.Group.RepoRoot}
		dir, known := projectOf[where]
		if !known && where.cwd != "" {
			dir = from.Disk.Project(where.cwd, where.remote, where.repoRoot)
			projectOf[where] = dir
		}
		if projects[dir] == nil {
			projects[dir] = &Project{Dir: dir, shares: map[sessionKey]*Rows{}}
			o.Projects = append(o.Projects, projects[dir])
		}
		key := keyOf(entry, dir)
		if sessions[key] == nil {
			sessions[key] = &Session{ID: key.id, Dataset: key.dataset, Dirs: []string{}, key: key}
			o.Sessions = append(o.Sessions, sessions[key])
		}
		projects[dir].add(entry, key)
		sessions[key].add(entry, dir)
	}
	for _, session := range o.Sessions {
		session.setState(snap)
	}
	slices.SortFunc(o.Projects, func(a, b *Project) int {
		return cmp.Or(newestFirst(&a.Rows, &b.Rows), cmp.Compare(a.Dir, b.Dir))
	})
	slices.SortStableFunc(o.Sessions, func(a, b *Session) int {
		return cmp.Or(newestFirst(&a.Rows, &b.Rows), cmp.Compare(a.ID, b.ID))
	})
	return o
}

func (p *Project) add(entry account.Entry, session sessionKey) {
	p.Rows.add(entry)
	if p.shares[session] == nil {
		p.shares[session] = &Rows{}
		if session.id != "" {
			p.Sessions++
		}
	}
	p.shares[session].add(entry)
}
