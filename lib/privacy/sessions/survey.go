package sessions

import (
	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Survey gathers all that the rules need to know of some sessions, from the index and from the disk.
// One look can change what another means, so the sessions are whole only after Finish.
type Survey struct {
	index    *Index
	resolver *dirs.Resolver
	sessions map[*Family]*policy.Session
}

// NewSurvey returns a survey of no session yet.
func (x *Index) NewSurvey(resolver *dirs.Resolver) *Survey {
	return &Survey{x, resolver, map[*Family]*policy.Session{}}
}

// These bound what one new row costs. The directories of a session that has more are looked at when they
// have new rows, and hourly.
const (
	mostPlacesToLookAt = 256
	mostPathsToLookAt  = 4096
)

// Session returns a session, with those that it draws on.
func (s *Survey) Session(key policy.SessionKey) (*policy.Session, error) {
	family, err := s.index.Family(key)
	if err != nil {
		return nil, err
	}
	if known := s.sessions[family]; known != nil {
		return known, nil
	}
	session := &policy.Session{
		Keys: family.Keys, Clients: family.clients, Unplaced: family.unplaced, DrawsOnAll: family.drawsOnAll,
		Began: family.began, Summaries: family.summaries, Homes: s.resolver.Homes(),
	}
	s.sessions[family] = session
	for _, place := range family.Places {
		session.Cwds = append(session.Cwds, place.Cwd)
		if len(family.Places) <= mostPlacesToLookAt {
			s.look(session, place)
		}
	}
	if len(family.Named) <= mostPathsToLookAt {
		s.resolver.LookAlong(&family.Trail)
	}
	for _, link := range family.sources {
		source, err := s.Session(policy.KeyOf(link.subject))
		if err != nil {
			return nil, err
		}
		how := link.remark + " session " + link.subject
		session.Sources = append(session.Sources, policy.Source{Session: source, Link: how})
	}
	return session, nil
}

func (s *Survey) look(session *policy.Session, place dirs.Place) {
	// An owner who marks a directory sync vouches for it, so its rows need not wait.
	if result := s.resolver.LookAtPlace(place); result.Blocked != "" && !s.resolver.IsExcepted(place.Cwd) {
		session.Blocked = result.Blocked
	}
}

// Rows returns the session of an origin's rows, and the repositories that they may belong to, as in policy.Row.
func (s *Survey) Rows(origin *cache.Origin) (session *policy.Session, remotes []string, err error) {
	session, err = s.Session(KeyOfRows(origin))
	if err != nil {
		return nil, nil, err
	}
	place := Place{Cwd: origin.Cwd, Remote: origin.Remote, RepoRoot: origin.RepoRoot}
	seen, err := s.index.sightingOf(sessionPlace{policy.KeyOf(origin.Session), place})
	s.look(session, dirs.Place{Cwd: place.Cwd, Remote: place.Remote, RepoRoot: place.RepoRoot, WasGone: seen.wasGone})
	return session, s.remotesOf(place, seen), err
}

// remotesOf returns a place's git_remote, or else the origins that the checkout around it has had.
func (s *Survey) remotesOf(place Place, seen sighting) []string {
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

// Finish gives each session its directories and repositories, as all the looks have shown them.
func (s *Survey) Finish() (err error) {
	s.resolver.Finish()
	for family, session := range s.sessions {
		session.Dirs = s.resolver.DirsAlong(&family.Trail)
		session.Repos, err = s.reposOf(family)
		if err != nil {
			return err
		}
	}
	return nil
}

// reposOf returns the repositories in which a family has worked, but for those that don't count.
func (s *Survey) reposOf(family *Family) (all []policy.Work, err error) {
	for i, place := range family.Places {
		worked := sessionPlace{family.workers[i], Place{Cwd: place.Cwd, Remote: place.Remote, RepoRoot: place.RepoRoot}}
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
