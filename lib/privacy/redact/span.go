package redact

import (
	"cmp"
	"slices"
)

// A span is a stretch of text to replace with Mask.
type span struct {
	start, end int
	rule       Rule
	// quoting is 0 inside text. Where the span is a JSON number or container,
	// the mask needs quotes: 1 for bare ones, and one more for each JSON string
	// around them.
	quoting uint8
}

// merge sorts spans and joins those that overlap, in place.
func merge(spans []span) []span {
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
	return merged
}

// mergeFrom merges the spans recorded since there were first, and returns them.
func (m *Masker) mergeFrom(first int) []span {
	m.spans = m.spans[:first+len(merge(m.spans[first:]))]
	return m.spans[first:]
}

// replace puts s, with the recorded spans masked, in m.out, unless all of them
// are masks already.
func (m *Masker) replace(s []byte) (changed bool) {
	out, copied := m.spare[:0], 0
	for _, sp := range merge(m.spans) {
		if string(s[sp.start:sp.end]) == Mask {
			continue
		}
		out = append(out, s[copied:sp.start]...)
		out = appendQuote(out, sp.quoting)
		out = append(out, Mask...)
		out = appendQuote(out, sp.quoting)
		m.hits, copied = append(m.hits, sp.rule), sp.end
	}
	if copied > 0 {
		m.out, m.spare = append(out, s[copied:]...), m.out
	}
	return copied > 0
}

func appendQuote(out []byte, quoting uint8) []byte {
	if quoting == 0 {
		return out
	}
	for range 1<<(quoting-1) - 1 {
		out = append(out, '\\')
	}
	return append(out, '"')
}
