package sessions

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"hypkit/lib/base/facts"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// This file finds the user's messages that are secret because of the message before them: the answer to "What is the
// password?", and the output of "! cat .env". No id ties such a pair, and the two may be read by different workers or
// on different ticks. So both are noted as turns, which are then put in order.

// A turn is a message of the user's, or one that makes the user's next one secret.
type turn struct {
	session policy.SessionKey
	time    int64
	key     uint64 // of its row, which orders those of one time

	answers  expectation // that it would meet
	expects  expectation // of the next
	cause    sensitive.Cause
	isStored bool

	row, message uint64
	secrets      []redact.Secret // that it holds, if it is secret
}

// An expectation is a kind of user's message. They are stored.
type expectation byte

const (
	nothing expectation = iota
	oneWord
	output // of a command that they ran
)

func (r *maskReader) newTurn() turn {
	row := r.row
	return turn{session: r.session, time: row.Time(), key: row.Key, row: rowID(row), message: hashOf(row.MessageID())}
}

func (r *maskReader) readAgentsText(text []byte) {
	if sensitive.AsksForPassword(text) {
		t := r.newTurn()
		t.expects = oneWord
		t.cause = sensitive.Answer
		r.turns = append(r.turns, t)
	}
}

func (r *maskReader) noteUsersTurn(text []byte, prompt touch.Prompt) {
	t := r.newTurn()
	word := sensitive.OneWord(text)
	switch cause := sensitive.OfCommands(prompt); {
	case prompt.OutputStart > 0:
		t.answers = output
	case cause != sensitive.None:
		t.expects = output
		t.cause = cause
	case bytes.HasPrefix(text, []byte("<")) && bytes.Contains(text, []byte("</")):
		return // the client's own, such as a reminder, which may come between a request and its answer
	case word != nil:
		t.answers = oneWord
		text = word
	}
	if t.answers != nothing {
		t.secrets = slices.Clone(r.masker.SecretsOfFile(text[prompt.OutputStart:]))
	}
	r.turns = append(r.turns, t)
}

func compareTurns(a, b turn) int {
	return cmp.Or(cmp.Compare(a.session, b.session), cmp.Compare(a.time, b.time), cmp.Compare(a.key, b.key))
}

// addTurns finds the new turns that meet an expectation. It stores those that raise one, and those that end one.
func (x *Index) addTurns(notes *maskNotes) error {
	turns, err := x.withStoredTurns(notes.turns)
	if err != nil {
		return err
	}
	var pending facts.Pending
	var previous turn
	for _, t := range turns {
		if t.session != previous.session {
			previous = turn{}
		}
		isMet := previous.expects != nothing && previous.expects == t.answers
		if isMet && !t.isStored {
			notes.causes = append(notes.causes, causeOfRow{t.row, t.message, previous.cause})
			notes.remember(t.session, t.secrets...)
		}
		if !t.isStored && (t.expects != nothing || previous.expects != nothing) {
			pending.Add(factKey(turnOfSession, uint64(t.session)), t.encode())
		}
		previous = t
	}
	x.addFacts(&pending)
	return nil
}

// withStoredTurns returns the turns and the stored ones of their sessions, in order. One that has been read again
// takes the place of its stored copy.
func (x *Index) withStoredTurns(turns []turn) ([]turn, error) {
	seen := map[policy.SessionKey]bool{}
	for _, t := range turns {
		if seen[t.session] {
			continue
		}
		seen[t.session] = true
		key := factKey(turnOfSession, uint64(t.session))
		err := x.facts.Range(key, key, func(_ uint64, value []byte) { turns = append(turns, decodeTurn(t.session, value)) })
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(turns, compareTurns)
	return slices.CompactFunc(turns, func(a, b turn) bool { return compareTurns(a, b) == 0 }), nil
}

func (t turn) encode() []byte {
	value := binary.LittleEndian.AppendUint64([]byte{byte(t.expects), byte(t.cause)}, uint64(t.time))
	return binary.LittleEndian.AppendUint64(value, t.key)
}

func decodeTurn(session policy.SessionKey, value []byte) turn {
	return turn{
		session: session, isStored: true, expects: expectation(value[0]), cause: sensitive.Cause(value[1]),
		time: int64(binary.LittleEndian.Uint64(value[2:])), key: binary.LittleEndian.Uint64(value[10:]),
	}
}
