package encode

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/redact"
)

// Secrecy is how much of a row is masked whole because of a sensitive file, such as .env. No pattern
// can find such a file's content, and agents copy it into several columns. So the rule is the other
// way round: every text is masked, but for what is known to hold no copy.
type Secrecy int

// The secrecies, from least to most.
const (
	Ordinary         Secrecy = iota
	SensitiveMessage         // another part of the row's message is such a call or result
	SensitiveRow             // the row is a tool call that names such a file, or its result
	never
)

// contextFields say where and how a row was made, and are the same whatever a tool read.
var contextFields = []string{"git_branch", "git_remote", "system_text", "tools"}

// harmlessMembers are the members of a JSON field that are kept in a sensitive row, by field.
var harmlessMembers = map[string][]string{
	"attributes": {"client", "usage", "gateway", "codex", "timing"},
	"status":     {"tool_status", "finish_reason"},
}

// isPayload reports whether the field holds what a tool was given or gave back.
func isPayload(name string) bool { return name == "content_text" || name == "tool_args" }

// hiddenFrom returns the least secrecy at which a field is masked whole.
func hiddenFrom(name string, kind catalog.Type) Secrecy {
	isText := kind == catalog.String || kind == catalog.JSON
	switch {
	case !isText || redact.Exempt(name) || slices.Contains(contextFields, name):
		return never
	case isPayload(name):
		return SensitiveRow // these are the row's own, and say nothing of the rest of its message
	}
	return SensitiveMessage
}

// appendHidden appends a column of a sensitive row.
func (e *Encoder) appendHidden(dst []byte, c *cell, row *cache.Row) []byte {
	if c.Type != catalog.JSON || harmlessMembers[c.Name] == nil {
		return e.appendMask(dst, redact.SensitiveFile)
	}
	value, err := row.Value(c.Field)
	if err != nil {
		e.fail(err)
		return dst
	}
	hidden := e.appendHiddenValue(nil, c.Name, gjson.ParseBytes(value))
	return append(dst, e.masked(e.masker.JSON(hidden))...)
}

// appendHiddenValue appends the mask, or an object with all but the field's harmless members masked.
func (e *Encoder) appendHiddenValue(dst []byte, field string, value gjson.Result) []byte {
	harmless := harmlessMembers[field]
	if harmless == nil || !value.IsObject() {
		return e.appendMask(dst, redact.SensitiveFile)
	}
	return appendMembers(dst, value, func(dst []byte, key string, member gjson.Result) []byte {
		if slices.Contains(harmless, key) || !mayHoldText(member) {
			return append(dst, member.Raw...)
		}
		return e.appendMask(dst, redact.SensitiveFile)
	})
}

// hideFields is appendHidden for the fields that a dataset has no column for.
func (e *Encoder) hideFields(object []byte, secrecy Secrecy) []byte {
	return appendMembers(nil, gjson.ParseBytes(object), func(dst []byte, key string, member gjson.Result) []byte {
		name := strings.ToLower(key)
		isExemptObject := member.IsObject() && redact.Exempt(name)
		if mayHoldText(member) && (secrecy >= hiddenFrom(name, catalog.JSON) || isExemptObject) {
			return e.appendHiddenValue(dst, name, member)
		}
		return append(dst, member.Raw...)
	})
}

func mayHoldText(value gjson.Result) bool {
	return value.Type == gjson.String || value.Type == gjson.JSON
}

// appendMembers appends an object with the same keys, and the values that appendValue gives.
func appendMembers(dst []byte, object gjson.Result, appendValue func([]byte, string, gjson.Result) []byte) []byte {
	dst = append(dst, '{')
	empty := len(dst)
	object.ForEach(func(key, member gjson.Result) bool {
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		dst = append(append(dst, key.Raw...), ':')
		dst = appendValue(dst, key.Str, member)
		return true
	})
	return append(dst, '}')
}
