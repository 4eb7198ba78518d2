package redact

import "hypkit/lib/format/jsonscan"

// This file finds the secrets in JSON that another member of the same object or array gives away.

// siblings is what has been seen so far of an object or an array.
type siblings struct {
	// A pair gives a name and its value as two members: {"name":"DB_PASSWORD","value":"…"}.
	pairKind  nameKind
	pairValue word
	// A browser's tool is told where to type, and what: {"element":"Password textbox","text":"…"}.
	isPasswordField bool
	typed           word
	// A Kubernetes Secret has a kind and its data, in either order.
	isSecret bool
	data     [2]int // where the values of "data" and "stringData" start
	// An array of strings may be a command's words, and the program may be another member of the object around it.
	program    word
	mayBeWords bool // one of its strings names a program or a credential
}

// enter notes that a container starts under a key, and returns what it takes over from this one.
func (s *siblings) enter(key []byte, start int) siblings {
	inner := siblings{program: s.program}
	switch string(key) {
	case "data":
		s.data[0] = start
	case "stringData":
		s.data[1] = start
	case "value":
		inner.pairKind = s.pairKind // OTLP wraps it: "value":{"stringValue":"…"}
	}
	return inner
}

// note remembers what a string says about the container that it is in.
func (r *jsonReader) note(s *siblings, key, text []byte, contents word) {
	switch string(key) {
	case "":
		s.mayBeWords = s.mayBeWords || r.index.knowsWord(text)
	case "name", "Name", "key", "Key", "ParameterKey", "header":
		s.pairKind = max(s.pairKind, r.kindOfKey(text))
		s.isPasswordField = s.isPasswordField || namesPasswordField(text)
	case "element", "selector", "locator", "target", "field", "label", "placeholder":
		s.pairKind = max(s.pairKind, r.kindOfKey(text))
		s.isPasswordField = s.isPasswordField || len(text) <= maxJudged && passwordWords.hasPartOf(text)
	case "value", "Value", "ParameterValue", "stringValue":
		s.pairValue = contents
		s.typed = contents
	case "text":
		s.typed = contents
	case "kind":
		s.isSecret = string(text) == "Secret"
	case "command", "cmd", "program":
		s.program = contents
	}
}

// namesPasswordField tells "Password field" from the names of other things, such as PASSWORD_FILE.
func namesPasswordField(name []byte) bool {
	last, start := lastWord(name, len(name))
	return wordList("field input box textbox").has(last) && passwordWords.hasPartOf(before(name, start, maxName))
}

// findAmong applies the rules that need all of the container at start.
func (r *jsonReader) findAmong(s *siblings, start int) {
	if s.pairKind != plainName {
		r.proposeString(s.pairKind, s.pairValue)
	}
	if s.isPasswordField {
		r.proposeString(strongName, s.typed)
	}
	for _, data := range s.data {
		if s.isSecret && data > 0 {
			r.secretData(data)
		}
	}
	if r.doc[start] == '[' && (s.mayBeWords || s.program.end > 0) {
		first := len(r.spans)
		r.argv(r.doc, start, s.program)
		r.noteSecrets(r.doc, first)
	}
}

// secretData proposes the strings of the Secret's data at start, and keeps their names.
func (r *jsonReader) secretData(start int) {
	data := jsonscan.New(r.doc[start:])
	for range data.Members() {
		valueStart := start + data.Offset()
		if value := data.Value(); value.IsString() {
			r.proposeString(strongName, word{valueStart + 1, valueStart + len(value) - 1})
		}
	}
}
