package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// This file holds the rules that are the same for several clients.

// UnknownVersion is the error by which a Source refuses a history. sign says how the version shows.
func UnknownVersion(product, sign string) error {
	return fmt.Errorf("it is of a version of %s that hypkit doesn't know (%s)", product, sign)
}

// IsCountedBy reports whether another client has its own transcript of a session that it ran for this one, or
// any transcript if the session is "". The tokens are then left to that client, so that they count once
// whichever of the two is added first.
func (s Start) IsCountedBy(client, session string) bool {
	return slices.ContainsFunc(s.HistoriesOf(client), func(file File) bool {
		return strings.Contains(filepath.Base(file.Path), session)
	})
}

// Drove tells that a session ran its turns in another client, whose own session is other, or "" if that isn't
// known. Either client's opt-out then withholds both.
func (l *Log) Drove(session, client, other, otherClient string) {
	l.BelongsTo(session, otherClient)
	l.BelongsTo(other, client)
	l.Link(session, other)
}

// ChatNotice is the Notice of a client that people also reach through chat services.
const ChatNotice = "Direct chats with %s are recorded, with what other people wrote in them. " +
	"Group chats and channels are not."

// IsGroupChat reports whether a chat's type, or its key such as agent:main:slack:channel:C1, says that it is
// more than one person's.
func IsGroupChat(chatType, key string) bool {
	isDirect := slices.Contains([]string{"", "direct", "dm", "private"}, strings.ToLower(chatType))
	return !isDirect || strings.Contains(key, ":group:") || strings.Contains(key, ":channel:")
}
