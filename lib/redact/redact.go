// Package redact masks secrets in text and JSON.
//
// One pass over a text finds the few places where a secret could be (scan.go).
// Hand-written matchers look there and record spans, which are merged and
// replaced at the end, so every rule sees the original text. The built-in
// rules take linear time on any input.
package redact

// Mask replaces each secret.
const Mask = "[REDACTED]"

// A Redactor holds the rules. It is safe for concurrent use.
type Redactor struct {
	custom []customPattern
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
	return &Masker{custom: r.custom}
}

// A Masker applies a Redactor's rules, reusing its buffers.
//
// Each method returns its input itself if nothing matched, and otherwise the
// masked value and the rule behind each mask, both valid until the next call.
// An error means that a custom pattern gave up and the value must not be sent.
// It never quotes the value.
type Masker struct {
	custom []customPattern

	spans   []span
	err     error
	decoded [maxLayers + 1][]byte // the string being read in each layer of JSON
	runes   []rune
	out     []byte
	hits    []Rule
}

// Text masks raw text, which need not be UTF-8. Text that is JSON stays JSON.
func (m *Masker) Text(s []byte) (out []byte, hits []Rule, err error) {
	m.spans, m.err = m.spans[:0], nil
	m.findInText(s, 0)
	return m.replace(s)
}

// JSON masks a JSON value: secrets in its strings and keys, and the values of
// credential-named keys. The result is valid JSON.
func (m *Masker) JSON(doc []byte) (out []byte, hits []Rule, err error) {
	return m.maskDocument(doc, false)
}

// Fields is JSON for an object whose members are a row's columns. It leaves
// string members that are Exempt alone.
func (m *Masker) Fields(object []byte) (out []byte, hits []Rule, err error) {
	return m.maskDocument(object, true)
}

func (m *Masker) maskDocument(doc []byte, isRow bool) ([]byte, []Rule, error) {
	m.spans, m.err = m.spans[:0], nil
	if !m.findInJSON(doc, 0, isRow) {
		// The caller's mistake must not let the value through unread.
		return m.Text(doc)
	}
	return m.replace(doc)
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
