package redact

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/zeebo/xxh3"
)

// ErrPatternTimeout is matched by the error for a value on which a custom pattern ran out of time or of room to
// backtrack. The error never quotes the value.
var ErrPatternTimeout = errors.New("it backtracks too much on this text")

// The search for one match may take longer in a longer text. All of a pattern's searches in it may take ten times that.
const (
	minSearchTime     = 250 * time.Millisecond
	searchTimePerByte = 50 * time.Microsecond
	maxSearchTime     = 2 * time.Second
	searchesPerText   = 10
)

// A failureMemory holds the texts on which a pattern gave up, so that no copy of one costs that time again.
type failureMemory struct {
	hasAny atomic.Bool
	errors sync.Map // by the text's hash
}

func (f *failureMemory) recall(text []byte) error {
	if !f.hasAny.Load() {
		return nil
	}
	stored, _ := f.errors.Load(xxh3.Hash128(text))
	err, _ := stored.(error)
	return err
}

func (f *failureMemory) remember(text []byte, err error) {
	f.errors.Store(xxh3.Hash128(text), err)
	f.hasAny.Store(true)
}

// findCustom records the custom patterns' matches in s. If one gives up, it sets m.err and no more are tried.
func (m *Masker) findCustom(s []byte) {
	if len(m.custom) == 0 || m.err != nil {
		return
	}
	m.err = m.redactor.failures.recall(s)
	if m.err != nil {
		return
	}
	m.runes = m.runes[:0]
	for _, r := range string(s) {
		m.runes = append(m.runes, r)
	}
	for i, custom := range m.custom {
		re := custom.copies.Get().(*regexp2.Regexp)
		finished := m.findPattern(re, s)
		custom.copies.Put(re)
		if !finished {
			m.err = fmt.Errorf("redaction.custom_patterns: pattern %d gave up: %w", i+1, ErrPatternTimeout)
			m.redactor.failures.remember(s, m.err)
			return
		}
	}
}

// findPattern records one pattern's matches in s, whose runes are m.runes, and reports whether it found them all.
func (m *Masker) findPattern(re *regexp2.Regexp, s []byte) (finished bool) {
	runeAt, byteAt := 0, 0
	byteOffset := func(runeOffset int) int {
		for ; runeAt < runeOffset; runeAt++ {
			_, width := utf8.DecodeRune(s[byteAt:])
			byteAt += width
		}
		return byteAt
	}
	re.MatchTimeout = min(maxSearchTime, minSearchTime+time.Duration(len(s))*searchTimePerByte)
	var firstMatch time.Time
	late := false
	err := re.FindRunesMatches(m.runes, 0, func(match regexp2.MatchView) bool {
		index, length, _ := match.GroupRange(0)
		start := byteOffset(index)
		end := byteOffset(index + length)
		if !withinMask(s, start, end) {
			m.add(start, end, CustomPattern)
		}
		if firstMatch.IsZero() {
			firstMatch = time.Now()
		}
		late = time.Since(firstMatch) > searchesPerText*re.MatchTimeout
		return !late
	})
	return err == nil && !late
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
	if len(m.custom) == 0 {
		return
	}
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
	eachAtomOf(doc, func(a atom) {
		for len(matches) > 0 && matches[0].end <= a.start {
			matches = matches[1:]
		}
		if a.start == a.end || len(matches) == 0 || matches[0].start >= a.end {
			return
		}
		m.add(a.start, a.end, CustomPattern)
		if !a.isString {
			m.spans[len(m.spans)-1].quoting = 1
		}
	})
}
