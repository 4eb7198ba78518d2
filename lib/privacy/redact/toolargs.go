package redact

import (
	"bytes"
	"encoding/json"
)

var (
	// proseArguments hold what a tool writes or is told, not what it opens.
	proseArguments = wordsOf("content", "contents", "file_text", "old_string", "new_string", "old_str", "new_str", "description", "prompt", "plan", "activeform")

	fileNameByte = setOf(alphanumeric + "._-*")
	fileNameHint = setOf("._/\\")
	pathByte     = setOf(alphanumeric + "._-*/@")
)

// NamesSensitiveFile reports whether a tool call's arguments, as JSON or plain
// text, name a file that holds secrets, as a path or as a word of a command.
// It is safe for concurrent use.
func NamesSensitiveFile(toolArgs []byte) bool {
	named := mentionsSensitiveFile(toolArgs)
	if !named && !bytes.Contains(toolArgs, []byte(`\u00`)) {
		return false
	}
	var args any
	if !opensLikeJSON(toolArgs) || json.Unmarshal(toolArgs, &args) != nil {
		return named
	}
	return argumentNamesSensitiveFile(args, 0)
}

func argumentNamesSensitiveFile(arg any, layer int) bool {
	switch arg := arg.(type) {
	case string:
		var inner any
		if text := []byte(arg); layer == maxLayers || !opensLikeJSON(text) || json.Unmarshal(text, &inner) != nil {
			return mentionsSensitiveFile(text)
		}
		return argumentNamesSensitiveFile(inner, layer+1)
	case []any:
		for _, item := range arg {
			if argumentNamesSensitiveFile(item, layer) {
				return true
			}
		}
	case map[string]any:
		for key, item := range arg {
			_, isText := item.(string)
			isProse := isText && proseArguments.has([]byte(key))
			if mentionsSensitiveFile([]byte(key)) || !isProse && argumentNamesSensitiveFile(item, layer) {
				return true
			}
		}
	}
	return false
}

// mentionsSensitiveFile judges each word of s that has a dot or an underscore
// or follows a slash. A backslash may be an escape or a Windows separator, so
// both readings are tried.
func mentionsSensitiveFile(s []byte) bool {
	for i := fileNameHint.find(s, 0); i < len(s); i = fileNameHint.find(s, i) {
		if slashes[s[i]] {
			i++
		}
		start := fileNameByte.skipBack(s, i)
		i = fileNameByte.skip(s, i)
		if sensitiveTrees.has(s[start:i]) {
			i = pathByte.skip(s, i)
			if !isPublicFile(s[fileNameByte.skipBack(s, i):i]) && !hasAt(s, start, ".ssh/config") {
				return true
			}
			continue
		}
		if at(s, i) == '/' || i == start {
			continue
		}
		var dir []byte
		if dirEnd := slashes.skipBack(s, start); dirEnd < start {
			dir = s[fileNameByte.skipBack(s, dirEnd):dirEnd]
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
