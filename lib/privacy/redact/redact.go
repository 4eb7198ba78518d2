// Package redact masks secrets in text and JSON.
//
// One pass over a text finds the few places where a secret could be (scan.go).
// Hand-written matchers look there and record spans, which are merged and
// replaced at the end, so no rule's mask hides text from another. The built-in
// rules take linear time on any input.
package redact

import "github.com/dlclark/regexp2/v2"

// Mask replaces each secret.
const Mask = "[REDACTED]"

// A Redactor holds the rules. It is safe for concurrent use.
type Redactor struct {
	custom []*regexp2.Regexp
}

// New returns a Redactor with the built-in rules and the given patterns.
func New(custom []Pattern) (*Redactor, error) {
	compiled, err := compilePatterns(custom)
	if err != nil {
		return nil, err
	}
	return &Redactor{custom: compiled}, nil
}

// Masker returns a Masker for one goroutine.
func (r *Redactor) Masker() *Masker {
	return &Masker{redactor: r}
}

// A Masker applies a Redactor's rules, reusing its buffers.
//
// Each method returns its input itself if nothing matched, and otherwise the
// masked value and the rule behind each mask, both valid until the next call.
// An error means that a custom pattern gave up and the value must not be sent.
// It never quotes the value.
type Masker struct {
	redactor *Redactor

	custom     []*regexp2.Regexp // those of this pass
	spans      []span
	err        error
	decoded    [maxLayers][]byte // the string being read in each layer of JSON
	runes      []rune
	out, spare []byte
	hits       []Rule
}

// Text masks raw text, which need not be UTF-8. Text that is JSON stays JSON.
func (m *Masker) Text(s []byte) (out []byte, hits []Rule, err error) {
	return m.mask(s, asText)
}

// JSON masks a JSON value: secrets in its strings and keys, and the values of
// credential-named keys. The result is valid JSON.
func (m *Masker) JSON(doc []byte) (out []byte, hits []Rule, err error) {
	return m.mask(doc, asJSON)
}

// Fields is JSON for an object whose members are a row's columns. It leaves
// string members that are Exempt alone.
func (m *Masker) Fields(object []byte) (out []byte, hits []Rule, err error) {
	return m.mask(object, asRow)
}

type reading uint8

const (
	asText reading = iota
	asJSON
	asRow
)

// maxPasses bounds how often a value is read. A mask changes how its neighbours
// read, so the built-in rules look again until they find nothing new.
const maxPasses = 4

func (m *Masker) mask(s []byte, as reading) ([]byte, []Rule, error) {
	m.custom, m.hits, m.err = m.redactor.custom, m.hits[:0], nil
	for range maxPasses {
		m.spans = m.spans[:0]
		// Malformed JSON is the caller's mistake, but must not get through unread.
		if as == asText || !m.findInJSON(s, 0, as == asRow) {
			m.spans = m.spans[:0]
			m.findInText(s, 0)
		}
		if m.err != nil {
			return nil, nil, m.err
		}
		if len(m.spans) == 0 || !m.replace(s) {
			break
		}
		s, m.custom = m.out, nil
	}
	if len(m.hits) == 0 {
		return s, nil, nil
	}
	return s, m.hits, nil
}

// findInText records the secrets of a text that lies inside layer JSON strings.
func (m *Masker) findInText(s []byte, layer int) {
	first := len(m.spans)
	isJSON := opensLikeJSON(s)
	if isJSON && layer < maxLayers && m.findInJSON(s, layer, false) {
		if len(m.custom) > 0 {
			m.findCustomAcrossJSON(s, first)
		}
		return
	}
	m.spans = scan(s, m.spans[:first])
	if len(m.custom) > 0 {
		m.findCustom(s)
	}
	if isJSON && layer == maxLayers && len(m.spans) > first {
		// Too deep to edit safely, so all of it goes.
		m.spans = append(m.spans[:first], span{end: len(s), rule: m.spans[first].rule})
	}
}
