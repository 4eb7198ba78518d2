package redact

import "bytes"

// maxCommandReads is how many times over a text may be read as commands that overlap.
const maxCommandReads = 8

// commandLine masks what c says is secret in the command whose program is text[start:end].
func (sc *scanner) commandLine(c *command, start, end int) {
	s := sc.text
	if !startsWord(s, start) || at(s, start-1) == '-' || at(s, start-1) == '_' {
		return
	}
	if !c.mayFollow(s, skipAny(s, end, ".exe")) {
		return
	}
	if c.part == pipedText && bytes.IndexByte(upTo(s, end+maxElement)[end:], '|') < 0 {
		return
	}
	words, end := sc.wordsFrom(start)
	if c.part != pipedText || sc.pipesToSecretReader(end) {
		sc.applyCommand(c, words)
	}
}

var argumentStart = setOf(alphanumeric + " -\"'\\$./~@_!#%*+^?")

// mayFollow reports whether the command's arguments may follow its program, which ends at i. Most uses of a program's
// name fail this, before the rest is read.
func (c *command) mayFollow(s []byte, i int) bool {
	if mark, isQuoted := quoteAt(s, i); isQuoted {
		return at(s, mark+1) == ',' || hasAt(s, mark+1, " -")
	}
	if !blank[at(s, i)] {
		return isListItem(s, i)
	}
	verb := s[i+1 : identifier.skip(upTo(s, i+maxName), i+1)]
	return argumentStart[at(s, i+1)] && (c.verbs == "" || c.verbs.has(verb))
}

// wordsFrom reads the command at start. The words are valid until the next call.
func (sc *scanner) wordsFrom(start int) (words []word, end int) {
	read := &sc.readTo
	if start < read.command && read.commandBytes > maxCommandReads*len(sc.text) {
		return nil, start
	}
	sc.words, end = readCommand(sc.words[:0], sc.text, start)
	read.command = max(read.command, end)
	read.commandBytes += end - start
	return sc.words, end
}

// applyCommand masks the secrets among a command's words, of which the first is its program.
func (sc *scanner) applyCommand(c *command, words []word) {
	s := sc.text
	first := 0
	for c.when != "" && first < len(words) && !c.when.has(words[first].text(s)) {
		first++
	}
	if c.verbs != "" {
		first = 1
	}
	if first >= len(words) || c.verbs != "" && !c.verbs.has(words[1].text(s)) {
		return
	}
	if c.operand != 0 {
		sc.maskOperands(c, words[first+1:])
		return
	}
	for i, w := range words {
		start, end := unquote(s, w.start, w.end)
		if c.until.has(s[start:end]) {
			return
		}
		valueStart, takesSecret := c.flagValue(s[start:end])
		switch {
		case !takesSecret:
			continue
		case start+valueStart < end:
			sc.maskArgument(c, word{start + valueStart, end})
		case i+1 < len(words) && !isFlag(s, words[i+1]):
			sc.maskArgument(c, words[i+1])
		}
		if c.part == wholeArgument {
			return // a later flag of this name is another program's: sshpass -p SECRET ssh -p 22
		}
	}
}

func isFlag(s []byte, w word) bool {
	return at(s[:w.end], w.start) == '-' || bytes.HasPrefix(w.text(s), []byte("--"))
}

// flagValue reports whether a flag takes the secret, and where in it that starts. If that is at its end, the secret is
// the next word.
func (c *command) flagValue(flag []byte) (valueStart int, takesSecret bool) {
	equals := indexFrom(flag, 0, '=')
	if at(flag, 0) == '/' {
		equals = indexFrom(flag, 0, ':')
	}
	switch {
	case c.flags.hasExactly(flag[:equals]):
		return min(equals+1, len(flag)), true
	case len(flag) <= 2 || flag[0] != '-' || flag[1] == '-':
		return 0, false
	case len(flag) > 3 && c.joined.hasExactly(flag[:3]):
		return 3, true
	case c.joined.hasExactly(flag[:2]):
		return 2, true
	case letter.all(flag[1:]) && (len(flag) <= 5 || c.part == afterColon):
		return len(flag), c.part == afterColon && c.flags.hasExactly([]byte{'-', flag[len(flag)-1]})
	}
	isLongFlag := lower.all(flag[1:]) && credentialParts.hasPartOf(flag) // -password
	return 2, c.flags.hasExactly(flag[:2]) && !isLongFlag
}

// maskOperands masks the chosen ones of the arguments that are no flags.
func (sc *scanner) maskOperands(c *command, arguments []word) {
	s := sc.text
	var last word
	count := 0
	for _, w := range arguments {
		if redirection[at(s, digit.skip(s[:w.end], w.start))] && c.part != afterArrow {
			break
		}
		if isFlag(s, w) || at(s, w.start) == '/' && indexFrom(s[:w.end], w.start, ':') < w.end {
			continue
		}
		count++
		last = w
		isPair := c.part == wholeArgument && at(s, identifier.skip(s[:w.end], w.start)) == '=' && c.unsure
		if c.operand == anyOperand || c.operand == count && !isPair {
			sc.maskArgument(c, w)
		}
	}
	if c.operand == lastOperand {
		sc.maskArgument(c, last)
	}
}

var (
	redirection = setOf("<>")
	partMarks   = [...]string{afterColon: ":,", afterEquals: "=", afterPercent: "%", afterSlash: "/", afterPassTag: ":", afterArrow: ">"}
)

