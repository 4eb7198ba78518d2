package transcript

import (
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/touch"
)

// noteFact tells policy what a history says of a session.
func (r *recorder) noteFact(fact *agents.Fact) {
	switch fact.Kind {
	case agents.WorkedIn:
		r.notePlace(fact.Session, r.locate(fact.Place), fact.Time)
	case agents.Linked:
		r.notes.Link(fact.Session, fact.Name)
		r.round.facts.link(fact.Session, fact.Name)
	case agents.HandedPlan:
		r.notes.DrawsOn(fact.Session, fact.Name, sessions.Plan)
	case agents.CopyOf:
		r.notes.DrawsOn(fact.Session, fact.Name, sessions.Copy)
	case agents.HandedContext:
		r.notes.DrawsOn(fact.Session, fact.Name, sessions.Context)
	case agents.BelongsTo:
		r.notes.BelongsTo(fact.Session, fact.Name)
	case agents.Called:
		r.notes.Call(fact.Session, fact.Place.Cwd, fact.Name, fact.Arguments)
	case agents.SawUnknown:
		r.notes.DrawsOnAll(fact.Session, fact.Name)
	case agents.Shown:
		r.notes.Result(fact.Session, fact.Place.Cwd, view(fact.Text))
	}
}

// notePlace tells policy where a session worked, and stops recording it if that is under an ignore directory.
func (r *recorder) notePlace(session string, place agents.Place, micros int64) {
	if place.Cwd == "" || session == r.lastSession && place == r.lastPlace {
		return
	}
	r.lastSession = session
	r.lastPlace = place
	r.notes.Saw(session, placeForPolicy(place))
	if r.round.policy.Ignores(place.Cwd) {
		r.round.facts.ignore(session, micros)
	} else if path := r.round.policy.Blocked(place.Cwd); path != "" {
		r.blocked[session] = true
		r.out.blockedBy = path
	}
}

func placeForPolicy(place agents.Place) dirs.Place {
	return dirs.Place{Cwd: place.Cwd, Remote: place.Remote, RepoRoot: place.RepoRoot}
}

// noteWorkDirs is notePlace for the directories in which a message's calls say that they ran.
func (r *recorder) noteWorkDirs(message *agents.Message) {
	for i := range message.Blocks {
		block := &message.Blocks[i]
		if block.Arguments == nil {
			continue
		}
		for _, dir := range touch.WorkDirs(block.ToolName, block.Arguments, message.Cwd) {
			if dir != message.Cwd {
				r.notePlace(message.Session, r.locate(agents.Place{Cwd: dir}), message.Time)
			}
		}
	}
}

// noteMessage tells policy what it would learn from a message's rows.
func (r *recorder) noteMessage(message *agents.Message) {
	if message.Aside {
		return
	}
	if !message.Hashed { // else no other session can have its id
		r.notes.Message(message.Session, view(message.ID))
	}
	if !message.Replayed {
		r.notes.BelongsTo(message.Session, message.Client)
	}
	for i := range message.Blocks {
		block := &message.Blocks[i]
		if block.Arguments != nil {
			r.notes.Call(message.Session, message.Cwd, block.ToolName, block.Arguments)
		}
		if block.Type == agents.ResultBlock || message.Role == "tool" {
			r.notes.Result(message.Session, message.Cwd, view(block.Text))
		} else if message.Role == "user" {
			r.notes.Prompt(message.Session, message.Cwd, view(block.Text))
		}
	}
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
