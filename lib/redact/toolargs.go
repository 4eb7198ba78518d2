package redact

import (
	"bytes"
	"encoding/json"
)

var (
	// proseArguments hold what a tool writes or is told, not what it opens.
	proseArguments = setOfWords("content contents file_text old_string new_string old_str new_str oldstring " +
		"newstring new_source description prompt plan activeform")

	fileNameByte = setOf(alphanumeric + "._-*")
	fileNameHint = setOf("._/\\")
	pathByte     = setOf(alphanumeric + "._-*/@")
)

// NamesSensitiveFile reports whether a tool call's arguments, as JSON or plain text, name a file that holds secrets, as
// a path or as a word of a command. It is safe for concurrent use.
func NamesSensitiveFile(toolArgs []byte) bool { return namesSensitiveFile(toolArgs, 0) }

func namesSensitiveFile(s []byte, layer int) bool {
	if layer < maxLayers && opensLikeJSON(s) {
		named, wellFormed := jsonNamesSensitiveFile(s, layer)
		if named || wellFormed {
			return named
		}
	}
	if mentionsSensitiveFile(s) {
		return true
	}
	// A file: URL may have escapes.
	return bytes.Contains(s, []byte("%2")) && mentionsSensitiveFile(percentEscapes.appendDecoded(nil, s))
}

// jsonNamesSensitiveFile judges the keys and strings of doc, and skips prose without decoding it. It also reports
// whether doc consists of JSON's tokens.
func jsonNamesSensitiveFile(doc []byte, layer int) (named, wellFormed bool) {
	isProse := false
	eachAtomOf(doc, func(a atom) {
		raw := doc[a.start:a.end]
		isKey := a.object != notAKey
		if (isKey || !isProse) && mayNameSensitiveFile(raw) && namesSensitiveFile(jsonEscapes.decoded(raw), layer+1) {
			named = true
		}
		isProse = isKey && proseArguments.has(raw)
	})
	return named, json.Valid(doc)
}

// mayNameSensitiveFile judges a string's contents without decoding them.
func mayNameSensitiveFile(raw []byte) bool {
	return fileNameHint.any(raw) &&
		(mentionsSensitiveFile(raw) || bytes.Contains(raw, []byte("%2")) || bytes.Contains(raw, []byte("00")))
}

// mentionsSensitiveFile judges each word of s that has a dot or an underscore or follows a slash. A backslash may be
// an escape or a Windows separator, so both readings are tried.
func mentionsSensitiveFile(s []byte) bool {
	for i := fileNameHint.find(s, 0); i < len(s); i = fileNameHint.find(s, i) {
		if slashes[s[i]] {
			i++
		}
		start := fileNameByte.skipBack(s, i)
		i = fileNameByte.skip(s, i)
		if sensitiveTrees.has(s[start:i]) {
			i = pathByte.skip(s, i)
			if !isPublicFile(s[fileNameByte.skipBack(s, i):i]) && string(s[start:i]) != ".ssh/config" {
				return true
			}
			continue
		}
		if at(s, i) == '/' || i == start {
			continue
		}
		dir := dirBefore(s, start)
		if len(dir) == 0 && letter.all(s[start:i]) {
			continue // a word after an escape
		}
		if isSensitiveFile(dir, s[start:i]) {
			return true
		}
		if tail := escapeTail(s, start); tail > 0 && isSensitiveFile(nil, s[start+tail:i]) {
			return true
		}
	}
	return false
}

var variableCloser = setOf("})\"")

// dirBefore returns the name of the directory before the file whose name starts at i, or nil. It may be a variable's.
func dirBefore(s []byte, i int) []byte {
	end := slashes.skipBack(s, i)
	if end == i {
		return nil
	}
	end = variableCloser.skipBack(s, end)
	return s[fileNameByte.skipBack(s, end):end]
}
