package redact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A Pattern is a regular expression in JavaScript syntax, with its flags.
type Pattern struct {
	Pattern string `json:"pattern"`
	Flags   string `json:"flags"`
}

const (
	// searchTimeout bounds the search for one match, and valueTimeout all of a
	// pattern's searches in one string.
	searchTimeout = 2 * time.Second
	valueTimeout  = 20 * time.Second
	// backtrackSlots lets a repeated group cross about a megabyte.
	backtrackSlots = 8 << 20
)

func compilePatterns(patterns []Pattern) ([]*regexp2.Regexp, error) {
	var compiled []*regexp2.Regexp
	for i, p := range patterns {
		re, err := p.compile()
		if err != nil {
			return nil, fmt.Errorf("redaction.custom_patterns: pattern %d: %w", i+1, err)
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}

func (p Pattern) compile() (*regexp2.Regexp, error) {
	if p.Pattern == "" {
		return nil, errors.New("it is empty") // most likely a misspelt key
	}
	options := regexp2.ECMAScript
	for _, flag := range p.Flags {
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u':
			options |= regexp2.Unicode
		case 'v':
			if usesSetNotation(p.Pattern) {
				return nil, errors.New("the v flag's nested classes and set operations are not supported")
			}
			options |= regexp2.Unicode
		case 'g', 'd', 'y': // every match is masked, wherever it is
		default:
			return nil, fmt.Errorf("unknown flag %q", flag)
		}
	}
	re, err := regexp2.Compile(p.Pattern, options, regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = searchTimeout
	return re, nil
}

// usesSetNotation finds the syntax of the v flag that regexp2 would silently
// read as something else.
func usesSetNotation(pattern string) bool {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		switch {
		case inClass && (rest[0] == '[' || strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "&&") || strings.HasPrefix(rest, `\q`)):
			return true
		case rest[0] == '\\':
			i++
		case rest[0] == '[', rest[0] == ']':
			inClass = rest[0] == '['
		}
	}
	return false
}

// findCustom records the custom patterns' matches in s.
func (m *Masker) findCustom(s []byte) {
	m.runes = m.runes[:0]
	for _, r := range string(s) {
		m.runes = append(m.runes, r)
	}
	for i, re := range m.custom {
		if m.err != nil {
			return
		}
		if err := m.findPattern(re, s); err != nil {
			m.err = fmt.Errorf("redaction.custom_patterns: pattern %d gave up: %w", i+1, err)
		}
	}
}

func (m *Masker) findPattern(re *regexp2.Regexp, s []byte) error {
	runeAt, byteAt := 0, 0
	byteOffset := func(runeOffset int) int {
		for ; runeAt < runeOffset; runeAt++ {
			_, width := utf8.DecodeRune(s[byteAt:])
			byteAt += width
		}
		return byteAt
	}
	var firstMatch time.Time
	late := false
	err := re.FindRunesMatches(m.runes, 0, func(match regexp2.MatchView) bool {
		index, length, _ := match.GroupRange(0)
		start, end := byteOffset(index), byteOffset(index+length)
		if start < end && !withinMask(s, start, end) {
			m.spans = append(m.spans, span{start: start, end: end, rule: CustomPattern})
		}
		if firstMatch.IsZero() {
			firstMatch = time.Now()
		}
		late = time.Since(firstMatch) > valueTimeout
		return !late
	})
	// Only fixed errors are passed on, so that none can quote the text.
	switch {
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return regexp2.ErrBacktrackingStackLimit
	case err != nil || late:
		return regexp2.ErrMatchTimeout
	}
	return nil
}

func withinMask(s []byte, start, end int) bool {
	for i := end - len(Mask); i <= start; i++ {
		if hasAt(s, i, Mask) {
			return true
		}
	}
	return false
}

// findCustomAcrossJSON covers the matches in JSON text that no single string
// holds, such as "pin":\d+. It masks each string and number they touch whole,
// which keeps the text valid. The spans from first on are those of doc's strings.
func (m *Masker) findCustomAcrossJSON(doc []byte, first int) {
	known := first + len(m.mergeFrom(first))
	m.findCustom(doc)
	matches := slices.Clone(m.mergeFrom(known))
	m.spans = m.spans[:known]
	matches = slices.DeleteFunc(matches, func(match span) bool {
		_, covered := slices.BinarySearchFunc(m.spans[first:], match, func(sp, match span) int {
			if sp.start > match.start {
				return 1
			}
			return min(0, sp.end-match.end)
		})
		return covered
	})
	for i := 0; i < len(doc) && len(matches) > 0; {
		item := span{start: i, end: scalarEnd(doc, i), rule: CustomPattern, quoting: 1}
		if doc[i] == '"' {
			item.start, item.quoting = i+1, 0
			item.end = stringEnd(doc, i+1)
			i = item.end
		}
		i = max(i+1, item.end)
		for len(matches) > 0 && matches[0].end <= item.start {
			matches = matches[1:]
		}
		if item.start < item.end && len(matches) > 0 && matches[0].start < item.end {
			m.spans = append(m.spans, item)
		}
	}
}
