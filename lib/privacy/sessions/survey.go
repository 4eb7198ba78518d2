package sessions

import (
	"cmp"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Survey gathers all that the rules need to know of some sessions, from the index and from the disk. One look can
// change what another means. So call Look or LookAtRows for each, then Finish, and only then Session or Rows.
type Survey struct {
	index    *Index
	resolver *dirs.Resolver
	looked   map[policy.SessionKey]bool
	blocked  map[policy.SessionKey]string // as in policy.Session
	sessions byFamily[policy.Session]
}

// NewSurvey returns a survey of no session yet.
func (x *Index) NewSurvey(resolver *dirs.Resolver) *Survey {
	return &Survey{
		index: x, resolver: resolver, looked: map[policy.SessionKey]bool{}, blocked: map[policy.SessionKey]string{},
	}
}

// These bound what one new row costs. The directories of a session that has more are looked at when they
// have new rows, and hourly.
const (
	mostPlacesToLookAt = 256
	mostPathsToLookAt  = 4096
)

// Look looks at the directories of a session's family, and of the sessions that it draws on.
func (s *Survey) Look(key policy.SessionKey) error {
	if s.looked[key] {
		return nil
	}
	family, err := s.index.Family(key)
	if err != nil {
		return err
	}
	for _, member := range family.Keys {
		s.looked[member] = true
	}
	if len(family.Places) <= mostPlacesToLookAt {
		for _, place := range family.Places {
			s.lookAtPlace(key, place)
		}
	}
	if len(family.Named) <= mostPathsToLookAt {
		s.resolver.LookAlong(&family.Trail)
	}
	for _, link := range family.sources {
		if err := s.Look(policy.KeyOf(link.subject)); err != nil {
			return err
		}
	}
	return nil
}

// LookAtRows is Look for the session of an origin's rows, and for the place where they were made.
func (s *Survey) LookAtRows(origin *cache.Origin) error {
	place := PlaceOf(origin)
	seen, err := s.index.sightingOf(sessionPlace{policy.KeyOf(origin.Session), place})
	if err != nil {
		return err
	}
	place.WasGone = seen.wasGone
	s.lookAtPlace(KeyOfRows(origin), place)
	return s.Look(KeyOfRows(origin))
}

func (s *Survey) lookAtPlace(key policy.SessionKey, place dirs.Place) {
	// An owner who marks a directory sync vouches for it, so its rows need not wait.
	if result := s.resolver.LookAtPlace(place); result.Blocked != "" && !s.resolver.IsExcepted(place.Cwd) {
		s.blocked[key] = result.Blocked
	}
}

// Finish ends the looking.
func (s *Survey) Finish() { s.resolver.Finish() }

// Session returns a session, with those that it draws on, as all the looks have shown them.
func (s *Survey) Session(key policy.SessionKey) (*policy.Session, error) {
	s.sessions.makeRoom()
	return s.session(key)
}

func (s *Survey) session(key policy.SessionKey) (*policy.Session, error) {
	if known := s.sessions.values[key]; known != nil {
		return known, nil
	}
	family, err := s.index.Family(key)
	if err != nil {
		return nil, err
	}
	session := &policy.Session{
		Keys: family.Keys, Clients: family.clients, Unplaced: family.unplaced, DrawsOnAll: family.drawsOnAll,
		Began: family.began, Summaries: family.summaries,
		Homes: s.resolver.Homes(), Dirs: s.resolver.DirsAlong(&family.Trail),
	}
	s.sessions.put(family, session) // before its sources, which may draw on it in turn
	for _, member := range family.Keys {
		session.Blocked = cmp.Or(session.Blocked, s.blocked[member])
	}
	for _, place := range family.Places {
		session.Cwds = append(session.Cwds, place.Cwd)
	}
	for _, link := range family.sources {
		source, err := s.session(policy.KeyOf(link.subject))
		if err != nil {
			return nil, err
		}
		how := link.remark + " session " + link.subject
		session.Sources = append(session.Sources, policy.Source{Session: source, Link: how})
	}
	session.Repos, err = s.reposOf(family)
	return session, err
}

// Rows returns the session of an origin's rows, and the repositories that they may belong to, as in policy.Row.
func (s *Survey) Rows(origin *cache.Origin) (session *policy.Session, remotes []string, err error) {
	session, err = s.Session(KeyOfRows(origin))
	if err != nil {
		return nil, nil, err
	}
	place := PlaceOf(origin)
	seen, err := s.index.sightingOf(sessionPlace{policy.KeyOf(origin.Session), place})
	return session, s.remotesOf(place, seen), err
}

// remotesOf returns a place's git_remote, or else the origins that the checkout around it has had.
func (s *Survey) remotesOf(place dirs.Place, seen sighting) []string {
	switch {
	case place.Remote != "":
		return []string{s.resolver.AsGitReads(place.Remote, s.resolver.LookAtCwd(place.Cwd).Checkout)}
	case place.Cwd == "":
		return nil
	case seen.isRecorded:
		return seen.origins
	}
	_, origin := s.resolver.Repository(place.Cwd)
	return []string{policy.RepoName(origin)}
}

// reposOf returns the repositories in which a family has worked, but for those that don't count.
func (s *Survey) reposOf(family *Family) (all []policy.Work, err error) {
	for i, place := range family.Places {
		worked := sessionPlace{family.workers[i], place}
		remotes := []string{worked.Remote}
		if worked.Remote == "" {
			seen, err := s.index.sightingOf(worked)
			if err != nil {
				return nil, err
			}
			remotes = s.remotesOf(worked.Place, seen)
		}
		for _, remote := range remotes {
			if remote != "" && !s.resolver.IsSideRepository(worked.Cwd) {
				all = append(all, policy.Work{Cwd: worked.Cwd, Repo: remote})
			}
		}
	}
	return all, nil
}
