package touch

import "strings"

// This file splits a script into commands and words. It is no library's job, because a shell's parser
// refuses what this must get through: zsh, PowerShell, Python, and a command with a slip in it.

// simpleCommand is a command with no pipe or list in it.
type simpleCommand struct {
	words           []string // without their quotes
	inputs, outputs []string // the files of its redirections
	stdin           []string // its here-documents
	// inner are the subshells and substitutions in it, each a list of commands.
	inner   [][]simpleCommand
	isPiped bool // into another
}

// lexer is a position in a script.
type lexer struct {
	rest  string
	depth int
}

// deepestGroup bounds the parentheses within parentheses. Deeper ones only separate commands.
const deepestGroup = 32

// substituted stands in a word for the output of a substitution.
const substituted = "${_}"

func splitCommands(script string) []simpleCommand { return (&lexer{rest: script}).commands(0) }

// heredoc is a here-document whose text begins on the next line.
type heredoc struct {
	command  int
	end      string
	isQuoted bool
}

// commands reads up to the closer, or to the end if that is 0.
func (l *lexer) commands(closer byte) []simpleCommand {
	const usualCommands, usualWords = 4, 8
	all := make([]simpleCommand, 1, usualCommands)
	var heredocs []heredoc
	for l.skipSpace(); l.rest != ""; l.skipSpace() {
		current := &all[len(all)-1]
		switch c := l.rest[0]; {
		case c == closer && closer != 0:
			l.rest = l.rest[1:]
			return all
		case c == '#':
			l.rest = l.rest[lineEnd(l.rest):]
		case c == '(' && l.depth < deepestGroup:
			l.group(current, 1, ')')
		case strings.HasPrefix(l.rest, "<<") && !strings.HasPrefix(l.rest, "<<<"):
			l.rest = strings.TrimLeft(l.rest[2:], "- ")
			isQuoted := strings.IndexAny(l.rest, `'"\`) == 0
			heredocs = append(heredocs, heredoc{len(all) - 1, l.word(current, closer), isQuoted})
		case startsRedirection(l.rest):
			l.redirection(current, closer)
		case strings.IndexByte(";&|\n()", c) >= 0:
			current.isPiped = c == '|' && !strings.HasPrefix(l.rest, "||")
			l.rest = strings.TrimLeft(l.rest[1:], "|")
			if c == '\n' {
				l.heredocs(all, heredocs)
				heredocs = nil
			}
			all = append(all, simpleCommand{})
		default:
			if current.words == nil {
				current.words = make([]string, 0, usualWords)
			}
			current.words = append(current.words, l.word(current, closer))
		}
	}
	return all
}

func (l *lexer) skipSpace() {
	l.rest = strings.TrimLeft(l.rest, " \t\r")
	for strings.HasPrefix(l.rest, "\\\n") {
		l.rest = strings.TrimLeft(l.rest[2:], " \t\r")
	}
}

func lineEnd(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

// group reads a subshell or a substitution, whose opener takes that many bytes.
func (l *lexer) group(in *simpleCommand, opener int, closer byte) {
	l.rest = l.rest[opener:]
	l.depth++
	in.inner = append(in.inner, l.commands(closer))
	l.depth--
}

// startsRedirection takes in the descriptor's number, as in 2>, which is no operand.
func startsRedirection(text string) bool {
	return text[0] == '<' || text[0] == '>' || strings.HasPrefix(text, "1>") || strings.HasPrefix(text, "2>")
}

func (l *lexer) redirection(in *simpleCommand, closer byte) {
	l.rest = strings.TrimLeft(l.rest, "12")
	afterOperator := strings.TrimLeft(l.rest, "<>|")
	operator := l.rest[:len(l.rest)-len(afterOperator)]
	isDescriptor := strings.HasPrefix(afterOperator, "&")
	l.rest = strings.TrimLeft(afterOperator, "& \t")
	target := l.word(in, closer)
	switch {
	case isDescriptor && len(target) <= 1:
	case operator == "<<<":
		in.stdin = append(in.stdin, target)
	case operator == "<":
		in.inputs = append(in.inputs, target)
	default:
		in.outputs = append(in.outputs, target)
	}
}

func (l *lexer) heredocs(all []simpleCommand, heredocs []heredoc) {
	for _, h := range heredocs {
		body, length := l.rest, 0
		for line := range strings.Lines(body) {
			l.rest = l.rest[len(line):]
			if strings.TrimSpace(line) == h.end {
				break
			}
			length += len(line)
		}
		in := &all[h.command]
		in.stdin = append(in.stdin, body[:length])
		if !h.isQuoted && l.depth < deepestScript { // its substitutions are run
			(&lexer{body[:length], l.depth + 1}).quoted(in, &strings.Builder{}, 0)
		}
	}
}

var (
	endsWord = bytesOf(" \t\r\n;&|()<>")
	notPlain = bytesOf(" \t\r\n;&|()<>'\"\\$`")
)

// word reads one word, and adds the substitutions in it to the command.
func (l *lexer) word(in *simpleCommand, closer byte) string {
	plain := l.rest[:notPlain.index(l.rest)]
	l.rest = l.rest[len(plain):]
	if l.rest == "" || endsWord[l.rest[0]] { // as most do, which then need no copy
		return plain
	}
	var word strings.Builder
	word.WriteString(plain)
	for l.rest != "" {
		c := l.rest[0]
		switch {
		case c == closer && closer != 0, endsWord[c]:
			return word.String()
		case c == '\'':
			text, after, _ := strings.Cut(l.rest[1:], "'")
			word.WriteString(text)
			l.rest = after
		case c == '"':
			l.rest = l.rest[1:]
			l.quoted(in, &word, '"')
		default:
			l.character(in, &word)
		}
	}
	return word.String()
}

// quoted reads up to the closing quote, or to the end if that is 0.
func (l *lexer) quoted(in *simpleCommand, word *strings.Builder, quote byte) {
	for l.rest != "" {
		if l.rest[0] == quote && quote != 0 {
			l.rest = l.rest[1:]
			return
		}
		l.character(in, word)
	}
}

// character reads one character of a word, or an escaped one, or a substitution.
func (l *lexer) character(in *simpleCommand, word *strings.Builder) {
	mayNest := l.depth < deepestGroup
	switch {
	case l.rest[0] == '\\' && len(l.rest) > 1 && !continuesWindowsPath(word.String(), l.rest[1]):
		word.WriteByte(l.rest[1])
		l.rest = l.rest[2:]
	case mayNest && strings.HasPrefix(l.rest, "$("):
		l.group(in, 2, ')')
		word.WriteString(substituted)
	case mayNest && l.rest[0] == '`':
		l.group(in, 1, '`')
		word.WriteString(substituted)
	default:
		word.WriteByte(l.rest[0])
		l.rest = l.rest[1:]
	}
}

// continuesWindowsPath reports whether a backslash after the start of a word is Windows's separator.
func continuesWindowsPath(start string, next byte) bool {
	root, _, _ := strings.Cut(start[:min(len(start), len("..")+1)], `\`)
	isRoot := root == "." || root == ".." || root == "~" || len(root) == 2 && root[1] == ':'
	return isRoot && (isWordByte(next) || next == '.')
}
