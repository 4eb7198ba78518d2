package redact

import "bytes"

// This file judges an object or an array under a credential's name.

var containerOpener = setOf("{[")

// holdsSecrets reports whether an object or array starts at i that is neither empty, nor a mask, nor the schema of a
// credential.
func holdsSecrets(s []byte, i int) bool {
	if !containerOpener[s[i]] || hasAt(s, i, Mask) {
		return false
	}
	container := s[i:containerEnd(upTo(s, i+maxSchema), i)]
	if whitespace.skip(container, 1) >= len(container)-1 {
		return false
	}
	return !isSchema(container)
}

// containerEndInText is containerEnd for flat text, where a container may be cut off. Then it ends with the lines that
// are indented below it.
func containerEndInText(s []byte, start int) int {
	end := containerEnd(upTo(s, start+maxContainerInText), start)
	if closer[s[end-1]] && end < start+maxContainerInText {
		return end
	}
	end = lineEnd(s, start)
	_, blockEnd := indentedBlock(s, skipLineBreak(s, end))
	return max(end, blockEnd)
}

const maxContainerInText = 16 << 10

// isObjectInCode reports whether an object, or a list of several lines, starts at i that has no string which could be a
// password, and no member named value. Outside a JSON document, that is a table's entry, and not a credential.
func isObjectInCode(s []byte, i int) bool {
	object := s[i:containerEnd(upTo(s, i+maxSchema), i)]
	for k := quote.find(object, 0); k < len(object); {
		end := indexFrom(object, k+1, object[k])
		text := upTo(object[k+1:end], maxJudged)
		if isKeyEnd(object, end) && pairValueWords.has(text) || !isKeyEnd(object, end) && loginName.covers(text) {
			return false
		}
		k = quote.find(object, end+1)
	}
	return s[i] == '{' || lineBreak.any(object)
}

const (
	maxSchema = 1024
	// schemaKeys describe a value without giving one.
	schemaKeys wordList = "type description title format $ref shape documentation minlength maxlength pattern " +
		"nullable required readonly writeonly deprecated sensitive min max location locationname"
)

// isSchema reports whether a container is a whole object that has only schemaKeys.
func isSchema(container []byte) bool {
	if container[0] != '{' || container[len(container)-1] != '}' {
		return false
	}
	for i := indexFrom(container, 0, '"'); i < len(container); {
		end := stringEnd(container, i+1)
		if end == len(container) || isKeyEnd(container, end) && !schemaKeys.has(container[i+1:end]) {
			return false
		}
		i = indexFrom(container, end+1, '"')
	}
	return bytes.Contains(container, []byte(`":`))
}
