package encode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/format/jsonwrite"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// This file masks a row whose text is secret for where it came from, such as .env. No pattern can find such text, and
// agents copy it into several columns. So the rule is the other way round: every text is masked, but for what is known
// to hold no copy.

// A holding is what a column may hold of such text.
type holding int

const (
	noCopy        holding = iota
	ownText               // of the row
	ownArguments          // of the row's call
	copyOfMessage         // of any part of the row's message
)

func (h holding) isPayload() bool { return h == ownText || h == ownArguments }

// contextFields say where and how a row was made, and are the same whatever a tool read.
var contextFields = []string{"git_branch", "git_remote", "system_text", "tools"}

// harmlessMembers are the members of a JSON field that are kept, by field.
var harmlessMembers = map[string][]string{
	"attributes": {"client", "usage", "gateway", "codex", "timing", "redacted"},
	"status":     {"tool_status", "finish_reason"},
	"raw_frame":  {"uuid", "parent_uuid", "logical_parent_uuid", "type", "subtype", "timestamp", "message_id"},
}

func holdingOf(name string, kind catalog.Type) holding {
	isText := kind == catalog.String || kind == catalog.JSON
	switch {
	case !isText || redact.Exempt(name) || slices.Contains(contextFields, name):
		return noCopy
	case name == "content_text":
		return ownText
	case name == "tool_args":
		return ownArguments
	}
	return copyOfMessage
}

// causeFor returns why a column of the current row is hidden, if it is.
func (e *Encoder) causeFor(h holding) sensitive.Cause {
	switch h {
	case noCopy:
		return sensitive.None
	case copyOfMessage:
		return e.messageCause
	}
	return e.cause
}

// appendHidden appends a column of such a row. What stays of it gets the other rules.
func (e *Encoder) appendHidden(dst []byte, c *cell, row *cache.Row) []byte {
	value, err := row.Value(c.Field)
	if err != nil {
		e.fail(err)
		return dst
	}
	if c.Type == catalog.String {
		value = jsonwrite.AppendString(nil, value)
	}
	hidden := e.appendHiddenValue(nil, c.Name, gjson.ParseBytes(value), row)
	return append(dst, e.masked(e.masker.JSON(hidden))...)
}

// appendHiddenValue appends a field's JSON, less what may be secret. An object stays an object.
func (e *Encoder) appendHiddenValue(dst []byte, field string, value gjson.Result, row *cache.Row) []byte {
	holds := holdingOf(field, catalog.JSON)
	rule := cmp.Or(e.causeFor(holds), e.messageCause).Rule()
	switch {
	case !mayHoldText(value):
		return append(dst, value.Raw...)
	case holds == ownArguments:
		arguments := []byte(value.Raw)
		call := touch.InCall(string(e.contentOf(row).Tool(row)), arguments, row.Origin.Cwd)
		return append(dst, e.counted(sensitive.Arguments(call, arguments), rule)...)
	case holds == ownText && value.Type == gjson.String && e.cause <= sensitive.LinesOfPrompt:
		return jsonwrite.AppendString(dst, e.counted(e.hideLines([]byte(value.Str), row), rule))
	case holds == ownText || !value.IsObject():
		return e.appendMask(dst, rule)
	}
	return appendMembers(dst, value, func(dst []byte, key string, member gjson.Result) []byte {
		if slices.Contains(harmlessMembers[field], key) || !mayHoldText(member) {
			return append(dst, member.Raw...)
		}
		return e.appendMask(dst, rule)
	})
}

func (e *Encoder) contentOf(row *cache.Row) *cache.Content {
	e.content.At(row)
	return &e.content
}

func (e *Encoder) hideLines(text []byte, row *cache.Row) sensitive.Masked {
	if e.cause == sensitive.LinesOfPrompt {
		return sensitive.Prompt(text, touch.InPrompt(text, row.Origin.Cwd))
	}
	return sensitive.Lines(text, touch.InResult(text))
}

func (e *Encoder) counted(masked sensitive.Masked, rule redact.Rule) []byte {
	for range masked.Taken {
		e.masks = append(e.masks, rule)
	}
	return masked.Text
}

// hideFields is appendHidden for the fields that a dataset has no column for.
func (e *Encoder) hideFields(object []byte, row *cache.Row) []byte {
	return appendMembers(nil, gjson.ParseBytes(object), func(dst []byte, key string, member gjson.Result) []byte {
		name := strings.ToLower(key)
		isExemptObject := member.IsObject() && redact.Exempt(name)
		if isExemptObject || e.causeFor(holdingOf(name, catalog.JSON)) != sensitive.None {
			return e.appendHiddenValue(dst, name, member, row)
		}
		return append(dst, member.Raw...)
	})
}

func mayHoldText(value gjson.Result) bool { return value.Str != "" || value.Type == gjson.JSON }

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
