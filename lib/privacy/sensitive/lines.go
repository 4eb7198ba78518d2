package sensitive

import (
	"bytes"
	"slices"

	"hypkit/lib/privacy/touch"
)

// This file masks the lines of a sensitive file that stand among other text.

// ShowsFile reports whether any of the lines that a result shows are a sensitive file's.
func ShowsFile(shown []touch.Shown) bool {
	return slices.ContainsFunc(shown, func(s touch.Shown) bool { return IsFile(s.Name) })
}

// Lines masks the lines of a result that stand under a sensitive file's name. The name stays.
func Lines(text []byte, shown []touch.Shown) (m Masked) {
	shown = slices.DeleteFunc(slices.Clone(shown), func(s touch.Shown) bool { return !IsFile(s.Name) })
	copied := 0
	for _, s := range shown {
		start, end := withContext(text[copied:], s.Start-copied, s.End-copied, s.Name)
		if start < end {
			m.keep(text[copied : copied+start])
			m.linesOf(s.Name, text[copied+start:copied+end])
			copied += end
		}
	}
	m.keep(text[copied:])
	return m
}

// withContext widens a range of a search's hits by the lines around it that start with the name and a dash. Without
// their numbers, touch can't know those from other text.
func withContext(text []byte, start, end int, name string) (wideStart, wideEnd int) {
	if end <= 0 {
		return 0, 0
	}
	start = max(start, 0)
	context := []byte(name + "-")
	for start > 0 {
		previous := bytes.LastIndexByte(text[:start-1], '\n') + 1
		if !bytes.HasPrefix(text[previous:], context) {
			break
		}
		start = previous
	}
	for line := range bytes.Lines(text[end:]) {
		if !bytes.HasPrefix(line, context) {
			break
		}
		end += len(line)
	}
	return start, end
}

// linesOf masks a file's lines, but for their heading or the name and number before each.
func (m *Masked) linesOf(name string, lines []byte) {
	unlabelled := 0 // how many bytes at the start of lines are yet to be taken
	for line := range bytes.Lines(lines) {
		label := labelOf(name, line)
		if len(label) == 0 {
			unlabelled += len(line)
			continue
		}
		m.take(lines[:unlabelled])
		m.keep(label)
		m.take(line[len(label):])
		lines = lines[unlabelled+len(line):]
		unlabelled = 0
	}
	m.take(lines)
}

// labelOf returns the start of a line that only says whose it is: all of a heading, or "name:12:".
func labelOf(name string, line []byte) []byte {
	for _, heading := range []string{"+++ b/", "+++ ", "==> ", "--- ", "=== "} {
		rest, isHeading := bytes.CutPrefix(line, []byte(heading+name))
		if isHeading && len(bytes.Trim(rest, " <=-\r\n")) == 0 {
			return line
		}
	}
	rest, hasName := bytes.CutPrefix(line, []byte(name))
	if !hasName || len(rest) == 0 || rest[0] != ':' && rest[0] != '-' {
		return nil
	}
	afterNumber, isNumbered := bytes.CutPrefix(bytes.TrimLeft(rest[1:], "0123456789"), rest[:1])
	if isNumbered {
		return line[:len(line)-len(afterNumber)]
	}
	return line[:len(name)+1]
}

// Prompt masks what a user's message has of sensitive files and printed secrets. Nothing that they typed goes, unless
// it is a command that writes to such a file.
func Prompt(text []byte, prompt touch.Prompt) (m Masked) {
	if hasWritingCommand(prompt.Call, text) {
		m.take(text)
		return m
	}
	if len(prompt.Attached) == 0 && prompt.OutputStart == 0 {
		return Masked{Text: text}
	}
	copied := 0
	for _, attached := range prompt.Attached {
		if attached.Start >= copied && IsFile(attached.Name) {
			m.keep(text[copied:attached.Start])
			m.take(text[attached.Start:attached.End])
			copied = attached.End
		}
	}
	output := max(copied, prompt.OutputStart)
	switch {
	case prompt.OutputStart == 0:
		m.keep(text[copied:])
	case OfCommands(prompt) != None:
		m.keep(text[copied:output])
		m.take(text[output:])
	default:
		lines := Lines(text[output:], touch.InResult(text[output:]))
		m.keep(text[copied:output])
		m.keep(lines.Text)
		m.Taken = append(m.Taken, lines.Taken...)
	}
	return m
}

// OfCommands is OfCall for the commands that a user ran from the prompt.
func OfCommands(prompt touch.Prompt) Cause { return OfCall(touch.Call{Commands: prompt.Commands}, nil) }

// AwaitsFile reports whether a message attaches a sensitive file whose text is not in it, and so comes next.
func AwaitsFile(prompt touch.Prompt) bool {
	return slices.ContainsFunc(prompt.Attached, func(s touch.Shown) bool { return s.Start == s.End && IsFile(s.Name) })
}
