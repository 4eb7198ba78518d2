// Package redact masks secrets in text and JSON. It can only remove text.
//
// A Redactor holds the rules, and each goroutine takes a Masker from it:
//
//	redactor, err := redact.New(nil)
//	masker := redactor.Masker(key)
//	out, hits, err := masker.Text([]byte("mysql -pHunter2 shop; export API_KEY=abc123; password=$PASS"))
//	// out is "mysql -p[REDACTED] shop; export API_KEY=[REDACTED]; password=$PASS"
//	// hits is CommandPassword, CredentialAssignment
//
// That text is masked in four steps:
//
//  1. One pass finds the cues, which are the few places where a secret could be (cue*.go). Here they are "mysql ",
//     "KEY=" and "password=".
//  2. Each cue's finder reads the text around it and proposes candidates (find_*.go). A finder knows a secret by its
//     shape, by a name beside it, or by the command that it is given to. Here there are three.
//  3. A candidate is dropped if a line of one table says so (exempt.go). "$PASS" is a shell variable.
//  4. The rest are merged and replaced (span.go). Nothing changes before that, so no mask hides text from a finder.
//
// The files with no prefix are the engine. It reads JSON string by string (json.go), undoes colour codes and escapes
// (decode.go), and finds the copies of secrets that it has met before (memory.go). Finders and exemptions share the
// tests of how a text looks (looks*.go), and the means to move about in it (text_*.go).
//
// The search is written by hand because it reads every byte that leaves the machine, three times as fast as
// Aho-Corasick. A regular expression also can't tell a password from a variable, or follow quotes through layers of
// escapes. The built-in rules take linear time on any input. Only custom patterns backtrack.
package redact

import "fmt"

// Version changes whenever the rules find more. The cache is then read again for secrets to remember.
const Version = 1

// Mask replaces each secret.
const Mask = "[REDACTED]"

// A Redactor holds the rules. It is safe for concurrent use.
type Redactor struct {
	custom   []*customPattern
	failures failureMemory
}

// New returns a Redactor with the built-in rules and the given patterns. It refuses a pattern that is empty, holds a
// control character, has an unknown flag or doesn't compile.
func New(custom []Pattern) (*Redactor, error) {
	compiled, err := compilePatterns(custom)
	if err != nil {
		return nil, err
	}
	return &Redactor{custom: compiled}, nil
}

// Masker returns a Masker for one goroutine, which makes and knows Fingerprints under the key.
func (r *Redactor) Masker(key Key) *Masker {
	return &Masker{redactor: r, scanner: scanner{hasher: newHasher(key)}}
}

// A Masker applies a Redactor's rules, reusing its buffers.
//
// Each method returns its input itself if nothing matched. Otherwise it returns the masked value and the rule behind
// each mask, both valid until the next call. Keys of a JSON object that masking would make equal are numbered.
//
// After an error, which is ErrPatternTimeout unless this package has a bug, the value must not be sent. The Masker can
// go on with the next.
type Masker struct {
	scanner
	redactor *Redactor

	custom  []*customPattern // the patterns of this pass
	err     error
	secrets []Secret          // that are masked in the value
	decoded [maxLayers][]byte // the JSON string being read, in each layer
	plain   []byte            // the text being read, without its colour codes
	runes   []rune            // the text being searched by custom patterns
	out     []byte
	next    []byte // the next pass writes here while it reads out
	hits    []Rule
}

// Remember has the later calls mask the copies of a memory's secrets, and no longer those of any other.
func (m *Masker) Remember(memory *Memory) { m.memories[0] = memory }

// Secrets returns what the built-in rules masked in the last value that is worth remembering, perhaps with repeats. It
// is valid until the next call.
func (m *Masker) Secrets() []Secret { return m.secrets }

// MayMaskMore reports whether this Masker may mask something in a value in which the built-in rules find nothing.
func (m *Masker) MayMaskMore() bool { return len(m.redactor.custom) > 0 || m.memories[0] != nil }