// maskArgument masks the part of an argument that c says is secret.
func (sc *scanner) maskArgument(c *command, w word) {
	s := sc.text
	start, end := unquote(s, w.start, w.end)
	isQuoted := start > w.start
	if !isQuoted {
		end = max(start, trailing.skipBack(s, end))
	}
	switch c.part {
	case wholeArgument, pipedText:
	case cookieValues:
		eachSecretCookie(s[:end], start, func(start, end int) { sc.add(start, end, CommandPassword) })
		return
	default:
		start, end = sc.secretPart(c.part, start, end)
	}
	text := upTo(s[start:end], maxJudged)
	if c.unsure && (!loginName.covers(text) || isExpression(text)) || isPortMapping(text) {
		return
	}
	mayBeProse := !isQuoted && start == w.start && c.part == wholeArgument
	if isSecretArgument(text) && (!mayBeProse || !isProseArgument(text, upTo(s[end:], maxJudged))) {
		sc.add(start, end, CommandPassword)
	}
}

// secretPart returns what follows the part's mark in text[start:end].
func (sc *scanner) secretPart(p part, start, end int) (partStart, partEnd int) {
	s := sc.text
	argument := s[start:end]
	mark := bytes.IndexAny(argument, partMarks[p])
	if mark < 0 || p == afterPassTag && string(argument[:mark]) != "pass" || hasAt(argument, mark, "://") {
		return end, end
	}
	if p == afterSlash {
		if user := bytes.TrimPrefix(argument[:mark], []byte("userid=")); len(user) == 0 || !identifier.all(user) {
			return end, end
		}
		if host := bytes.LastIndexByte(argument, '@'); host > mark {
			end = start + host
		}
	}
	if p == afterColon && mark == len(argument)-1 && looksSecret(argument[:mark]) {
		return start, end - 1 // a key in place of the user
	}
	return unquote(s, start+mark+1, end)
}

func isSecretArgument(text []byte) bool {
	return alnum.any(text) && !isPlaceholder(text) && !isExample(text) && text[0] != '@' || looksSecret(text)
}

// isProseArgument reports whether an unquoted argument is a word of a sentence or of a usage line.
func isProseArgument(text, after []byte) bool {
	if !labelByte.all(text) || !readsAsWords(text) {
		return false
	}
	return proseWords.has(text) || !lower.any(text) || lower.all(text) && continuesAsProse(after) || isLocation(text)
}

var portByte = setOf(numerals + ":./tcpud")

func isPortMapping(text []byte) bool { return portByte.all(text) && bytes.IndexByte(text, ':') > 0 }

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

// maxPipeline bounds how much is read of the command that receives a secret.
const maxPipeline = 256

const textFilters wordList = "grep egrep rg sed awk tee jq"

func readsSecret(s []byte, words []word) bool {
	if len(words) == 0 || textFilters.has(words[0].text(s)) {
		return false
	}
	has := func(list wordList) bool {
		for _, w := range words {
			if list.has(w.text(s)) {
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

// hereString masks the word after the <<< at i, or the lines of a here-document, if the command reads a secret.
func (sc *scanner) hereString(i int) {
	if !hasAt(sc.text, i, "<<<") && !upper[at(sc.text, beforeDelimiter.skip(upTo(sc.text, i+6), i+2)+1)] {
		return // a shift
	}
	near := before(sc.text, i, maxPipeline)
	words, _ := readCommand(sc.words[:0], near, blank.skip(near, commandStart.findBack(near, len(near))))
	if !readsSecret(near, words) {
		return
	}
	if !hasAt(sc.text, i, "<<<") {
		sc.hereDocument(i + len("<<"))
		return
	}
	words, _ = sc.wordsFrom(blank.skip(sc.text, i+len("<<<")))
	if len(words) > 0 {
		sc.maskArgument(&command{part: pipedText}, words[0])
	}
}

var beforeDelimiter = setOf(" -'\"")

// hereDocument masks the lines of a short here-document whose delimiter is at i.
func (sc *scanner) hereDocument(i int) {
	s := upTo(sc.text, i+maxPipeline)
	start := beforeDelimiter.skip(s, i)
	delimiter := s[start:identifier.skip(s, start)]
	var lines []word
	for l := lineAt(s, indexFrom(s, start, '\n')+1); l.indent >= 0 && len(delimiter) > 0; l = lineAt(s, l.next) {
		if bytes.Equal(s[l.text:l.end], delimiter) {
			for _, w := range lines {
				sc.maskArgument(&command{part: pipedText}, w)
			}
			return
		}
		lines = append(lines, word{l.text, l.end})
	}
}

// argv masks the secrets of the JSON array at start, which may be a command's words. If program is not empty, it is the
// word before them.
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

// argumentAfterName masks the item of a JSON array that follows a credential's flag or name.
func (sc *scanner) argumentAfterName(name []byte, w word) {
	v := value{name: name, kind: kindOfKey(name)}
	if name[0] != '-' && v.kind != headerName {
		v.kind = min(v.kind, weakName) // it may be a list of names
	}
	start, end := unquote(sc.text, w.start, w.end)
	v.start, _ = v.afterScheme(sc.text[:end], start)
	if pathName.all(name) && at(sc.text, start) != '-' {
		sc.maskLiteral(v, end)
	}
}
