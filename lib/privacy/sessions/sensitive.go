package sessions

import (
	"cmp"
	"errors"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// This file notes the rows that are masked for where their text came from, and the secrets in all rows.

// rowID identifies a row that is no tool call with an id.
func rowID(row *cache.Row) uint64 { return xxh3.HashSeed(nil, row.Key) ^ row.Fingerprint() }

// maskNotes is what a scan learns for masking.
type maskNotes struct {
	causes  []causeOfRow
	secrets map[policy.SessionKey]secretSet
	orphans []orphan
	turns   []turn
	rows    map[FileSet]rowSets
}

type causeOfRow struct {
	row, message uint64 // the row may be a call's id, which stands for its result too
	cause        sensitive.Cause
}

// orphan is a result whose call this worker hasn't read. Its text is gone by the time that the call is known, so
// the secrets that it would then hold are worked out at once.
type orphan struct {
	call, message uint64
	session       policy.SessionKey
	secrets       []redact.Secret
}

func (n *maskNotes) merge(other *maskNotes) {
	n.causes = append(n.causes, other.causes...)
	n.orphans = append(n.orphans, other.orphans...)
	n.turns = append(n.turns, other.turns...)
	for files, sets := range other.rows {
		n.setsOf(files).harmless.Or(sets.harmless)
		n.setsOf(files).suspect.Or(sets.suspect)
	}
	for session, secrets := range other.secrets {
		for fingerprint, hasShape := range secrets.all {
			n.remember(session, redact.Secret{Fingerprint: fingerprint, HasShape: hasShape})
		}
	}
}

// maskReader fills one worker's maskNotes.
type maskReader struct {
	*maskNotes
	masker *redact.Masker
	calls  map[uint64]sensitive.Cause // that have been read and not yet answered

	row        *cache.Row
	session    policy.SessionKey
	group      *cache.RowGroup
	others     []otherColumn // of that group
	awaitsFile uint64        // the message whose next part is the text of a sensitive file
}

func newMaskReader(notes *maskNotes, key redact.Key) *maskReader {
	builtIn, _ := redact.New(nil) // only a custom pattern can fail
	return &maskReader{
		maskNotes: notes, masker: builtIn.Masker(key),
		calls: map[uint64]sensitive.Cause{},
	}
}

func (r *maskReader) read(row *cache.Row, session policy.SessionKey, c *content) {
	r.row = row
	r.session = session
	own, answered := row.Calls()
	if c.argumentsErr != nil { // they may name anything
		r.noteCause(cmp.Or(own, rowID(row)), sensitive.File)
	} else if len(c.arguments) > 0 {
		r.readCall(own, c)
	}
	switch c.role {
	case "tool":
		r.readResult(cmp.Or(answered, own), c.text, c.shown)
	case "user":
		r.readPrompt(c.text, c.prompt)
	case "assistant":
		r.readAgentsText(c.text)
	}
	textIsHarmless := r.readValue(c.text, r.masker.Text)
	argumentsAreHarmless := r.readValue(c.arguments, r.masker.JSON)
	r.noteHarmless(textIsHarmless && argumentsAreHarmless && c.argumentsErr == nil)
	r.readOtherColumns()
}

func (r *maskReader) noteCause(row uint64, cause sensitive.Cause) {
	r.causes = append(r.causes, causeOfRow{row, hashOf(r.row.MessageID()), cause})
}

// takeOut notes the secrets among the parts that are masked whole, and reports whether there are any parts.
func (r *maskReader) takeOut(masked sensitive.Masked) bool {
	for _, text := range masked.Taken {
		r.remember(r.session, r.masker.SecretsOfFile(text)...)
	}
	return len(masked.Taken) > 0
}

func (r *maskReader) readCall(id uint64, c *content) {
	cause := sensitive.OfCall(c.call, c.arguments)
	r.calls[id] = cause
	if cause != sensitive.None {
		r.noteCause(cmp.Or(id, rowID(r.row)), cause)
		r.takeOut(sensitive.Arguments(c.call, c.arguments))
		r.remember(r.session, r.masker.SecretsOfFile(c.text)...)
	}
}

func (r *maskReader) readResult(call uint64, text []byte, shown []touch.Shown) {
	if sensitive.ShowsFile(shown) {
		r.noteCause(rowID(r.row), sensitive.LinesOfResult)
		r.takeOut(sensitive.Lines(text, shown))
	}
	cause, isKnown := r.calls[call]
	delete(r.calls, call)
	switch {
	case call == 0:
	case !isKnown:
		secrets := append([]redact.Secret(nil), r.masker.SecretsOfFile(text)...)
		r.orphans = append(r.orphans, orphan{call, hashOf(r.row.MessageID()), r.session, secrets})
	case cause != sensitive.None:
		r.noteCause(call, cause)
		r.remember(r.session, r.masker.SecretsOfFile(text)...)
	}
}

func (r *maskReader) readPrompt(text []byte, prompt touch.Prompt) {
	if r.takeOut(sensitive.Prompt(text, prompt)) {
		r.noteCause(rowID(r.row), sensitive.LinesOfPrompt)
	}
	message := hashOf(r.row.MessageID())
	if message != 0 && message == r.awaitsFile {
		r.noteCause(rowID(r.row), sensitive.File)
		r.remember(r.session, r.masker.SecretsOfFile(text)...)
	}
	r.awaitsFile = 0
	if sensitive.AwaitsFile(prompt) {
		r.awaitsFile = message
	}
	r.noteUsersTurn(text, prompt)
}

// AddSensitiveCalls records tool calls that name a sensitive file.
func (x *Index) AddSensitiveCalls(calls []uint64) {
	var notes maskNotes
	for _, call := range calls {
		notes.causes = append(notes.causes, causeOfRow{row: call, cause: sensitive.File})
	}
	x.addCauses(&notes)
}

// addMaskNotes takes in the notes of every partition at once, since a call may be in another than its result.
func (x *Index) addMaskNotes(notes *maskNotes) error {
	x.addCauses(notes)
	for _, result := range notes.orphans {
		values, err := x.facts.Get(factKey(sensitiveRow, result.call))
		if err != nil {
			return err
		}
		for _, value := range values {
			notes.causes = append(notes.causes, causeOfRow{result.call, result.message, decodeCause(value)})
			notes.remember(result.session, result.secrets...)
		}
	}
	if err := x.addTurns(notes); err != nil {
		return err
	}
	x.addCauses(notes)
	return errors.Join(x.addSecrets(notes.secrets), x.addHarmless(notes))
}

func (x *Index) addCauses(notes *maskNotes) {
	var pending facts.Pending
	for _, c := range notes.causes {
		pending.Add(factKey(sensitiveRow, c.row), []byte{byte(c.cause)})
		if c.message != 0 {
			pending.Add(factKey(sensitiveMessage, c.message), []byte{byte(c.cause)})
		}
	}
	notes.causes = nil
	x.addFacts(&pending)
}

// decodeCause takes no value for a sensitive file, which was once the only cause.
func decodeCause(value []byte) sensitive.Cause {
	if len(value) == 0 {
		return sensitive.File
	}
	return sensitive.Cause(value[0])
}

// Masking is what the index knows for masking rows. It is safe for concurrent use.
type Masking struct {
	index  *Index
	causes map[uint64]sensitive.Cause // by the key of their fact
}

// Masking returns what the index knows for masking rows.
func (x *Index) Masking() (*Masking, error) {
	if !x.hasCalls {
		return nil, errors.New("the index of sessions was read without its tool calls")
	}
	m := &Masking{x, map[uint64]sensitive.Cause{}}
	add := func(key uint64, value []byte) { m.causes[key] = max(m.causes[key], decodeCause(value)) }
	return m, errors.Join(x.eachFact(sensitiveRow, add), x.eachFact(sensitiveMessage, add))
}

// Causes returns why a row's own text is masked, and why the columns are that describe its whole message.
func (m *Masking) Causes(row *cache.Row) (own, ofMessage sensitive.Cause) {
	if len(m.causes) == 0 {
		return sensitive.None, sensitive.None
	}
	call, answered := row.Calls()
	for _, id := range [...]uint64{call, answered, rowID(row)} {
		own = max(own, m.causes[factKey(sensitiveRow, id)])
	}
	return own, max(own, m.causes[factKey(sensitiveMessage, hashOf(row.MessageID()))])
}
