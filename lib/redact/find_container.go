package redact

import "iter"

// This file finds an object or an array under a credential's name in flat text. It may be code, or be cut off.

// maxContainerInText bounds how far its end is looked for.
const maxContainerInText = 16 << 10

// containerValue proposes the container that a member's value is, and reports whether it is masked.
func (sc *scanner) containerValue(v value) bool {
	s := sc.text
	if !isFilledContainer(s, v.start) {
		return false
	}
	c := candidate{form: container, rule: CredentialAssignment, owner: v.owner, start: v.start}
	c.end = containerEnd(upTo(s, v.start+maxSchema), v.start)
	c.text = s[c.start:c.end]
	if sc.isExempt(c) {
		return false
	}
	sc.addValue(v.start, containerEndInText(s, v.start))
	return true
}

// isFilledContainer reports whether an object or an array starts at i that is neither empty nor a mask.
func isFilledContainer(s []byte, i int) bool {
	isContainer := s[i] == '{' || s[i] == '[' && !hasAt(s, i, Mask)
	return isContainer && !closer[at(s, whitespace.skip(s, i+1))]
}

// containerEndInText takes a container that is cut off to end with the lines that are indented below it.
func containerEndInText(s []byte, start int) int {
	end := containerEnd(upTo(s, start+maxContainerInText), start)
	if closer[s[end-1]] && end < start+maxContainerInText {
		return end
	}
	end = lineEnd(s, start)
	_, blockEnd := indentedBlock(s, skipLineBreak(s, end))
	return max(end, blockEnd)
}

// containerEnd returns the position after the bracket that closes the one at start, or len(s).
func containerEnd(s []byte, start int) int {
	end := argumentEndFrom(s, start+1)
	for at(s, end) == ',' {
		end = argumentEndFrom(s, end+1)
	}
	return min(end+1, len(s))
}

// stringsOf yields what stands between quotes in a piece of code, and whether a colon follows it.
func stringsOf(code []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for i := quote.find(code, 0); i < len(code); {
			end := closingQuote(code, i+1, code[i], 0)
			if !yield(code[i+1:end], at(code, blank.skip(code, end+1)) == ':') {
				return
			}
			i = quote.find(code, end+1)
		}
	}
}
