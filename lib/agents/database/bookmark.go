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
		e, after := cutEntry(rest)
		if e == nil {
			return empty
		}
		mark.sessions = append(mark.sessions, e)
		rest = after
	}
	return &mark
}

func (b *bookmark) encode() []byte {
	data, _ := json.Marshal(b.ends) // plain data always encodes
	data = append(data, '\n')
	size := 0
	for _, e := range b.sessions {
		size += headBytes + len(e.id) + len(e.state)
	}
	data = slices.Grow(data, size)
	for _, e := range b.sessions {
		data = e.appendTo(data)
	}
	return data
}

// headBytes holds a head's three numbers and four flags, and the sizes of the id and the state. Every run that
// finds a change goes through all the entries, and encoding/binary's reflection would take a tenth of its time.
const headBytes = 3*8 + 4 + 2*4

func (h *head) flags() [4]*bool { return [4]*bool{&h.Due, &h.Again, &h.Waits, &h.IsCounted} }

func (e *entry) appendTo(data []byte) []byte {
	data = binary.LittleEndian.AppendUint64(data, e.Version)
	data = binary.LittleEndian.AppendUint64(data, e.Opening)
	data = binary.LittleEndian.AppendUint64(data, uint64(e.ChangedAt))
	for _, flag := range e.flags() {
		if *flag {
			data = append(data, 1)
		} else {
			data = append(data, 0)
		}
	}
	data = binary.LittleEndian.AppendUint32(data, uint32(len(e.id)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(e.state)))
	return append(append(data, e.id...), e.state...)
}

// cutEntry returns the entry with which the data begins, or nil if that is cut short.
func cutEntry(data []byte) (e *entry, rest []byte) {
	if len(data) < headBytes {
		return nil, nil
	}
	idEnd := headBytes + int(binary.LittleEndian.Uint32(data[28:]))
	end := idEnd + int(binary.LittleEndian.Uint32(data[32:]))
	if end > len(data) {
		return nil, nil
	}
	e = &entry{id: string(data[headBytes:idEnd]), state: data[idEnd:end]}
	e.Version = binary.LittleEndian.Uint64(data)
	e.Opening = binary.LittleEndian.Uint64(data[8:])
	e.ChangedAt = int64(binary.LittleEndian.Uint64(data[16:]))
	for i, flag := range e.flags() {
		*flag = data[24+i] != 0
	}
	return e, data[end:]
}

func (b *bookmark) hasDue() bool {
	return slices.ContainsFunc(b.sessions, func(e *entry) bool { return e.Due })
}
