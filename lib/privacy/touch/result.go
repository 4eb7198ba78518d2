package touch

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"hypkit/lib/format/jsonscan"
)

// Shown is a run of a result's lines that stand under one file's name.
type Shown struct {
	Name       string // as it was written
	Start, End int    // of the lines, names included, in the result's bytes
	InDiff     bool   // so the name may be relative to the top of the checkout
}

// InResult returns the files whose lines a result shows: search hits, diffs, and files under a heading.
// A list of names shows none.
func InResult(text []byte) []Shown { return inResult(text, 0) }

func inResult(text []byte, depth int) []Shown {
	var r resultReader
	hasColours := bytes.IndexByte(text, '\x1b') >= 0
	for line := range bytes.Lines(text) {
		r.start = r.end
		r.end += len(line)
		if hasColours {
			line = withoutColours(line)
		}
		line = withoutEnding(line)
		if depth < deepestScript && opensJSON(line) {
			r.readJSON(line, depth)
		}
		r.read(line)
		r.previous = line
	}
	return r.shown
}

// resultReader goes through a result line by line.
type resultReader struct {
	shown      []Shown
	start, end int // of the present line
	previous   []byte
	// continues, if set, reports whether a line still belongs to the file under the last heading.
	continues func(line []byte) bool
}

func (r *resultReader) read(line []byte) {
	if r.readHeading(line) {
		return
	}
	name := nameOfHit(line)
	isUnderHeading := r.continues != nil && r.continues(line)
	if isUnderHeading {
		r.shown[len(r.shown)-1].End = r.end
		return
	}
	r.continues = nil
	if name != nil {
		r.show(name, false)
	}
}

// show notes that the present line is of the named file.
func (r *resultReader) show(name []byte, inDiff bool) {
	if last := len(r.shown) - 1; last >= 0 && r.shown[last].Name == string(name) {
		isNext := r.shown[last].End >= r.start
		if isNext && r.shown[last].InDiff == inDiff {
			r.shown[last].End = r.end
			return
		}
	}
	r.shown = append(r.shown, Shown{string(name), r.start, r.end, inDiff})
}

// readHeading reports whether the line starts the lines of a file.
func (r *resultReader) readHeading(line []byte) bool {
	switch {
	case bytes.HasPrefix(line, []byte("+++ ")) && bytes.HasPrefix(r.previous, []byte("--- ")):
		for _, header := range [][]byte{r.previous, line} {
			if name := nameInDiff(header); string(name) != "/dev/null" {
				r.show(name, true)
				r.continues = isOfDiff
			}
		}
	case bannerName(line) != nil:
		r.show(bannerName(line), false)
		r.continues = isUnderBanner
	case isNumbered(line) && !isNumbered(r.previous) && isFileName(headingName(r.previous)):
		r.show(headingName(r.previous), false)
		r.continues = isNumbered
	default:
		return false
	}
	return true
}

// nameInDiff returns the name in "+++ b/name", less git's prefix and any date or quotes.
func nameInDiff(header []byte) []byte {
	name, _, _ := bytes.Cut(header[len("+++ "):], []byte("\t"))
	name = unquote(name)
	if len(name) > 2 && name[1] == '/' && bytes.IndexByte([]byte("abciw"), name[0]) >= 0 {
		return name[2:]
	}
	return name
}

// unquote undoes the quoting that git gives a name which is not ASCII.
func unquote(name []byte) []byte {
	if text, err := strconv.Unquote(string(name)); err == nil {
		return []byte(text)
	}
	return name
}

