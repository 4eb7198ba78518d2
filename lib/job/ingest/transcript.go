package ingest

import (
	"errors"

	"github.com/tidwall/gjson"
)

// errTranscript refuses lines whose directory, session and client are in fields that policy doesn't
// read. As rows of a dataset they would leave past every opt-out.
var errTranscript = errors.New("this is an agent's transcript, which policy can't judge as it is; " +
	"read it with `hyp-import add`")

// transcriptTypes gives, for each type of transcript line, the other fields that tell it from a
// user's own row.
var transcriptTypes = map[string][]string{
	// Claude Code
	"user":                  {"sessionId", "message"},
	"assistant":             {"sessionId", "message"},
	"system":                {"sessionId", "uuid"},
	"progress":              {"sessionId", "uuid"},
	"attachment":            {"sessionId", "attachment"},
	"queue-operation":       {"sessionId"},
	"summary":               {"leafUuid"},
	"file-history-snapshot": {"messageId"},
	// Codex
	"session_meta":  {"payload"},
	"turn_context":  {"payload"},
	"response_item": {"payload"},
	"event_msg":     {"payload"},
	// Gemini CLI
	"gemini": {"id", "timestamp", "content"},
	// Copilot CLI
	"session.start":           {"id", "data.sessionId"},
	"user.message":            {"id", "data", "parentId"},
	"assistant.message":       {"id", "data", "parentId"},
	"tool.execution_complete": {"id", "data", "parentId"},
}

// suggestsTranscript picks out the few lines that are worth giving to isTranscript.
func suggestsTranscript(lowerName string, value *gjson.Result) bool {
	switch lowerName {
	case "type":
		return transcriptTypes[value.Str] != nil
	case "projecthash", "session", "record_type":
		return true
	}
	return false
}

func isTranscript(line []byte) bool {
	row := gjson.ParseBytes(line)
	hasAll := func(paths []string) bool {
		for _, path := range paths {
			if !row.Get(path).Exists() {
				return false
			}
		}
		return len(paths) > 0
	}
	isGeminiHeader := hasAll([]string{"sessionId", "projectHash"})
	isCodexDocument := hasAll([]string{"session.id", "session.timestamp", "items"})
	isCodexState := row.Get("record_type").Str == "state" && len(row.Map()) == 1
	return hasAll(transcriptTypes[row.Get("type").Str]) || isGeminiHeader || isCodexDocument || isCodexState
}
