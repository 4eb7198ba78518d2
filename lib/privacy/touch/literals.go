package touch

import "strings"

// listLiterals returns the quoted texts of a program in any common language, each under the word that
// stands before it: cmd for {cmd: "ls"} or cmd = 'ls', and open for open("x").
func listLiterals(program string) (all []argument) {
	key := ""
	for i := 0; i < len(program); {
		switch c := program[i]; {
		case c == '"' || c == '\'' || c == '`':
			text, length := readLiteral(program[i:])
			i += length
			if strings.HasPrefix(strings.TrimLeft(program[i:], " "), ":") && !strings.ContainsAny(text, " /") {
				key = text
				continue
			}
			all = append(all, argument{key: plainKey(key), text: text})
			key = ""
		case isWordByte(c):
			start := i
			for i < len(program) && isWordByte(program[i]) {
				i++
			}
			key = program[start:i]
		default:
			if !strings.ContainsRune(" \t\n:=([", rune(c)) {
				key = ""
			}
			i++
		}
	}
	return all
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// readLiteral returns the text of the literal that starts the source, and how many bytes it takes. But
// for a template, one ends with its line, so that an apostrophe in a comment hides nothing after it.
func readLiteral(source string) (text string, length int) {
	quote := source[0]
	var decoded strings.Builder
	for length = 1; length < len(source); length++ {
		c := source[length]
		if c == quote || c == '\n' && quote != '`' {
			return decoded.String(), length + 1
		}
		if c == '\\' && length+1 < len(source) {
			length++
			c = unescape(source[length])
		}
		decoded.WriteByte(c)
	}
	return decoded.String(), length
}

func unescape(c byte) byte {
	switch c {
	case 'n':
		return '\n'
	case 't':
		return '\t'
	}
	return c
}
