package redact

import "bytes"

const secretDataKeys wordList = "data stringdata"

// manifest proposes the data of a Kubernetes Secret, if n is the value in its "kind: Secret". The data may come first.
func (sc *scanner) manifest(n name) {
	s := sc.text
	near := before(s, n.start, maxName)
	if string(n.text(s)) != "Secret" || string(wordBefore(near, pairOpener.skipBack(near, len(near)))) != "kind" {
		return
	}
	floor := sc.readTo.manifest
	if n.start < floor {
		return
	}
	kind := lineAt(s, floor+bytes.LastIndexByte(s[floor:n.start], '\n')+1)
	if key, _ := kind.member(s); string(key) != "kind" {
		sc.readTo.manifest = kind.end
		sc.oneLineManifest(max(floor, kind.start), kind.end)
		return
	}
	l := kind
	for l.start > floor && !startsItem(s, l, kind) && sameObject(s, lineBefore(s, l.start), kind) {
		l = lineBefore(s, l.start)
	}
	inData := false
	for l.start <= kind.start || sameObject(s, l, kind) && !startsItem(s, l, kind) {
		key, valueStart := l.member(s)
		if l.indent == kind.indent && len(key) > 0 {
			inData = secretDataKeys.has(key)
			sc.inlineData(inData, valueStart, l.end)
		} else if inData && at(s, l.text) != '#' {
			sc.dataValue(valueStart, l.end)
		}
		sc.readTo.manifest = l.next
		l = lineAt(s, l.next)
	}
}

// sameObject reports whether a line can belong to the object that has the given kind.
func sameObject(s []byte, l, kind line) bool {
	if l.indent < 0 || hasAt(s, l.text, "---") || hasAt(s, l.text, "```") {
		return false
	}
	if l.text == l.end || l.indent > kind.indent || s[l.text] == '#' {
		return true
	}
	key, _ := l.member(s)
	return l.indent == kind.indent && string(key) != "kind" && (len(key) > 0 || s[l.text] == '}')
}

// startsItem reports whether a line is the first of an object in a list of objects.
func startsItem(s []byte, l, kind line) bool {
	return l.indent == kind.indent && hasAt(s, l.text-2, "- ")
}

// dataValue proposes one value of a Secret's data, or one line of it.
func (sc *scanner) dataValue(start, end int) {
	s := sc.text
	start, end = unquote(s, start, start+len(bytes.TrimRight(s[start:end], ", ")))
	if alnum.any(s[start:end]) {
		sc.propose(candidate{form: argument, rule: CredentialAssignment, start: start, end: end})
	}
}

// inlineData proposes data that is written as {a: b} on its key's line.
func (sc *scanner) inlineData(isData bool, start, end int) {
	if isData && at(sc.text, start) == '{' && !hasAt(sc.text, start, "{{") && alnum.any(sc.text[start:end]) {
		sc.add(start, containerEnd(sc.text[:end], start), CredentialAssignment)
	}
}

// oneLineManifest proposes the data in a line of JSON, such as kubectl's last-applied-configuration.
func (sc *scanner) oneLineManifest(start, end int) {
	s := sc.text[:end]
	for i := indexFrom(s, start, '{'); i < end; i = indexFrom(s, i+1, '{') {
		near := before(s, i, maxName)
		if secretDataKeys.has(wordBefore(near, pairOpener.skipBack(near, len(near)))) {
			sc.inlineData(true, i, containerEnd(s, i))
			i = containerEnd(s, i) - 1
		}
	}
}
