package redact

import (
	"bytes"

	"hypkit/lib/format/jsonscan"
)

// maxLayers bounds how often JSON inside a JSON string is opened in turn.
const maxLayers = 8

// A jsonReader records the secrets of one JSON document. It hands each string, decoded, to the rules for text.
type jsonReader struct {
	*Masker
	json  jsonscan.Scanner
	doc   []byte
	layer int
}

// A member is what is known of a value from the key before it.
type member struct {
	key      []byte
	kind     nameKind
	isColumn bool // of a row
}

func opensLikeJSON(s []byte) bool {
	c := at(s, whitespace.skip(s, 0))
	return c == '{' || c == '[' || c == '"'
}

// findInJSON records the secrets of doc, and reports whether it is JSON or NDJSON. If not, it records nothing.
func (m *Masker) findInJSON(doc []byte, layer int, isRow bool) (wellFormed bool) {
	if m.isDull(doc) {
		return true
	}
	first := len(m.spans)
	r := jsonReader{Masker: m, json: *jsonscan.New(doc), doc: doc, layer: layer}
	if isRow {
		r.readObject(&siblings{}, true)
	}
	for r.json.Peek() != 0 {
		r.readValue(member{}, &siblings{})
	}
	if !r.json.Done() {
		m.spans = m.spans[:first]
	}
	return r.json.Done()
}

// maxDull bounds the documents that are worth testing with isDull. Longer ones seldom pass.
const maxDull = 512

// isDull reports whether a document need not be parsed: it has nothing for a finder, and no escape that could hide
// something.
func (m *Masker) isDull(doc []byte) bool {
	if len(doc) > maxDull || len(m.custom) > 0 || bytes.IndexByte(doc, '\\') >= 0 {
		return false
	}
	first := len(m.spans)
	m.scan(doc)
	m.spans = m.spans[:first]
	return !m.eventful
}

// readValue reads the next value, and notes what it says about the others in its container.
func (r *jsonReader) readValue(of member, seen *siblings) {
	next := r.json.Peek()
	start := r.json.Offset()
	switch next {
	case '"':
		r.readString(of, seen, start, r.json.Value())
	case '{', '[':
		r.readContainer(of, seen, start)
	default:
		isNumber := !r.json.Value().IsNull() && !letter[next]
		if isNumber && of.kind >= strongName {
			r.proposeWhole(jsonNumber, of, start, r.json.Offset())
		}
	}
}

func (r *jsonReader) readContainer(of member, seen *siblings, start int) {
	if of.kind >= strongName && isFilledContainer(r.doc, start) {
		ahead := r.json
		end := start + len(ahead.Value())
		if end == start || r.proposeWhole(container, of, start, end) {
			r.json = ahead
			return
		}
	}
	inner := seen.enter(of.key, start)
	if r.doc[start] == '{' {
		r.readObject(&inner, false)
	} else {
		for range r.json.Elements() {
			r.readValue(member{}, &inner)
		}
	}
	r.findAmong(&inner, start)
}

// proposeWhole proposes a value that is no string, so that its mask needs quotes.
func (r *jsonReader) proposeWhole(f form, of member, start, end int) bool {
	c := candidate{form: f, rule: CredentialField, doc: r.doc, start: start, end: end, owner: owner{name: of.key}}
	c.text = upTo(r.doc[start:end], maxSchema)
	if !r.propose(c) {
		return false
	}
	r.spans[len(r.spans)-1].quoting = 1
	return true
}

func (r *jsonReader) readObject(seen *siblings, isRow bool) {
	for key := range r.json.Members() {
		written, start := r.json.Key()
		r.findInString(nil, key, word{start + 1, start + len(written) - 1})
		r.readValue(member{key, r.kindOfKey(withoutColour(key)), isRow}, seen)
	}
}

func (r *jsonReader) kindOfKey(key []byte) nameKind {
	if !r.index.mayHoldName(key) {
		return plainName
	}
	return kindOfKey(key)
}

func (r *jsonReader) readString(of member, seen *siblings, start int, written jsonscan.Value) {
	if written == nil || of.isColumn && Exempt(string(of.key)) {
		return
	}
	contents := word{start + 1, start + len(written) - 1}
	text := r.doc[contents.start:contents.end]
	if bytes.IndexByte(text, '\\') >= 0 {
		r.decoded[r.layer] = written.AppendText(r.decoded[r.layer][:0])
		text = r.decoded[r.layer]
	}
	r.note(seen, of.key, text, contents)
	if of.kind != plainName && r.proposeString(of.kind, contents) {
		return
	}
	r.findInString(of.key, text, contents)
}

// proposeString proposes all of a string, if a name of this kind makes it a secret.
func (r *jsonReader) proposeString(kind nameKind, contents word) bool {
	text := withoutColour(jsonEscapes.decoded(r.doc[contents.start:contents.end]))
	c := candidate{form: jsonString, rule: CredentialField, doc: r.doc, start: contents.start, end: contents.end}
	if !kind.covers(text) || !r.propose(c) {
		return false
	}
	r.noteSecret(text)
	return true
}

// inert bytes make no cue matter, unless they are a long run.
var inert = setOf(alphanumeric + "_.")

// isInert reports whether a string is a short word or a UUID, as most are. No built-in finder has anything to do there.
func isInert(text []byte) bool {
	return len(text) < minRun && inert.all(text) || len(text) == uuidLength && isUUIDAt(text, 0)
}

// findInString records the secrets of a string whose contents decode to text.
func (r *jsonReader) findInString(key, text []byte, contents word) {
	if isInert(text) && len(r.custom) == 0 && !r.mayHoldCopy(text) {
		return
	}
	first := len(r.spans)
	r.key = key
	r.findInText(text, r.layer+1)
	r.key = nil
	found := r.mergeFrom(first)
	jsonEscapes.mapBack(found, r.doc[contents.start:contents.end], contents.start)
	for i := range found {
		if found[i].quoting > 0 {
			found[i].quoting++
		}
	}
}

// An atom is a string, a number or a literal of a JSON document. A string's place leaves out its quotes.
type atom struct {
	word
	isString bool
	object   int // where the object starts of which it is a key, or notAKey
}

const notAKey = -1

// eachAtom visits the atoms of the next value, in order.
func eachAtom(json *jsonscan.Scanner, visit func(atom)) {
	next := json.Peek()
	start := json.Offset()
	switch next {
	case '{':
		for range json.Members() {
			key, keyStart := json.Key()
			visit(atom{word{keyStart + 1, keyStart + len(key) - 1}, true, start})
			eachAtom(json, visit)
		}
	case '[':
		for range json.Elements() {
			eachAtom(json, visit)
		}
	default:
		value := json.Value()
		if value.IsString() {
			visit(atom{word{start + 1, start + len(value) - 1}, true, notAKey})
		} else if value != nil {
			visit(atom{word{start, start + len(value)}, false, notAKey})
		}
	}
}

// eachAtomOf is eachAtom for all of a text that is JSON or NDJSON.
func eachAtomOf(doc []byte, visit func(atom)) {
	for json := jsonscan.New(doc); json.Peek() != 0; {
		eachAtom(json, visit)
	}
}
