package sessions

import (
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/policy"
)

// Place is where a line of a session was made, as the line itself tells it.
type Place struct {
	Cwd      string
	Remote   string // git_remote, or ""
	RepoRoot string // repo_root, or ""
}

// Notes collects what some lines say about their sessions, whether or not the lines are recorded.
// The zero value is empty. It serves one goroutine; Merge joins the notes of several.
type Notes struct {
	places   map[sessionPlace]bool
	links    map[[2]policy.SessionKey]bool
	messages []sessionMessage
}

type sessionPlace struct {
	session policy.SessionKey
	Place
}

type sessionMessage struct {
	message uint64
	session policy.SessionKey
}

// Saw notes that a line of the session was made in the place. The session may be "".
func (n *Notes) Saw(session string, place Place) {
	if n.places == nil {
		n.places = map[sessionPlace]bool{}
	}
	n.places[sessionPlace{policy.KeyOf(session), place}] = true
}

// Link notes that two sessions are one, as a fork or a subagent is with its parent.
func (n *Notes) Link(a, b string) {
	if a != "" && b != "" {
		n.link(policy.KeyOf(a), policy.KeyOf(b))
	}
}

func (n *Notes) link(a, b policy.SessionKey) {
	if a == b {
		return
	}
	if n.links == nil {
		n.links = map[[2]policy.SessionKey]bool{}
	}
	n.links[[2]policy.SessionKey{a, b}] = true
}

// Message notes that the session holds a message. Sessions that hold the same one are one session.
// Recorded rows are read for this anyway, so it is needed only for a line that is left out.
func (n *Notes) Message(session string, messageID []byte) {
	if session != "" && len(messageID) > 0 {
		n.messages = append(n.messages, sessionMessage{xxh3.Hash(messageID), policy.KeyOf(session)})
	}
}

// Merge adds the other notes to these.
func (n *Notes) Merge(other *Notes) {
	if n.places == nil {
		n.places = map[sessionPlace]bool{}
	}
	for place := range other.places {
		n.places[place] = true
	}
	for pair := range other.links {
		n.link(pair[0], pair[1])
	}
	n.messages = append(n.messages, other.messages...)
}

// Sessions returns the sessions of which the notes tell a place or a link.
func (n *Notes) Sessions() []policy.SessionKey {
	var keys []policy.SessionKey
	for place := range n.places {
		keys = append(keys, place.session)
	}
	for pair := range n.links {
		keys = append(keys, pair[:]...)
	}
	return sorted.Without(keys, []policy.SessionKey{noSession})
}
