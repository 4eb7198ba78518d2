package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"hypkit/lib/format/jsonscan"
)

// withAdvice says where a line stops being JSON, and names the commonest causes. It never quotes the line.
func withAdvice(err error, line []byte) error {
	if line[0] == '[' {
		return fmt.Errorf("%w; each line must be one object, which `jq -c '.[]'` makes of an array", err)
	}
	if !errors.Is(err, jsonscan.ErrSyntax) {
		return err
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, new(struct{})))
	if !ok {
		return err
	}
	at := max(int(syntax.Offset), 1)
	before := line[:at-1]
	rest := line[at-1:]
	starts := func(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	var advice string
	switch {
	case starts(line, "\x1f\x8b") || starts(line, "\x28\xb5\x2f\xfd"):
		advice = "pipe a compressed file through `gzip -dc` or `zstd -dc`"
	case line[0] != '{':
		advice = "each line must be one object, with no comments or other text between them"
	case starts(rest, "NaN") || starts(rest, "Infinity"):
		advice = "JSON has no NaN or Infinity, so write null"
	case json.Valid(before) && bytes.HasSuffix(before, []byte("\r")):
		advice = "lines must end in LF or CRLF, not CR alone"
	case json.Valid(before):
		advice = "nothing may follow the object on its line"
	case bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")) && (rest[0] == '}' || rest[0] == ']'):
		advice = "a comma may not follow the last member"
	case len(rest) == 1:
		advice = "the row is cut short, or spread over lines that `jq -c .` would join; " +
			"if it is an agent's transcript, use hyp-import"
	default:
		return fmt.Errorf("%w at byte %d", err, at)
	}
	return fmt.Errorf("%w at byte %d; %s", err, at, advice)
}
