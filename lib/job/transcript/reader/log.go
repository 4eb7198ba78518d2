package reader

// Log holds the messages that have been read and not yet made into rows. The server keeps the first
// copy of a row, so a message stays here until nothing later in the file can change it.
type Log struct {
	Host
	Held []Message
	// Response names the unfinished response among Held, or is "".
	Response string
	// OwnerUnsure is set while a later line could show that Held belongs to another client.
	OwnerUnsure bool

	room []byte // for hashing
}

// Unplaced reports whether the messages wait for a line that names their directory.
func (l *Log) Unplaced() bool { return len(l.Held) > 0 && l.Held[len(l.Held)-1].Cwd == "" }

// Clear empties the log, once its messages have been taken.
func (l *Log) Clear() {
	clear(l.Held)
	l.Held = l.Held[:0]
	l.Response = ""
}

// add appends a message, and gives it an id if it has none.
func (l *Log) add(message *Message) {
	if message.ID == "" {
		l.room = message.hashID(l.room, message.appendBlocks)
	}
	l.Held = append(l.Held, *message)
}

// saw tells the host where a line was made. Messages that came before their session's first
// directory was named are taken to have been made there.
func (l *Log) saw(session string, place Place, micros int64) {
	if session == "" || place.Cwd == "" {
		return
	}
	l.Saw(session, place, micros)
	for i := len(l.Held) - 1; i >= 0 && l.Held[i].Cwd == "" && l.Held[i].Session == session; i-- {
		l.Held[i].Place = place
	}
}

// latest returns the last held message that matches, or nil. It looks only so far back as one
// response plausibly reaches, so that a long wait stays linear.
func (l *Log) latest(matches func(*Message) bool) *Message {
	const reach = 256
	for i := len(l.Held) - 1; i >= max(len(l.Held)-reach, 0); i-- {
		if matches(&l.Held[i]) {
			return &l.Held[i]
		}
	}
	return nil
}

// placeAt returns the place with what git says of it today.
func (l *Log) placeAt(cwd string) Place {
	root, origin := l.Repository(cwd)
	return Place{Cwd: cwd, RepoRoot: root, Remote: WithoutCredentials(origin)}
}
