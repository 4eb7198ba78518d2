package redact

import "bytes"

// This file reads the commands that are written as lists, in JSON, in YAML or in code.

// isListItem reports whether the word that ends at i is followed by a flag, as the next item of a YAML list.
func isListItem(s []byte, i int) bool {
	next := nextListItem(s, i)
	return next > i && at(s, skipAny(s, next, `"`, "'")) == '-'
}

// nextListItem returns where the item starts that follows the one ending at i, or i if there is none.
func nextListItem(s []byte, i int) int {
	if hasAt(s, i, ", ") {
		return i + len(", ")
	}
	line := skipAny(s, i, "\n", "\r\n")
	if item := blank.skip(s, skipGutter(s, line)); line > i && hasAt(s, item, "- ") {
		return item + len("- ")
	}
	return i
}

var listItemEnd = setOf(",]\r\n")

// readYAMLList appends the items that follow the one ending at i.
func readYAMLList(words []word, s []byte, i int) (_ []word, end int) {
	for len(words) < maxWords {
		start := nextListItem(s, i)
		if start == i {
			break
		}
		i = listItemEnd.find(upTo(s, start+maxJudged), start)
		if mark, isQuoted := quoteAt(s, start); isQuoted {
			i = quotedEnd(s, mark, mark-start)
		}
		words = append(words, word{start, i})
	}
	return words, i
}

var (
	argvGap     = setOf(" \t\r\n,[")
	argvItemEnd = setOf(",])}\n")
)

// skipArgvGap skips what lies between two strings of a list, which may be a line's number.
func skipArgvGap(s []byte, i int) int {
	for argvGap[at(s, i)] {
		i++
		if s[i-1] == '\n' {
			i = skipGutter(s, i)
		}
	}
	return i
}

// readArgv appends the items of a list of strings from i on. An item that is no string is an empty word.
func readArgv(words []word, s []byte, i int) (_ []word, end int) {
	for len(words) < maxWords {
		i = skipArgvGap(s, i)
		i = skipArgvGap(s, skipAny(s, i, `"args":`, "args:"))
		mark, isString := quoteAt(s, i)
		if isString {
			end = quotedEnd(s, mark, mark-i)
			words = append(words, word{i, end})
		} else {
			end = argvItemEnd.find(upTo(s, i+maxName), i)
			words = append(words, word{i, i})
		}
		i = whitespace.skip(s, end)
		if at(s, i) != ',' {
			break
		}
	}
	if last := words[len(words)-1]; last.start == last.end {
		words = words[:len(words)-1]
	}
	return words, i
}

// argv proposes the secrets of the JSON array at start, which may be a command's words. If program is not empty, it is
// the word before them.
func (sc *scanner) argv(doc []byte, start int, program word) {
	sc.text = doc
	sc.words, _ = readArgv(append(sc.words[:0], program), doc, start)
	for i, w := range sc.words {
		text := w.text(doc)
		for _, c := range sc.index.commandsOf(text) {
			if c.part != pipedText {
				sc.applyCommand(c, sc.words[i:])
			}
		}
		if i+1 < len(sc.words) && len(text) <= maxName && sc.index.mayHoldName(text) {
			sc.argumentAfterName(text, sc.words[i+1])
		}
	}
}

// commandsOf returns the entries for the program that a word names, by itself or by its path.
func (x *index) commandsOf(word []byte) []*command {
	name := before(word, len(word), maxListedWord)
	name = name[bytes.LastIndexByte(name, '/')+1:]
	var buffer [maxListedWord]byte
	return x.programs[string(appendLower(buffer[:0], name))]
}

// knowsWord reports whether a string is one word that names a program or a credential.
func (x *index) knowsWord(text []byte) bool {
	isWord := len(text) > 0 && len(text) <= maxJudged && !blank[text[0]] && !blank[at(text, 1)]
	return isWord && (len(x.commandsOf(text)) > 0 || x.mayHoldName(text))
}

// argumentAfterName proposes the item of a JSON array that follows a credential's flag or name.
func (sc *scanner) argumentAfterName(name []byte, w word) {
	v := value{owner: owner{name: name, kind: kindOfKey(name)}}
	if name[0] != '-' && v.kind != headerName {
		v.kind = min(v.kind, weakName) // it may be a list of names
	}
	start, end := unquote(sc.text, w.start, w.end)
	v.start, _ = v.afterScheme(sc.text[:end], start)
	if pathName.all(name) && at(sc.text, start) != '-' {
		sc.proposeLiteral(v, end)
	}
}
