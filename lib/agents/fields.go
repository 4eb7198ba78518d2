package agents

import (
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/statefile"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/format/timetext"
)

// MaxJudgedBytes is the limit on a value that policy judges.
const MaxJudgedBytes = 4 << 10

// Directory returns a cwd if it says where a line was made, and else "". A relative one doesn't. One
// that is too long to judge stands for the part of it that is not.
func Directory(cwd string) string {
	path := strings.TrimSpace(cwd)
	onDrive := len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	if !onDrive && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "file://") {
		return ""
	}
	if len(cwd) > MaxJudgedBytes {
		return strings.Clone(path[:strings.LastIndexByte(path[:min(len(path), MaxJudgedBytes)], '/')+1])
	}
	return cwd
}

// Name returns the text of an id or a label, or "" if it is too long to be one. likely saves a copy.
func Name(value jsonscan.Value, likely string) string {
	if len(value) > MaxJudgedBytes {
		return ""
	}
	return value.TextLike(likely)
}

// Update sets a field to an id or a label, if the value is one.
func Update(field *string, value jsonscan.Value) {
	if text := Name(value, *field); text != "" {
		*field = text
	}
}

// TimeOf returns a time in microseconds, or 0.
func TimeOf(value jsonscan.Value) int64 {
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

// JoinTexts joins with newlines the texts of a list whose items are {"text":...}.
func JoinTexts(items jsonscan.Value) string {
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

// AttributesOf returns a member of a row's attributes: an object of those pairs of key and value whose
// value is not empty.
func AttributesOf(member string, pairs ...string) string {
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

// UUIDIn returns the first UUID in the text, or "".
func UUIDIn(text string) string {
	const size = 36
	for ; len(text) >= size; text = text[1:] {
		if text[8] == '-' && uuid.Validate(text[:size]) == nil {
			return text[:size]
		}
	}
	return ""
}

// ReadSmallFile returns a file that lies beside a transcript, less any byte order mark, or nil.
func ReadSmallFile(path string) []byte {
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

// OutputText returns the text of a tool's result, out of the list or object that its client wraps it in.
// Any other JSON stays as it is.
func OutputText(output jsonscan.Value) string {
	if output.IsString() || output.IsNull() {
		return output.Text()
	}
	if IsListOfBlocks(output) {
		return JoinTexts(output)
	}
	for _, key := range []string{"output", "content", "text"} {
		if inner := output.Get(key); inner.IsString() || IsListOfBlocks(inner) {
			return OutputText(inner)
		}
	}
	return string(jsonscan.AppendAsJavaScript(nil, output, jsonscan.AsGiven))
}

// IsListOfBlocks reports whether a value is a list of texts and images, as models' APIs have them.
func IsListOfBlocks(value jsonscan.Value) (isList bool) {
	for item := range value.Elements() {
		switch strings.TrimPrefix(strings.TrimPrefix(item.Get("type").Text(), "input_"), "output_") {
		case "text", "image", "audio", "encrypted_content":
			isList = true
		default:
			return false
		}
	}
	return isList
}

// ListedAfter returns the items of the indented list that follows a heading in a prompt.
func ListedAfter(prompt, heading string) (items []string) {
	_, rest, _ := strings.Cut(prompt, heading)
	_, rest, _ = strings.Cut(rest, "\n")
	for line := range strings.Lines(rest) {
		item, isItem := strings.CutPrefix(line, "  - ")
		if !isItem {
			break
		}
		items = append(items, strings.Clone(strings.Trim(item, "`\r\n")))
	}
	return items
}
