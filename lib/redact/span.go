package redact

import (
	"cmp"
	"slices"
)

// A span is a stretch of text to replace with Mask.
type span struct {
	start, end int
	rule       Rule
	// quoting is 0 inside text. Where the span is a JSON number or container, the mask needs quotes: 1 for bare ones,
	// and one more for each JSON string around them.
	quoting uint8
}

// add records a span, unless it is empty.
func (sc *scanner) add(start, end int, rule Rule) {
	if start < end {
		sc.spans = append(sc.spans, span{start: start, end: end, rule: rule})
	}
}

// mergeFrom sorts the spans from the index first on, joins those that overlap, and returns them.
func (sc *scanner) mergeFrom(first int) []span {
	spans := sc.spans[first:]
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b span) int {
		return cmp.Or(a.start-b.start, b.end-a.end)
	})
	merged := spans[:1]
	for _, next := range spans[1:] {
		last := &merged[len(merged)-1]
		if next.start >= last.end {
			merged = append(merged, next)
			continue
		}
		last.end = max(last.end, next.end)
		last.rule = min(last.rule, next.rule)
	}
	sc.spans = sc.spans[:first+len(merged)]
	return merged
}

// dropFrom forgets the unwanted spans from the index first on.
func (sc *scanner) dropFrom(first int, unwanted func(span) bool) {
	kept := slices.DeleteFunc(sc.spans[first:], unwanted)
	sc.spans = sc.spans[:first+len(kept)]
}

// replace puts s, with the recorded spans masked, in m.out, unless all of them are masks already.
func (m *Masker) replace(s []byte) (changed bool) {
	out := m.next[:0]
	copied := 0
	for _, sp := range m.mergeFrom(0) {
		if string(s[sp.start:sp.end]) == Mask {
			continue
		}
		if copied == 0 {
			out = slices.Grow(out, len(s)+len(s)/16) // at once, or a long value would be copied many times
		}
		out = append(out, s[copied:sp.start]...)
		out = appendQuote(out, sp.quoting)
		out = append(out, Mask...)
		out = appendQuote(out, sp.quoting)
		copied = sp.end
		m.hits = append(m.hits, sp.rule)
	}
	if copied == 0 {
		return false
	}
	m.next = m.out
	m.out = append(out, s[copied:]...)
	return true
}

// appendQuote appends a quote, escaped as a span's quoting says.
func appendQuote(out []byte, quoting uint8) []byte {
	if quoting == 0 {
		return out
	}
	for range 1<<(quoting-1) - 1 {
		out = append(out, '\\')
	}
	return append(out, '"')
}
