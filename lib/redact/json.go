package redact

import "bytes"

const (
	// maxLayers bounds how often JSON inside a JSON string is opened in turn.
	maxLayers = 8
	// maxContainers bounds the nesting that is told apart. Deeper containers share what is known of them.
	maxContainers = 1024
)

// layerBuffers are reused for each document of one layer.
type layerBuffers struct {
	decoded []byte // the string being read
	outer   []container
}

// A container is what has been seen so far of an object or an array.
type container struct {
	start int
	// A list of pairs gives a name and its value as two members: {"name":"DB_PASSWORD","value":"…"}.
	pairKind  nameKind
	pairValue word
	// A Kubernetes Secret has a kind and its data, in either order.
	isSecret bool
	data     [2]int // where the values of "data" and "stringData" start
	// An array of strings may be a command's words, and the program may be another member of the object around it.
	program    word
	mayBeWords bool // one of its strings names a program or a credential
}

// A jsonReader records the secrets of one JSON document.
type jsonReader struct {
	*Masker
	buffers *layerBuffers
	doc     []byte
	layer   int
	isRow   bool

	depth   int
	current container
	key     []byte   // of the value that comes next
	kind    nameKind // what that key says of it
}

// inert bytes make no cue matter, unless they are a long run.
var inert = setOf(alphanumeric + "_.")

// findInJSON records the secrets of doc, and reports whether doc consists of JSON's tokens. If not, it records nothing.
// The order of the tokens isn't checked, so NDJSON and fragments count too.
func (m *Masker) findInJSON(doc []byte, layer int, isRow bool) (wellFormed bool) {
	if len(m.custom) == 0 && m.isDull(doc) {
		return true
	}
	first := len(m.spans)
	r := jsonReader{Masker: m, buffers: &m.layers[layer], doc: doc, layer: layer, isRow: isRow}
	r.buffers.outer = r.buffers.outer[:0]
	for i := 0; i < len(doc); {
		end := i + 1
		switch doc[i] {
		case ' ', '\t', '\r', '\n', ':', ',':
		case '{', '[':
			end = r.open(i)
		case '}', ']':
			r.close()
		case '"':
			end = r.readString(i)
		default:
			end = r.readScalar(i)
		}
		if end == i {
			m.spans = m.spans[:first]
			return false
		}
		i = end
	}
	return true
}

// maxDull bounds the documents that are worth testing with isDull. Longer ones seldom pass.
const maxDull = 512

// isDull reports whether a document need not be parsed: it has nothing for a matcher, and no escape that could hide
// something.
func (m *Masker) isDull(doc []byte) bool {
	if len(doc) > maxDull || bytes.IndexByte(doc, '\\') >= 0 {
		return false
	}
	first := len(m.spans)
	m.scan(doc)
	m.spans = m.spans[:first]
	return !m.eventful
}

// endValue forgets the key whose value has been read.
func (r *jsonReader) endValue() {
	r.key = nil
	r.kind = plainName
}

// open reads the bracket at i, or masks its whole container, and returns where to go on.
func (r *jsonReader) open(i int) int {
	kind, key := r.kind, r.key
	r.endValue()
	if kind >= strongName && holdsSecrets(r.doc, i) {
		end := containerEnd(r.doc, i)
		r.spans = append(r.spans, span{start: i, end: end, rule: CredentialField, quoting: 1})
		return end
	}
	switch string(key) {
	case "data":
		r.current.data[0] = i
	case "stringData":
		r.current.data[1] = i
	case "value":
		kind = r.current.pairKind // OTLP wraps it: "value":{"stringValue":"…"}
	}
	r.depth++
	if r.depth <= maxContainers {
		r.buffers.outer = append(r.buffers.outer, r.current)
	}
	r.current = container{start: i, program: r.current.program}
	if string(key) == "value" {
		r.current.pairKind = kind
	}
	return i + 1
}

// close applies the rules that need all of a container.
func (r *jsonReader) close() {
	r.endValue()
	c := &r.current
	if c.pairKind != plainName && c.pairKind.covers(r.doc[c.pairValue.start:c.pairValue.end]) {
		r.add(c.pairValue.start, c.pairValue.end, CredentialField)
	}
	if c.isSecret {
		r.maskSecretData()
	}
	if r.depth > 0 && r.depth <= maxContainers && r.doc[c.start] == '[' && (c.mayBeWords || c.program.end > 0) {
		r.argv(r.doc, c.start, c.program)
	}
	*c = container{}
	if outer := r.buffers.outer; len(outer) > 0 && r.depth <= maxContainers {
		*c = outer[len(outer)-1]
		r.buffers.outer = outer[:len(outer)-1]
	}
	r.depth--
}

// maskSecretData masks the strings of a Kubernetes Secret's data, and keeps their names.
func (r *jsonReader) maskSecretData() {
	for _, start := range r.current.data {
		if start == 0 {
			continue
		}
		for i := jsonPunctuation.find(r.doc, start+1); at(r.doc, i) == '"'; {
			end := stringEnd(r.doc, i+1)
			if !isKeyEnd(r.doc, end) {
				r.add(i+1, end, CredentialField)
			}
			i = jsonPunctuation.find(r.doc, end+1)
		}
	}
}

