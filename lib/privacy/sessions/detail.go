package sessions

import (
	"encoding/binary"

	"hypkit/lib/privacy/policy"
)

// detail is one thing that is known of a session. All of a session's lie under one key, so one lookup
// finds them. Of two with the same kind and subject, only the first is kept.
type detail struct {
	kind    detailKind
	subject string
	remark  string
	time    int64 // in microseconds
}

type detailKind byte

// The kinds of detail, with their subjects and remarks. They are stored.
const (
	began      detailKind = iota + 1 // the session's id. An earlier time is kept too
	belongsTo                        // a client
	drawsOn                          // a session's id; a Link
	handedTo                         // the id of a session that was handed its plan, or copies it
	drawsOnAll                       // nothing; the command or the path
	unplaced                         // a cwd; the elements that may place it, with slashes between
	sawDir                           // a directory, a NUL and its identity
	summary                          // the identity of a row that sums up earlier work
	// touched, plus a policy.EvidenceKind, is of a path. Its remark is the tool.
	touched detailKind = 64
)

// detailKey tells a detail from all others.
type detailKey struct {
	kind    detailKind
	subject string
}

func (d detail) key() detailKey { return detailKey{min(d.kind, touched), d.subject} }

// isNewBeside reports whether a detail says more than one with the same key.
func (d detail) isNewBeside(known detail) bool { return d.kind == began && d.time < known.time }

func (d detail) encode() []byte {
	return appendTexts(binary.AppendVarint([]byte{byte(d.kind)}, d.time), d.subject, d.remark)
}

func decodeDetail(value []byte) detail {
	time, width := binary.Varint(value[1:])
	d := detail{kind: detailKind(value[0]), time: time}
	readTexts(value[1+width:], &d.subject, &d.remark)
	return d
}

// appendTexts writes each text after its length.
func appendTexts(value []byte, texts ...string) []byte {
	for _, text := range texts {
		value = binary.AppendUvarint(value, uint64(len(text)))
		value = append(value, text...)
	}
	return value
}

func readTexts(value []byte, texts ...*string) {
	all, start := string(value), 0 // one copy serves them all
	for _, text := range texts {
		length, width := binary.Uvarint(value[start:])
		*text = all[start+width:][:length]
		start += width + int(length)
	}
}

// details is a set of one session's details.
type details map[detailKey]detail

// add reports whether the detail was new.
func (s details) add(d detail) bool {
	known, isKnown := s[d.key()]
	if isKnown && !d.isNewBeside(known) {
		return false
	}
	s[d.key()] = d
	return true
}

// eachDetail visits a session's stored details, perhaps more than once.
func (x *Index) eachDetail(session policy.SessionKey, visit func(detail)) error {
	key := factKey(detailOfSession, uint64(session))
	return x.facts.Range(key, key, func(_ uint64, value []byte) { visit(decodeDetail(value)) })
}
