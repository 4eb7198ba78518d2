package database

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
)

// bookmark is how far a database has been read. It is stored as a line of JSON for the ends, and then each
// session's head, id and state. A run decodes the states of only those sessions that it reads.
type bookmark struct {
	ends     map[string]tableEnd // by table
	sessions []*entry
}

// tableEnd is the row that was a table's last.
type tableEnd struct {
	Position int64  `json:"position"`
	Identity uint64 `json:"identity"` // a hash
}

// entry is what is known of a session.
type entry struct {
	head
	id    string
	state []byte // a progress, as JSON

	// What this run's listing found.
	isListed, hasGrown bool
	versionNow         uint64
}

type head struct {
	Version   uint64 // a hash
	Opening   uint64 // see Session.OpensWith
	ChangedAt int64  // when a run last saw it change, in Unix seconds
	Due       bool   // it has more to read
	Again     bool   // from its start
	Waits     bool   // some of it was unfinished, so each run looks at it
	IsCounted bool   // as left out

	IDBytes, StateBytes uint32
}

// decodeBookmark returns an empty bookmark for a damaged one.
func decodeBookmark(data []byte) *bookmark {
	empty := &bookmark{ends: map[string]tableEnd{}}
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	var mark bookmark
	if json.Unmarshal(line, &mark.ends) != nil || mark.ends == nil {
		return empty
	}
	for len(rest) > 0 {
		e := &entry{}
		size, err := binary.Decode(rest, binary.LittleEndian, &e.head)
		rest = rest[size:]
		if err != nil || int(e.IDBytes)+int(e.StateBytes) > len(rest) {
			return empty
		}
		e.id = string(rest[:e.IDBytes])
		rest = rest[e.IDBytes:]
		e.state = rest[:e.StateBytes]
		rest = rest[e.StateBytes:]
		mark.sessions = append(mark.sessions, e)
	}
	return &mark
}

func (b *bookmark) encode() []byte {
	data, _ := json.Marshal(b.ends) // plain data always encodes
	data = append(data, '\n')
	for _, e := range b.sessions {
		e.IDBytes = uint32(len(e.id))
		e.StateBytes = uint32(len(e.state))
		data, _ = binary.Append(data, binary.LittleEndian, &e.head) // and so does a struct of numbers
		data = append(append(data, e.id...), e.state...)
	}
	return data
}

func (b *bookmark) hasDue() bool {
	return slices.ContainsFunc(b.sessions, func(e *entry) bool { return e.Due })
}
