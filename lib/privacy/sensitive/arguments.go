package sensitive

import (
	"bytes"
	"slices"
	"strings"

	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// A Masked is a text from which some parts have been taken, each leaving a mask.
type Masked struct {
	Text  []byte
	Taken [][]byte
}

func (m *Masked) keep(text []byte) { m.Text = append(m.Text, text...) }

// take leaves the line breaks at the end of the text, and takes nothing if it has no more.
func (m *Masked) take(text []byte) {
	secret := bytes.TrimRight(text, "\r\n")
	if len(secret) > 0 {
		m.Taken = append(m.Taken, secret)
		m.Text = append(m.Text, redact.Mask...)
	}
	m.keep(text[len(secret):])
}

// modeKeys are the arguments that say how a file is read, or in which way it is edited.
var modeKeys = setOf("pattern query glob include output_mode type mode encoding command cmd")

// Arguments masks what a call writes to a sensitive file. It doesn't go by what an argument is called: it masks every
// string but the names of files and the modeKeys, and those too if a command may write. arguments is JSON.
func Arguments(call touch.Call, arguments []byte) Masked {
	h := hider{arguments: arguments, names: words{}, keepsModes: !hasWritingCommand(call, arguments)}
	if h.keepsModes && !slices.ContainsFunc(call.OwnPaths, isSensitive) {
		return Masked{Text: arguments}
	}
	for _, path := range call.OwnPaths {
		h.names[path.Name] = path.Use != touch.Mentioned || isSensitive(path)
	}
	h.hideValue(jsonscan.New(arguments), "")
	h.keep(arguments[h.copied:])
	return h.Masked
}

// A hider copies JSON with some of its strings masked.
type hider struct {
	Masked
	arguments  []byte
	copied     int
	names      words
	keepsModes bool
}

func (h *hider) hideValue(s *jsonscan.Scanner, key string) {
	next := s.Peek()
	start := s.Offset()
	switch next {
	case '{':
		for member := range s.Members() {
			h.hideValue(s, string(member))
		}
	case '[':
		for range s.Elements() {
			h.hideValue(s, key)
		}
	default:
		if text := s.Value().Text(); text != "" && !h.stays(key, text) {
			h.keep(h.arguments[h.copied:start])
			h.copied = s.Offset()
			h.hideString(text)
		}
	}
}

func (h *hider) stays(key, text string) bool {
	isName := h.names[text] && !touch.IsProseKey(key)
	return isName || h.keepsModes && modeKeys[key] && !touch.IsPatch(text)
}

func (h *hider) hideString(text string) {
	var hidden Masked
	if h.keepsModes && touch.IsPatch(text) {
		hidden.patch(text)
	} else {
		hidden.take([]byte(text))
	}
	h.Text = jsonwrite.AppendString(h.Text, hidden.Text)
	h.Taken = append(h.Taken, hidden.Taken...)
}

// patch takes the changes to sensitive files out of one of Codex's patches. They run to the next file's header.
func (m *Masked) patch(text string) {
	var changes []byte
	isSensitive := false
	for line := range strings.Lines(text) {
		name, isHeader := touch.PatchHeader(line)
		if !isHeader && isSensitive {
			changes = append(changes, line...)
			continue
		}
		m.take(changes)
		changes = nil
		m.keep([]byte(line))
		if name != "" {
			isSensitive = IsFile(name) || isSensitive && strings.HasPrefix(line, "*** Move to")
		}
	}
	m.take(changes)
}
