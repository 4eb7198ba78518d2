package redact

// This file finds the values of XML elements, and of pairs in which the name is itself a value.

var tagEnd = setOf("<>\n")

// elementText masks the text of the XML element whose opening tag goes on at i.
func (sc *scanner) elementText(n name, i int) {
	s := upTo(sc.text, i+maxElement)
	i = tagEnd.find(s, i)
	if at(s, i) != '>' {
		return
	}
	start := whitespace.skip(s, i+1)
	closing := "</"
	if hasAt(s, start, "<![CDATA[") {
		start += len("<![CDATA[")
		closing = "]]>"
	}
	end := indexFrom(s, start, closing[0])
	// Without its closing tag, <password> is a placeholder.
	if hasAt(s, end, closing) {
		sc.maskLiteral(n.valueAt(s, start), max(start, whitespace.skipBack(s, end)))
	}
}

const (
	maxElement = 1024
	// maxPairGap bounds how far the value of a pair may be from its name.
	maxPairGap = 240

	pairNameWords  wordList = "name key variable parameterkey header"
	pairValueWords wordList = "value default parametervalue"
)

var pairOpener = setOf(" \t\"'\\=:>")

// pairedValue masks the value of a pair in which the name is itself a value:
//
//	name: DB_PASSWORD        <add key="password" value="…"/>      variable "password" { default = "…" }
//	value: …                 <key>password</key><string>…         --name DB_PASSWORD --value …
func (sc *scanner) pairedValue(n name) {
	s := upTo(sc.text, n.end+maxPairGap)
	near := before(s, n.start, maxName)
	label := pairOpener.skipBack(near, len(near))
	if label == len(near) || !pairNameWords.has(wordBefore(near, label)) {
		return
	}
	if at(s, n.closed) == '>' && at(s, whitespace.skip(s, n.closed+1)) != '<' {
		sc.elementText(n, n.closed)
		return
	}
	for i := letter.find(s, n.end); i < len(s); {
		i += escapeTail(s, i)
		end := identifier.skip(s, i)
		word := s[i:end]
		switch {
		case s[i-1] == '<' && (pairValueWords.has(word) || equalFold(word, "string")):
			sc.elementText(n, end)
			return
		case pairValueWords.has(word) && introducesValue(s, i, end):
			v := n.valueAt(sc.text, skipSpacing(s, skipAny(s, blank.skip(s, nameCloser.skip(s, end)), ":", "=")))
			v.syntax = colonSyntax
			sc.maskValue(v)
			return
		case pairNameWords.has(word) && introducesValue(s, i, end):
			return
		}
		i = letter.find(s, end)
		if pairEnd.any(s[end:i]) || hasAt(s, i-2, "\n\n") {
			return
		}
	}
}

var pairEnd = setOf("}")

// introducesValue reports whether the word s[start:end] is a key or a flag, and not part of a sentence.
func introducesValue(s []byte, start, end int) bool {
	next := at(s, blank.skip(s, nameCloser.skip(s, end)))
	return next == ':' || next == '=' || s[start-1] == '-' && !alnum[at(s, start-2)]
}
