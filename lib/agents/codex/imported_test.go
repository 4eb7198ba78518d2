package codex_test

import (
	"strings"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

func TestACopyOfClaudesSessionStaysForWhatItTouchedThoughClaudeIsNotAdded(t *testing.T) {
	const file = owner.Diary + "/may.md"
	call := func(tool, fields string) string {
		return "[external_agent_tool_call: " + tool + `]\n` + fields + `\n[/external_agent_tool_call]`
	}
	m := owner.New(t)
	for thread, copied := range map[string]string{
		"open":    "Not " + file + `\n` + call("Bash", "description: not "+file+`\ncommand: ls`),
		"command": "Looking.\\n" + call("Bash", `description: look\ncommand: cd `+owner.Diary+" && cat may.md"),
		"file":    call("Bash", "command: ls") + call("Read", "file: "+file),
		"input":   call("Grep", `input: {\"path\":\"`+owner.Diary+`\"}`),
		"cut":     call("Grep", `input: {\"path\":\"`+owner.Diary+`\",\"pattern\":\"x...`),
		"result":  `[external_agent_tool_result]\n` + file + `:1:words\n[/external_agent_tool_result]`,
	} {
		m.WriteIdle(strings.Replace(CodexFile, "t1", thread, 1), CodexHeader(thread, ""),
			CodexTurn("external-import-turn-1"), CodexSays("assistant", copied), CodexTurn("own"), CodexSays("user", "go on"))
	}
	m.Equal(m.Import("codex").Get("rows"), 6)
	m.Equal(m.Leaving(), "[open]")
}
