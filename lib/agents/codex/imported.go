package codex

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
)

// This file tells policy of the turns that Codex copied from another client's session.

// importedTurn begins the ids of the turns that Codex copied from another client's session.
const importedTurn = "external-import-turn-"

// tellOriginal tells whose session the thread is a copy of, if Codex's list of imports has it.
func (r *reader) tellOriginal() (found bool) {
	s := &r.state
	list := r.from.Beside(filepath.Join(r.home, "external_agent_session_imports.json"))
	if !bytes.Contains(list, []byte(s.Conversation)) {
		return false
	}
	for record := range jsonscan.Value(bytes.TrimSpace(list)).Get("records").Elements() {
		if !record.Get("imported_thread_id").Is(s.Conversation) {
			continue
		}
		path := strings.ReplaceAll(record.Get("source_path").Text(), `\`, "/")
		client := catalog.Claude
		if strings.Contains(path, "/.cursor/") {
			client = "cursor"
		}
		r.log.BelongsTo(s.Session, client)
		r.log.CopyOf(s.Session, strings.TrimSuffix(filepath.Base(path), ".jsonl"))
		found = true
	}
	return found
}

// tellCopiedTools tells of the calls and results that a copy holds as text. The original would tell the same, but
// its client may not be added, or may have deleted it.
func (r *reader) tellCopiedTools(text string) {
	s := &r.state
	for _, rest := range strings.Split(text, "[external_agent_tool_call: ")[1:] {
		call, _, _ := strings.Cut(rest, "\n[/external_agent_tool_call]")
		tool, fields, _ := strings.Cut(call, "]")
		for _, key := range []string{"command", "file", "input"} {
			if _, value, found := strings.Cut(fields, "\n"+key+": "); found {
				r.log.Called(s.Session, s.Cwd, tool, argumentsOf(key, value))
			}
		}
	}
	for _, rest := range strings.Split(text, "[external_agent_tool_result")[1:] {
		result, _, _ := strings.Cut(rest, "[/external_agent_tool_result]")
		r.log.Shown(s.Session, s.Cwd, result)
	}
}

// argumentsOf returns a field of a copied call as the call's arguments. An input is JSON, unless it was cut short.
func argumentsOf(key, value string) jsonscan.Value {
	if input := jsonscan.Parse([]byte(value)); key == "input" && input != nil {
		return input
	}
	return slices.Concat([]byte(`{"`+key+`":`), jsonwrite.AppendString(nil, []byte(value)), []byte("}"))
}
