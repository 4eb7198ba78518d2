package redact

import "bytes"

// This file follows a secret into a command's input: through a pipe, a here-string or a here-document.

// maxPipeStages is how far down a pipeline a secret is followed.
const maxPipeStages = 2

// pipesToSecretReader reports whether the command that ends at i feeds one that reads a secret.
func (sc *scanner) pipesToSecretReader(i int) bool {
	s := upTo(sc.text, i+maxPipeline)
	var buffer [16]word
	for range maxPipeStages {
		if at(s, i) != '|' || at(s, i+1) == '|' {
			return false
		}
		var words []word
		words, i = readCommand(buffer[:0], s, whitespace.skip(s, skipShellSpacing(s, i+1)))
		if readsSecret(s, words) {
			return true
		}
	}
	return false
}

// maxEcho bounds how far after an echo its pipe may be.
const maxEcho = 1024

// maxPipeline bounds how much is read of the command that receives a secret.
const maxPipeline = 256

const textFilters wordList = "grep egrep rg sed awk tee jq"

func readsSecret(s []byte, words []word) bool {
	if len(words) == 0 || textFilters.has(words[0].text(s)) {
		return false
	}
	has := func(list wordList) bool {
		for _, w := range words {
			if list.has(w.text(s)) || list.hasExactly(w.text(s)) {
				return true
			}
		}
		return list == ""
	}
	for _, reader := range secretReaders {
		if has(reader[0]) && has(reader[1]) {
			return true
		}
	}
	return false
}

var commandStart = setOf("\n;|&<")

// hereString proposes the word after the <<< at i, or the lines of a here-document, if the command reads a secret.
func (sc *scanner) hereString(i int) {
	isHereString := hasAt(sc.text, i, "<<<")
	if !isHereString && !upper[at(sc.text, beforeDelimiter.skip(upTo(sc.text, i+6), i+2)+1)] {
		return // a shift
	}
	near := before(sc.text, i, maxPipeline)
	words, _ := readCommand(sc.words[:0], near, blank.skip(near, commandStart.findBack(near, len(near))))
	if !readsSecret(near, words) {
		return
	}
	if !isHereString {
		sc.hereDocument(i + len("<<"))
		return
	}
	words, _ = sc.wordsFrom(blank.skip(sc.text, i+len("<<<")))
	if len(words) > 0 {
		sc.proposeArgument(&command{part: pipedText}, words[0])
	}
}

var beforeDelimiter = setOf(" -'\"")

// hereDocument proposes the lines of a short here-document whose delimiter is at i.
func (sc *scanner) hereDocument(i int) {
	s := upTo(sc.text, i+maxPipeline)
	start := beforeDelimiter.skip(s, i)
	delimiter := s[start:identifier.skip(s, start)]
	var lines []word
	for l := lineAt(s, indexFrom(s, start, '\n')+1); l.indent >= 0 && len(delimiter) > 0; l = lineAt(s, l.next) {
		if bytes.Equal(s[l.text:l.end], delimiter) {
			for _, w := range lines {
				sc.proposeArgument(&command{part: pipedText}, w)
			}
			return
		}
		lines = append(lines, word{l.text, l.end})
	}
}
