package transcripttest

import (
	"fmt"
	"strings"
)

// OutputTokens is the path of a row's count, for Fields.
const OutputTokens = "attributes.usage.output_tokens"

// Names for transcripts, under the home.
const (
	ClaudeFile = ".claude/projects/p/s.jsonl"
	CodexFile  = ".codex/sessions/rollout-t1.jsonl"
)

// Prompt returns a Claude line whose uuid is its text. A pair of changes replaces some of the line.
func Prompt(text string, changes ...string) string {
	line := `{"type":"user","uuid":"` + text + `","sessionId":"s","cwd":"/work","timestamp":"2026-11-02T09:00:00Z",` +
		`"message":{"role":"user","content":"` + text + `"}}`
	return strings.NewReplacer(changes...).Replace(line)
}

// Reply returns a line of a Claude response.
func Reply(text, response string, outputTokens int) string {
	fields := fmt.Sprintf(`"role":"assistant","id":%q,"usage":{"input_tokens":3,"output_tokens":%d}`,
		response, outputTokens)
	return Prompt(text, `"type":"user"`, `"type":"assistant"`, `"role":"user"`, fields)
}

// CodexLine returns a line of a rollout.
func CodexLine(kind, payload string) string {
	return `{"timestamp":"2026-11-02T09:00:00Z","type":"` + kind + `","payload":{` + payload + `}}`
}

// CodexHeader returns the first line of a thread in /work.
func CodexHeader(thread, more string) string {
	return CodexLine("session_meta", `"id":"`+thread+`","cwd":"/work"`+more)
}

// CodexSays returns a message.
func CodexSays(role, text string) string {
	return CodexLine("response_item", `"type":"message","role":"`+role+`","content":[{"text":"`+text+`"}]`)
}

// CodexTurn returns the line that begins a turn.
func CodexTurn(id string) string {
	return CodexLine("event_msg", `"type":"task_started","turn_id":"`+id+`"`)
}

// CodexCount returns a response's count of tokens.
func CodexCount(output, total int) string {
	return CodexLine("event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"total_tokens":%d},`+
		`"last_token_usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":%d}}`, total, output))
}