func isOfDiff(line []byte) bool {
	return len(line) == 0 || bytes.IndexByte([]byte(`+- @\`), line[0]) >= 0
}

// isUnderBanner lets search hits after a banner count for themselves, since nothing marks the file's end.
func isUnderBanner(line []byte) bool { return !bytes.Contains(nameOfHit(line), []byte("/")) }

// bannerName returns the name in a line such as "==> name <==" or "--- name ---", or nil.
func bannerName(line []byte) []byte {
	const width = len("==> ")
	isBanner := len(line) > 2*width && (line[0] == '=' || line[0] == '-') && line[width-1] == ' ' &&
		line[len(line)-width] == ' ' && line[len(line)-1] == line[0]
	if !isBanner || !isFileName(line[width:len(line)-width]) {
		return nil
	}
	return line[width : len(line)-width]
}

// headingName returns the name in a line such as "name", "name:" or "File: name".
func headingName(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimPrefix(line, []byte("File: ")), []byte(":"))
}

// isNumbered reports whether a line starts as "12:", "12-", "  12:", "L12:" or "  Line 12:" does.
func isNumbered(line []byte) bool {
	line = bytes.TrimPrefix(line, []byte("  "))
	line = bytes.TrimPrefix(bytes.TrimPrefix(line, []byte("Line ")), []byte("L"))
	digits := countDigits(line)
	return digits > 0 && digits < len(line) && (line[digits] == ':' || line[digits] == '-')
}

func countDigits(text []byte) (count int) {
	for count < len(text) && '0' <= text[count] && text[count] <= '9' {
		count++
	}
	return count
}

// nameOfHit returns the name in "name:12:text", "name-12-text" or "name:text", or nil.
func nameOfHit(line []byte) []byte {
	if len(line) == 0 || !mayBeInName(line[0]) || line[0] == ' ' {
		return nil
	}
	if bytes.IndexByte(line, ':') < 0 && bytes.IndexByte(line, '-') < 0 { // which is much quicker to ask
		return nil
	}
	hasSpace := false
	for i, c := range line[:min(len(line), longestPath)] {
		rest := line[i+1:]
		switch {
		case c == '-' && isLineNumber(rest, c) && hasExtension(line[:i]) && isFileName(line[:i]):
			return line[:i]
		case c == ':':
			showsText := countDigits(rest) < len(rest) // and not just a count
			if showsText && isFileName(line[:i]) && (!hasSpace || isLineNumber(rest, c)) {
				return line[:i]
			}
			return nil
		case !mayBeInName(c):
			return nil
		}
		hasSpace = hasSpace || c == ' '
	}
	return nil
}

func isLineNumber(text []byte, separator byte) bool {
	digits := countDigits(text)
	return digits > 0 && digits < len(text) && text[digits] == separator
}

// mayBeInName leaves out what is common in code and rare in a file's name.
func mayBeInName(c byte) bool {
	switch c {
	case '"', '`', '<', '>', '|', '=', ';', '{', '}', '*', ':':
		return false
	}
	return c >= ' '
}

// isFileName reports whether a text has a directory or an extension, and could be a name.
func isFileName(name []byte) bool {
	if len(name) == 0 || len(name) > longestPath || name[0] == ' ' {
		return false
	}
	if slices.ContainsFunc(name, func(c byte) bool { return !mayBeInName(c) }) {
		return false
	}
	return hasExtension(name) || bytes.IndexByte(name, '/') >= 0 && bytes.IndexByte(name, ' ') < 0
}

func hasExtension(name []byte) bool {
	dot := bytes.LastIndexByte(name, '.')
	extension := name[dot+1:]
	return dot >= 0 && countDigits(extension) < len(extension) && !bytes.ContainsAny(extension, " /()")
}

func opensJSON(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"`)) || bytes.HasPrefix(line, []byte(`[{"`))
}

// readJSON reads a line in which a client has wrapped a command's output, or listed a search's hits. The whole line
// then counts as each file's.
func (r *resultReader) readJSON(line []byte, depth int) {
	const deepest = 8
	var walk func(s *jsonscan.Scanner, level int)
	walk = func(s *jsonscan.Scanner, level int) {
		switch next := s.Peek(); {
		case next == '{' && level < deepest:
			r.readObject(s, func() { walk(s, level+1) })
		case next == '[' && level < deepest:
			for range s.Elements() {
				walk(s, level+1)
			}
		default:
			for _, inner := range inResult(s.Value().AppendText(nil), depth+1) {
				r.shown = append(r.shown, Shown{inner.Name, r.start, r.end, inner.InDiff})
			}
		}
	}
	walk(jsonscan.New(line), 0)
}

// The keys of an object that is a search's hit: one names the file, and another has its lines.
var (
	hitNameKeys  = setOf("path file filepath filename relativepath relativeworkspacepath")
	hitLinesKeys = setOf("content contents matches lines snippet text")
)

// readObject notes the file of an object that is a hit. readValue reads each value but that name.
func (r *resultReader) readObject(s *jsonscan.Scanner, readValue func()) {
	name, hasLines := "", false
	for member := range s.Members() {
		key, next := plainKey(string(member)), s.Peek()
		if hitNameKeys[key] && next == '"' {
			name = s.Value().Text()
			continue
		}
		hasLines = hasLines || hitLinesKeys[key] && (next == '"' || next == '[')
		readValue()
	}
	if hasLines && isFileName([]byte(name)) {
		r.shown = append(r.shown, Shown{name, r.start, r.end, false})
	}
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

func withoutColours(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	return colourCode().ReplaceAll(line, nil)
}

// withoutEnding is bytes.TrimRight, at a fraction of its cost for each line.
func withoutEnding(line []byte) []byte {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}
