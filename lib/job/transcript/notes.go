package transcript

import (
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/privacy/sessions"
)

// noteFact tells policy what a history says of a session.
func (r *recorder) noteFact(fact *agents.Fact) {
	switch fact.Kind {
	case agents.WorkedIn:
		r.notePlace(fact.Session, r.locate(fact.Place), fact.Time)
	case agents.Linked:
		r.notes.Link(fact.Session, fact.Name)
		r.round.facts.link(fact.Session, fact.Name)
	}
}

// notePlace tells policy where a session worked, and stops recording it if that is under an ignore directory.
func (r *recorder) notePlace(session string, place agents.Place, micros int64) {
	if place.Cwd == "" || session == r.lastSession && place == r.lastPlace {
		return
	}
	r.lastSession = session
	r.lastPlace = place
	r.notes.Saw(session, sessions.Place{Cwd: place.Cwd, Remote: place.Remote, RepoRoot: place.RepoRoot})
	if r.round.policy.Ignores(place.Cwd) {
		r.round.facts.ignore(session, micros)
	}
}

// noteLeftOut tells policy of a message that is in no row, since sessions that share one are one.
func (r *recorder) noteLeftOut(message *agents.Message) {
	r.notes.Message(message.Session, []byte(message.ID))
}

// repository is the checkout that policy finds for a directory.
type repository struct{ root, origin string }

// locate adds to a place the repository that policy finds for it, where the client names none.
func (w *worker) locate(place agents.Place) agents.Place {
	if place.Cwd == "" {
		return place
	}
	found, known := w.repositories[place.Cwd]
	if !known {
		root, origin := w.round.policy.Repository(place.Cwd)
		found = repository{root, agents.WithoutCredentials(origin)}
		w.repositories[place.Cwd] = found
	}
	if place.GitOf != "" && strings.HasPrefix(found.root, place.GitOf+"/") {
		place = agents.Place{Cwd: place.Cwd}
	}
	if place.RepoRoot == "" {
		place.RepoRoot = found.root
	}
	if place.Remote == "" {
		place.Remote = found.origin
	}
	return place
}