// Text masks raw text, which need not be UTF-8. Text that is JSON stays JSON.
func (m *Masker) Text(s []byte) (out []byte, hits []Rule, err error) {
	return m.mask(s, asText)
}

// JSON masks a JSON value: secrets in its strings and keys, and the values of credential-named keys. The result is
// valid JSON.
func (m *Masker) JSON(doc []byte) (out []byte, hits []Rule, err error) {
	return m.mask(doc, asJSON)
}

// Fields is JSON for an object whose members are a row's columns. It leaves string members that are Exempt alone.
func (m *Masker) Fields(object []byte) (out []byte, hits []Rule, err error) {
	return m.mask(object, asRow)
}

// An inputKind is what the caller says that a value is.
type inputKind uint8

const (
	asText inputKind = iota
	asJSON
	asRow
)

// maxPasses bounds how often a value is read. A mask changes how its neighbours read, and its secret may have
// copies, so the built-in rules look again until they find nothing new.
const maxPasses = 4

func (m *Masker) mask(s []byte, kind inputKind) (out []byte, hits []Rule, err error) {
	// A fault in a finder must cost one value, and not every export from then on.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in hypkit kept a value from being masked: %v", cause)
		}
	}()
	if m.index == nil {
		m.index = sharedIndex()
		m.exemptions = sharedExemptions()
	}
	m.custom = m.redactor.custom
	m.hits = m.hits[:0]
	m.secrets = m.secrets[:0]
	m.memories[1] = nil
	m.key = nil
	m.err = nil
	for range maxPasses {
		m.find(s, kind)
		if m.err != nil {
			return nil, nil, m.err
		}
		changed := m.replace(s)
		if !changed {
			break
		}
		s = m.out
		m.custom = nil
		m.memories[1] = NewMemory(fingerprintsOf(m.secrets))
	}
	if len(m.hits) == 0 {
		return s, nil, nil
	}
	return m.numberEqualKeys(s), m.hits, nil
}

// find records the secrets of a whole value.
func (m *Masker) find(s []byte, kind inputKind) {
	m.spans = m.spans[:0]
	if kind != asText {
		wellFormed := m.findInJSON(s, 0, kind == asRow)
		if wellFormed {
			return
		}
	}
	// Malformed JSON is the caller's mistake, but must not get through unread.
	m.findInText(s, 0)
}

// findInText records the secrets of a text that lies inside as many JSON strings as layer says.
func (m *Masker) findInText(s []byte, layer int) {
	first := len(m.spans)
	mayBeJSON := opensLikeJSON(s)
	if mayBeJSON && layer < maxLayers {
		wellFormed := m.findInJSON(s, layer, false)
		if wellFormed {
			m.findCustomAcrossJSON(s, first)
			return
		}
	}
	m.findInFlatText(s)
	if mayBeJSON && layer == maxLayers && len(m.spans) > first {
		// It is too deep to edit safely, so all of it goes.
		m.spans = append(m.spans[:first], span{end: len(s), rule: m.spans[first].rule})
	}
}

// findInFlatText records the secrets of a text that is not read as JSON.
func (m *Masker) findInFlatText(s []byte) {
	first := len(m.spans)
	m.scan(s)
	if !m.coloured {
		m.noteSecrets(s, first)
		m.findCustom(s)
		return
	}
	// Colour codes mislead the rules that go by surroundings. A key's prefix can be trusted, and may be harder to see
	// once the code before it is gone.
	m.dropFrom(first, func(sp span) bool { return !sp.rule.isVendorKey() })
	m.findCustom(s)

	first = len(m.spans)
	m.plain = colourCodes.appendDecoded(m.plain[:0], s)
	m.scan(m.plain)
	m.noteSecrets(m.plain, first)
	m.findCustom(m.plain)
	colourCodes.mapBack(m.mergeFrom(first), s, 0)
}
