package sessions

import (
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Link is the way in which one session draws on another.
type Link string

// The links. They are stored, and complete the sentence "it … session X".
const (
	Plan    Link = "was handed the plan of"
	Copy    Link = "is a copy of"
	Context Link = "was handed the context of"
	byPath  Link = "touched a path that holds the id of"
)

// Notes collects what some lines say about their sessions, whether or not the lines are recorded.
// The zero value is empty. It serves one goroutine; Merge joins the notes of several.
type Notes struct {
	places   map[sessionPlace]bool
	links    map[[2]policy.SessionKey]bool
	messages []sessionMessage
	details  map[policy.SessionKey]details

	callDirs map[uint64][]string // of the calls that ran somewhere else than their cwd
	results  []shownResult       // whose names are yet to be made absolute
}

type sessionPlace struct {
	session policy.SessionKey
	dirs.Place
}

type sessionMessage struct {
	message uint64
	session policy.SessionKey
}

// KeyOfRows returns the key under which the index knows the rows of an origin. Those that have no session
// are taken for one, if they are alike in all else.
func KeyOfRows(origin *cache.Origin) policy.SessionKey {
	if origin.Session != "" {
		return policy.KeyOf(origin.Session)
	}
	return policy.KeyOf(strings.Join([]string{"", origin.Source, origin.Cwd, origin.Remote, origin.RepoRoot}, "\x00"))
}

// PlaceOf returns where the rows of an origin were made.
func PlaceOf(origin *cache.Origin) dirs.Place {
	return dirs.Place{Cwd: origin.Cwd, Remote: origin.Remote, RepoRoot: origin.RepoRoot}
}

// Saw notes that the session worked in the place. The session may be "".
func (n *Notes) Saw(session string, place dirs.Place) {
	n.saw(policy.KeyOf(session), place)
	n.hadBegun(session, math.MaxInt64)
}

func (n *Notes) saw(session policy.SessionKey, place dirs.Place) {
	if n.places == nil {
		n.places = map[sessionPlace]bool{}
	}
	n.places[sessionPlace{session, place}] = true
}

// hadBegun notes that the session had begun by a time.
func (n *Notes) hadBegun(session string, at int64) {
	n.note(policy.KeyOf(session), detail{kind: began, subject: session, time: at})
}

func (n *Notes) note(session policy.SessionKey, d detail) {
	if session == noSession {
		return
	}
	if n.details == nil {
		n.details = map[policy.SessionKey]details{}
	}
	if n.details[session] == nil {
		n.details[session] = details{}
	}
	n.details[session].add(d)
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

// DrawsOn notes that whatever withholds the source also withholds the session.
func (n *Notes) DrawsOn(session, source string, how Link) {
	if session == "" || source == "" || session == source {
		return
	}
	n.note(policy.KeyOf(session), detail{kind: drawsOn, subject: source, remark: string(how)})
	n.note(policy.KeyOf(source), detail{kind: handedTo, subject: session})
}

// DrawsOnAll notes that the session may have seen anything. means completes the sentence "it used …".
func (n *Notes) DrawsOnAll(session, means string) {
	n.note(policy.KeyOf(session), detail{kind: drawsOnAll, remark: means})
}

// BelongsTo notes that the client's opt-out withholds the session, whoever its rows name.
func (n *Notes) BelongsTo(session, client string) {
	if client != "" {
		n.note(policy.KeyOf(session), detail{kind: belongsTo, subject: client})
	}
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
	for p := range other.places {
		n.saw(p.session, p.Place)
	}
	for pair := range other.links {
		n.link(pair[0], pair[1])
	}
	for session, all := range other.details {
		for _, d := range all {
			n.note(session, d)
		}
	}
	for call, dirs := range other.callDirs {
		n.noteCallDirs(call, dirs)
	}
	n.messages = append(n.messages, other.messages...)
	n.results = append(n.results, other.results...)
}
