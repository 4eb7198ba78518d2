package redact

import "bytes"

// maxCommandReads is how many times over a text may be read as commands that overlap.
const maxCommandReads = 8

// commandLine proposes what c says is secret in the command whose program is text[start:end].
func (sc *scanner) commandLine(c *command, start, end int) {
	s := sc.text
	isMember := at(s, start-1) == '.' && c.operand != 0
	followsGutter := start == 1 || lineBreak[at(s, start-2)] || digit[at(s, start-2)]
	isLaterWord := at(s, start-1) == '_' || at(s, start-1) == '-' && !followsGutter
	if !startsWord(s, start) || isLaterWord || isMember {
		return
	}
	if !c.mayFollow(s, skipAny(s, end, ".exe")) {
		return
	}
	if c.part == pipedText && bytes.IndexByte(upTo(s, end+maxEcho)[end:], '|') < 0 {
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

// applyCommand proposes the secrets among a command's words, of which the first is its program.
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
		sc.proposeOperands(c, words[first+1:])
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
			sc.proposeArgument(c, word{start + valueStart, end})
		case i+1 < len(words) && !isFlag(s, words[i+1]):
			sc.proposeArgument(c, words[i+1])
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
		isGroup := len(flag) <= 4 || c.part == afterColon // and no word, such as -help
		return len(flag), isGroup && c.flags.hasExactly([]byte{'-', flag[len(flag)-1]})
	}
	isLongFlag := lower.all(flag[1:]) && credentialParts.hasPartOf(flag) // -password
	return 2, c.flags.hasExactly(flag[:2]) && !isLongFlag
}

// proposeOperands proposes the chosen ones of the arguments that are no flags.
func (sc *scanner) proposeOperands(c *command, arguments []word) {
	s := sc.text
	var last word
	count := 0
	for _, w := range arguments {
		if redirection[at(s, digit.skip(s[:w.end], w.start))] && c.part != afterArrow {
			break
		}
		isWindowsFlag := at(s, w.start) == '/' && bytes.IndexByte(s[w.start:w.end], ':') > 0
		if isFlag(s, w) || isWindowsFlag {
			continue
		}
		count++
		last = w
		isPair := c.part == wholeArgument && at(s, identifier.skip(s[:w.end], w.start)) == '=' && c.unsure
		if c.operand == anyOperand || c.operand == count && !isPair {
			sc.proposeArgument(c, w)
		}
	}
	if c.operand == lastOperand {
		sc.proposeArgument(c, last)
	}
}

var (
	redirection = setOf("<>")
	partMarks   = [...]string{
		afterColon: ":,", afterEquals: "=", afterPercent: "%", afterSlash: "/", afterPassTag: ":",
		afterArrow: ">",
	}
)

// proposeArgument proposes the part of an argument that c says is secret.
func (sc *scanner) proposeArgument(c *command, w word) {
	s := sc.text
	start, end := unquote(s, w.start, w.end)
	isQuoted := start > w.start
	if !isQuoted {
		end = max(start, trailing.skipBack(s, end))
	}
	switch c.part {
	case wholeArgument, pipedText:
	case cookieValues:
		eachSecretCookie(s[:end], start, func(start, end int) {
			sc.propose(candidate{form: argument, rule: CommandPassword, start: start, end: end})
		})
		return
	default:
		start, end = sc.secretPart(c.part, start, end)
	}
	text := upTo(s[start:end], maxJudged)
	if !alnum.any(text) || c.unsure && !loginName.covers(text) {
		return
	}
	found := candidate{form: argument, rule: CommandPassword, start: start, end: end}
	if start == w.start && c.part == wholeArgument {
		found.syntax = argumentSyntax // it is bare, so it may be a word of a sentence
	}
	sc.propose(found)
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

// passwordFlag proposes the word after the -p at text[start:end] of any program, if it can hardly be anything else.
func (sc *scanner) passwordFlag(start, end int) {
	s := upTo(sc.text, end+maxJudged)
	if !blank[at(s, start-1)] || equalFold(wordBefore(s, start), "mkdir") {
		return
	}
	start, end = unquote(s, end+1, shellWordEnd(s, end+1))
	if isPlainlyPassword(s[start:end]) {
		sc.propose(candidate{form: argument, rule: CommandPassword, start: start, end: end})
	}
}