// readScalar reads the number or literal at i. It returns its end, or i if there is none.
func (r *jsonReader) readScalar(i int) int {
	end := scalarEnd(r.doc, i)
	if r.kind >= strongName && !letter[r.doc[i]] {
		r.spans = append(r.spans, span{start: i, end: end, rule: CredentialField, quoting: 1})
	}
	r.endValue()
	return end
}

// readString reads the key or value whose quote is at i. It returns its end, or i if it has none.
func (r *jsonReader) readString(i int) int {
	doc := r.doc
	// Most strings are short words or UUIDs, with nothing to decode or scan.
	contents := word{i + 1, inert.skip(upTo(doc, i+minRun), i+1)}
	if at(doc, contents.end) == '-' && isUUIDAt(doc, contents.start) {
		contents.end = contents.start + uuidLength
	}
	isInert := at(doc, contents.end) == '"' && len(r.custom) == 0
	text := doc[contents.start:contents.end]
	if !isInert {
		text, contents.end = r.buffers.readString(doc, contents.start)
		if contents.end == len(doc) {
			return i
		}
	}
	if isKeyEnd(doc, contents.end) {
		r.readKey(text, contents, isInert)
	} else {
		r.readValue(text, contents, isInert)
		r.endValue()
	}
	return contents.end + 1
}

func (r *jsonReader) readKey(text []byte, contents word, isInert bool) {
	r.key = r.doc[contents.start:contents.end]
	if !isInert {
		r.findInString(text, contents)
		text = withoutColour(text)
	}
	r.kind = r.kindOfKey(text)
}

func (r *jsonReader) kindOfKey(key []byte) nameKind {
	if !r.index.mayHoldName(key) {
		return plainName
	}
	return kindOfKey(key)
}

func (r *jsonReader) readValue(text []byte, contents word, isInert bool) {
	r.noteMember(text, contents)
	switch {
	case r.kind != plainName && r.isCredential(withoutColour(text)):
		r.add(contents.start, contents.end, CredentialField)
	case isInert || r.isExempt():
	default:
		first := len(r.spans)
		r.findInString(text, contents)
		if len(r.spans) > first && r.holdsPublicValue(text) {
			// Encoded bytes can have a vendor's prefix anywhere within them, by chance.
			isEncoded := string(r.key) == "base64" && base64Std.all(text)
			r.dropFrom(first, func(sp span) bool {
				return sp.rule == RandomToken || isEncoded && sp.rule == OtherVendorKey && sp.start > contents.start
			})
		}
	}
}

// isCredential reports whether the key before a string makes all of it a secret.
func (r *jsonReader) isCredential(text []byte) bool {
	return r.kind.covers(text) && !r.isExempt() && !isVariableReference(text)
}

var variableName = setOf(alphanumeric + "_.:-")

// isVariableReference reports whether a string is ${NAME} or ${env:NAME}, and no more.
func isVariableReference(text []byte) bool {
	name, isOpened := bytes.CutPrefix(text, []byte("${"))
	name, isClosed := bytes.CutSuffix(name, []byte("}"))
	hasDefault := bytes.Contains(name, []byte(":-"))
	return isOpened && isClosed && len(name) >= 3 && variableName.all(name) && !hasDefault && isPlaceholder(text)
}

func (r *jsonReader) isExempt() bool { return r.isRow && r.depth == 1 && Exempt(string(r.key)) }

// holdsPublicValue reports whether the member's name says why its text looks random. Ingest writes bytes that are no
// text as {"base64":"…"}.
func (r *jsonReader) holdsPublicValue(text []byte) bool {
	return anyBase64.all(text) && (string(r.key) == "base64" || namesPublicValue(r.key))
}

// noteMember remembers what a string says about the container that it is in.
func (r *jsonReader) noteMember(text []byte, contents word) {
	c := &r.current
	switch string(r.key) {
	case "":
		c.mayBeWords = c.mayBeWords || r.index.knowsWord(text)
	case "name", "Name", "key", "Key", "ParameterKey", "header", "field", "label", "selector":
		c.pairKind = max(c.pairKind, r.kindOfKey(text))
	case "value", "Value", "ParameterValue", "stringValue":
		c.pairValue = contents
	case "kind":
		c.isSecret = string(text) == "Secret"
	case "command", "cmd", "program":
		c.program = contents
	}
}

// findInString records the secrets of a string whose contents decode to text.
func (r *jsonReader) findInString(text []byte, contents word) {
	first := len(r.spans)
	r.findInText(text, r.layer+1)
	if len(r.spans) == first {
		return
	}
	found := r.mergeFrom(first)
	jsonEscapes.mapBack(found, r.doc[contents.start:contents.end], contents.start)
	for i := range found {
		if found[i].quoting > 0 {
			found[i].quoting++
		}
	}
}

// readString returns the value of the string whose contents start at i, and the position of its closing quote, or
// len(doc). The value is valid until the next call.
func (b *layerBuffers) readString(doc []byte, i int) (text []byte, end int) {
	end = nextQuoteOrEscape(doc, i)
	if at(doc, end) != '\\' {
		return doc[i:end], end
	}
	b.decoded, end = appendString(b.decoded[:0], doc, i)
	return b.decoded, end
}
