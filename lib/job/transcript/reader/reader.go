// Package reader turns the records of each agent's transcripts into messages. It knows the formats
// and nothing else: files, offsets, policy and rows belong to package transcript.
//
// A new client is one Reader and a case in New, and a place to look in package imports.
package reader

import (
	"encoding/json"
	"iter"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/timetext"
)

// Reader reads one transcript file, a record at a time. Each record is parsed and then applied, so that
// in between the caller can finish the messages before it and save State.
type Reader interface {
	// Parse looks at a record, which must stay as it is until Apply returns. It changes no state.
	Parse(record []byte) Kind
	// Apply adds what the last record says to the log. It is not called for a Corrupt one.
	Apply()
	// State returns a copy of what the reader has learnt from earlier records, for encoding/json.
	State() any
	// Session returns the session of the last record, or "".
	Session() string
}

// DocumentReader is a Reader whose client also writes a session as one JSON document.
type DocumentReader interface {
	// Records splits a sound document into the records that a file of lines would have.
	Records(document jsonscan.Value) []jsonscan.Value
}

// Kind is what Parse makes of a record.
type Kind int

// The kinds of record.
const (
	Corrupt     Kind = iota // not one JSON object
	Unknown                 // sound, but of no kind that the reader knows
	Known                   // it may give a message, or none
	NewResponse             // known, and it shows that every earlier response is finished
)

// Host is what a reader needs from the import around it.
type Host interface {
	// Saw tells that a line of the session was made in a place, at a time that is 0 if unknown.
	Saw(session string, place Place, micros int64)
	// Link tells that two sessions are one, as a fork or a subagent is with its parent.
	Link(session, other string)
	// DrivenByOpenCode tells that a Claude session is OpenCode's.
	DrivenByOpenCode(session string)
	// Repository returns the top level of the git checkout around a directory, and its origin's URL.
	Repository(cwd string) (root, origin string)
	// CodexLines yields the lines of the other files for which CodexThread gives the thread.
	CodexLines(thread string) iter.Seq[[]byte]
}

// New returns a reader for the file at path, in the format of an imports.Tree. saved is an earlier
// reader's State as JSON, or nil at the start of the file.
func New(format, path string, saved []byte, log *Log) (Reader, error) {
	switch format {
	case catalog.Claude:
		r := newClaude(path, log)
		return r, restore(saved, &r.state)
	case imports.Codex:
		r := newCodex(path, log)
		return r, restore(saved, &r.state)
	case imports.Gemini:
		r := newGemini(path, log)
		return r, restore(saved, &r.state)
	}
	r := newCopilot(path, log)
	return r, restore(saved, &r.state)
}

func restore(saved []byte, state any) error {
	if saved == nil {
		return nil
	}
	return json.Unmarshal(saved, state)
}

// maxJudgedBytes is the limit on a value that policy judges.
const maxJudgedBytes = 4 << 10

// Directory returns a cwd if it says where a line was made, and else "". A relative one doesn't. One
// that is too long to judge stands for the part of it that is not.
func Directory(cwd string) string {
	path := strings.TrimSpace(cwd)
	onDrive := len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	if !onDrive && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "file://") {
		return ""
	}
	if len(cwd) > maxJudgedBytes {
		return strings.Clone(path[:strings.LastIndexByte(path[:min(len(path), maxJudgedBytes)], '/')+1])
	}
	return cwd
}

// name returns the text of an id or a label, or "" if it is too long to be one. likely saves a copy.
func name(value jsonscan.Value, likely string) string {
	if len(value) > maxJudgedBytes {
		return ""
	}
	return value.TextLike(likely)
}

// update sets a field to an id or a label, if the value is one.
func update(field *string, value jsonscan.Value) {
	if text := name(value, *field); text != "" {
		*field = text
	}
}

// timeOf returns a time in microseconds, or 0.
func timeOf(value jsonscan.Value) int64 {
	var micros int64
	var ok bool
	if value.IsString() {
		micros, ok = timetext.Parse(string(value[1 : len(value)-1]))
	} else if len(value) > 0 {
		micros, ok = timetext.ParseValue(gjson.ParseBytes(value))
	}
	if !ok {
		return 0
	}
	return micros
}

// startRecord returns a scanner for a record, or nil if it is not an object.
func startRecord(record []byte) *jsonscan.Scanner {
	s := jsonscan.New(record)
	if s.Peek() != '{' {
		return nil
	}
	return s
}

// joinTexts joins with newlines the texts of a list whose items are {"text":...}.
func joinTexts(items jsonscan.Value) string {
	var texts []string
	for item := range items.Elements() {
		if text := item.Get("text").Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// WithoutCredentials returns a git remote less the user part of its URL.
func WithoutCredentials(remote string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	if !isURL {
		return remote
	}
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + rest[strings.LastIndexByte(authority, '@')+1:]
}

// attributesOf returns a member of a row's attributes: an object of those pairs of key and value whose
// value is not empty.
func attributesOf(member string, pairs ...string) string {
	text := []byte(`"` + member + `":{`)
	separator := ""
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			text = append(text, separator+`"`+pairs[i]+`":`...)
			text = jsonwrite.AppendString(text, []byte(jsonscan.ValidText(pairs[i+1])))
			separator = ","
		}
	}
	return string(text) + "}"
}

// uuidIn returns the first UUID in the text, or "".
func uuidIn(text string) string {
	const size = 36
	for ; len(text) >= size; text = text[1:] {
		if text[8] == '-' && uuid.Validate(text[:size]) == nil {
			return text[:size]
		}
	}
	return ""
}

// readSmallFile returns a file that lies beside a transcript, less any byte order mark, or nil.
func readSmallFile(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return statefile.Text(data)
}
