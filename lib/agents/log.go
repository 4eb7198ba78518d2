package agents

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/format/jsonscan"
)

// Log is some messages, and the facts that were met among them. The zero value is empty.
//
// A message speaks for itself: its directory, its calls and its results count toward its session whether
// or not it is recorded. Facts are for all else that policy must know.
type Log struct {
	Messages []Message
	Facts    []Fact
	// Waiting says that the messages may still change. The server keeps the first copy of a row, so they
	// are not recorded, and the Source must hand them over again.
	Waiting bool

	lastSession string // and lastPlace: of the last WorkedIn, which the next mostly repeats
	lastPlace   Place
	room        []byte // for hashing
}

// Fact is something that a history tells of a session. The methods of Log say what each kind means.
type Fact struct {
	Kind    FactKind
	Session string
	After   int // how many of the log's messages came before it

	Place     Place
	Time      int64  // in microseconds, or 0
	Name      string // of the other session, the client or the tool
	Text      string
	Arguments []byte
}

// FactKind is the kind of a Fact.
type FactKind int

// The kinds of fact.
const (
	WorkedIn FactKind = iota
	Linked
	HandedPlan
	CopyOf
	HandedContext
	BelongsTo
	Called
	Shown
	SawUnknown
)

// Clear empties the log, once it has been taken.
func (l *Log) Clear() {
	clear(l.Messages)
	clear(l.Facts)
	l.Messages = l.Messages[:0]
	l.Facts = l.Facts[:0]
	l.Waiting = false
}

// Add appends a message, and gives it HypAware's hash for an id if it has none.
func (l *Log) Add(message *Message) {
	if message.ID == "" {
		l.room = message.HashID(l.room, message.AppendBlocks)
	}
	l.Messages = append(l.Messages, *message)
}

// AddUsage appends a row for a request that gave no message, if it took any tokens.
func (l *Log) AddUsage(context Context, id string, micros int64, usage Usage) {
	if id == "" {
		id = ShortHash(fmt.Append(nil, context.Scope(), context.Agent, micros, usage))
	}
	if !usage.IsZero() {
		blocks := []Block{{Type: UsageBlock}}
		l.Add(&Message{Context: context, ID: id, Aside: true, Role: "assistant", Time: micros, Blocks: blocks, Usage: usage})
	}
}

// AddTitle appends a row for the client's own title of a session. History drops it if it is no news.
//
// A title sums up what was said before it, so it is dated at the session's start. A cutoff or a --since that
// keeps the start back then keeps the title back too.
func (l *Log) AddTitle(context Context, title string) {
	title = strings.TrimSpace(title)
	if title == "" || len(title) > MaxJudgedBytes || context.Session == "" {
		return
	}
	context.Model = ""
	id := "session-title:" + ShortHash([]byte(context.Scope()+":"+title))
	l.Add(&Message{Context: context, ID: id, Aside: true, Role: "system", Blocks: []Block{TextOf(TitleBlock, title)}})
}

// Latest returns the last message that matches, or nil. It looks only so far back as one response
// plausibly reaches, so that a long wait stays linear.
func (l *Log) Latest(matches func(*Message) bool) *Message {
	const reach = 256
	for i := len(l.Messages) - 1; i >= max(len(l.Messages)-reach, 0); i-- {
		if matches(&l.Messages[i]) {
			return &l.Messages[i]
		}
	}
	return nil
}

func (l *Log) tell(fact Fact) {
	if fact.Session != "" {
		fact.After = len(l.Messages)
		l.Facts = append(l.Facts, fact)
	}
}

// WorkedIn tells of a directory in which a line was made or a command ran, or which the user added to the
// session. One that the client added by itself doesn't count.
func (l *Log) WorkedIn(session string, place Place, micros int64) {
	place.Cwd = Directory(place.Cwd)
	if place.Cwd == "" || session == l.lastSession && place == l.lastPlace {
		return
	}
	l.lastSession = session
	l.lastPlace = place
	l.tell(Fact{Kind: WorkedIn, Session: session, Place: place, Time: micros})
}

// AddedAll is WorkedIn for a JSON list of the directories that the user added.
func (l *Log) AddedAll(session string, dirs jsonscan.Value, micros int64) {
	for dir := range dirs.Elements() {
		l.WorkedIn(session, Place{Cwd: dir.Text()}, micros)
	}
}

// Link tells that two sessions are one family, as a fork or a subagent is with its parent.
func (l *Log) Link(session, other string) { l.relate(Linked, session, other) }

// HandedPlan tells that the session was started to carry out another's plan.
func (l *Log) HandedPlan(session, source string) { l.relate(HandedPlan, session, source) }

// CopyOf tells that the session is a copy of another client's.
func (l *Log) CopyOf(session, source string) { l.relate(CopyOf, session, source) }

// HandedContext tells that the session goes on with another's context.
func (l *Log) HandedContext(session, source string) { l.relate(HandedContext, session, source) }

// BelongsTo tells of a further client whose opt-out covers the session: it drove it, or carried it on.
func (l *Log) BelongsTo(session, client string) { l.relate(BelongsTo, session, client) }

func (l *Log) relate(kind FactKind, session, name string) {
	if name != "" && name != session {
		l.tell(Fact{Kind: kind, Session: session, Name: name})
	}
}

// Called tells of a tool call, or of what counts as one, that is in no message.
func (l *Log) Called(session, cwd, tool string, arguments jsonscan.Value) {
	l.tell(Fact{Kind: Called, Session: session, Place: Place{Cwd: cwd}, Name: tool, Arguments: bytes.Clone(arguments)})
}

// Attached is Called for a file that was attached, selected or shown. path is a JSON string, or absent.
func (l *Log) Attached(session, cwd string, path jsonscan.Value) {
	if path.IsString() {
		l.Called(session, cwd, "attachment", slices.Concat([]byte(`{"file_path":`), path, []byte("}")))
	}
}

// Shown tells of a tool's result that is in no message.
func (l *Log) Shown(session, cwd, text string) {
	l.tell(Fact{Kind: Shown, Session: session, Place: Place{Cwd: cwd}, Text: text})
}

// SawUnknown tells that the session was given something whose origin its client doesn't keep, so that it may be from
// any marked place. what completes the sentence "it used …".
func (l *Log) SawUnknown(session, what string) { l.relate(SawUnknown, session, what) }
