package seam

import (
	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// resolvedOrigin is all that the rules need to know of the rows of one origin.
type resolvedOrigin struct {
	row     policy.Row
	session *resolvedSession
}

// resolvedSession is a session's family, or the place of a row that has no session.
type resolvedSession struct {
	policy.Session
	family  *sessions.Family
	blocked string // one of its directories that can't be searched
}

// resolution looks on disk for what may withhold some rows. Judging begins only when it has finished.
type resolution struct {
	index    *sessions.Index
	resolver *dirs.Resolver
	sessions map[*sessions.Family]*resolvedSession
}

// mostPlacesToLookAt bounds what one new row costs. The directories of a session that has more are
// looked at when they have new rows, and hourly.
const mostPlacesToLookAt = 256

func (r *resolution) add(table *cache.Table, origin cache.Origin) (resolvedOrigin, error) {
	sighting, err := r.index.Sighting(origin.Session, sessions.Place{
		Cwd: origin.Cwd, Remote: origin.Remote, RepoRoot: origin.RepoRoot,
	})
	if err != nil {
		return resolvedOrigin{}, err
	}
	place := dirs.Place{Cwd: origin.Cwd, Remote: origin.Remote, RepoRoot: origin.RepoRoot, WasGone: sighting.WasGone}
	family := &sessions.Family{Places: []dirs.Place{place}}
	if origin.Session != "" {
		family, err = r.index.Family(policy.KeyOf(origin.Session))
		if err != nil {
			return resolvedOrigin{}, err
		}
	}
	session := r.session(family)
	r.look(session, place)
	row := policy.Row{
		Dataset: table.Dataset, Partition: table.Name, Client: origin.Client, Source: origin.Source, Cwd: origin.Cwd,
		Remotes: remotesOf(origin, sighting),
	}
	return resolvedOrigin{row, session}, nil
}

// remotesOf returns a row's git_remote, or else the origins that the checkout around its cwd has had.
func remotesOf(origin cache.Origin, sighting sessions.Sighting) []string {
	switch {
	case origin.Remote != "":
		return []string{origin.Remote}
	case origin.Cwd == "":
		return nil
	case len(sighting.Origins) == 0:
		return []string{""}
	}
	return sighting.Origins
}

func (r *resolution) session(family *sessions.Family) *resolvedSession {
	if known := r.sessions[family]; known != nil {
		return known
	}
	session := &resolvedSession{family: family}
	r.sessions[family] = session
	if len(family.Places) <= mostPlacesToLookAt {
		for _, place := range family.Places {
			r.look(session, place)
		}
	}
	return session
}

func (r *resolution) look(session *resolvedSession, place dirs.Place) {
	// An owner who marks a directory sync vouches for it, so its rows need not wait.
	if result := r.resolver.LookAtPlace(place); result.Blocked != "" && !r.resolver.IsExcepted(place.Cwd) {
		session.blocked = result.Blocked
	}
}

// finish gives each session its directories, under every spelling that the looks have found.
func (r *resolution) finish() {
	for family, session := range r.sessions {
		session.Session = family.Resolve(r.resolver.Memory())
	}
}
