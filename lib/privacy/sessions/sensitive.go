package sessions

import (
	"errors"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/cache"
)

type toolResult struct{ call, message uint64 }

// rowAsCall identifies a tool call that has no id.
func rowAsCall(row *cache.Row) uint64 { return xxh3.HashSeed(nil, row.Key) ^ row.Fingerprint() }

// AddSensitiveCalls records tool calls that name a sensitive file.
func (x *Index) AddSensitiveCalls(calls []uint64) { x.addSensitiveCalls(calls, nil) }

func (x *Index) addSensitiveCalls(calls, messages []uint64) {
	var batch facts.Pending
	for _, call := range calls {
		batch.Add(factKey(sensitiveCall, call), nil)
	}
	for _, message := range messages {
		batch.Add(factKey(sensitiveMessage, message), nil)
	}
	x.addFacts(&batch)
}

// addSensitiveResults records the messages that answer sensitive calls. It runs once every partition
// has been read, since a call may be in another than its result.
func (x *Index) addSensitiveResults(results []toolResult) error {
	var messages []uint64
	for _, result := range results {
		calls, err := x.facts.Get(factKey(sensitiveCall, result.call))
		if err != nil {
			return err
		}
		if len(calls) > 0 {
			messages = append(messages, result.message)
		}
	}
	x.addSensitiveCalls(nil, messages)
	return nil
}

// Sensitive knows the rows that may hold a copy of a sensitive file. It is safe for concurrent use.
type Sensitive struct{ keys map[uint64]bool }

// Sensitive returns what the index knows of such rows.
func (x *Index) Sensitive() (Sensitive, error) {
	if !x.hasCalls {
		return Sensitive{}, errors.New("the index of sessions was read without its tool calls")
	}
	s := Sensitive{map[uint64]bool{}}
	add := func(key uint64, _ []byte) { s.keys[key] = true }
	return s, errors.Join(x.eachFact(sensitiveCall, add), x.eachFact(sensitiveMessage, add))
}

// IsCallOrResult reports whether the row is a tool call that names a sensitive file, or its result.
func (s Sensitive) IsCallOrResult(row *cache.Row) bool {
	if len(s.keys) == 0 {
		return false
	}
	own, answered := row.Calls()
	if own == 0 {
		own = rowAsCall(row)
	}
	return s.keys[factKey(sensitiveCall, own)] || answered != 0 && s.keys[factKey(sensitiveCall, answered)]
}

// SharesMessage reports whether the row is of the same message as such a call or result. The columns
// that describe a whole message may then hold a copy too.
func (s Sensitive) SharesMessage(row *cache.Row) bool {
	return len(s.keys) > 0 && s.keys[factKey(sensitiveMessage, hashOf(row.MessageID()))]
}
