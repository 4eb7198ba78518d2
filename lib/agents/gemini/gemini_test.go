package gemini_test

import (
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
)

func TestGeminisLastCopyOfAMessageCounts(t *testing.T) {
	const (
		header = `{"sessionId":"g","projectHash":"h","startTime":"2026-11-02T09:00:00Z"}`
		result = `[{"functionResponse":{"id":"c","response":{"output":"hi"}}}]`
		answer = `{"id":"a","type":"gemini","content":"Looking.","thoughts":[{"subject":"S","description":"D"}]`
	)
	m := New(t)
	m.Write(".gemini/projects.json", `{"projects":{"/work":"work"}}`)
	m.Write(".gemini/tmp/work/chats/session-1.jsonl",
		Lines(header, `{"id":"q","type":"user","content":[{"text":"go"}]}`, answer+"}"))
	m.WriteIdle(".gemini/tmp/unknown/chats/session-2.json",
		`{"sessionId":"u","projectHash":"h","messages":[`, answer+"}]}")
	m.Equal(m.Add().Client("gemini").Unplaced, 1)
	m.Equal(m.Fields("part_id", "cwd"), "[q#0:/work]")
	m.WriteIdle(".gemini/tmp/work/chats/session-1.jsonl",
		answer+`,"tokens":{"input":9,"output":4},"toolCalls":[{"id":"c","name":"sh","args":{},"result":`+result+`}]}`,
		`{"id":"r","type":"user","content":`+result+`}`, `{"$rewindTo":"q"}`)
	m.Run()
	m.Equal(m.Fields("part_id", "part_type", "content_text", "tool_name", OutputTokens), []string{
		"a#0:reasoning:S\nD::", "a#1:text:Looking.::", "a#2:tool_call::sh:4", "g:a:c#0:tool_result:hi:sh:", "q#0:text:go::",
	})
}

const chat = ".gemini/tmp/work/chats/session-1.jsonl"

func newChat(t *testing.T, lines ...string) *Machine {
	m := New(t)
	m.Write(".gemini/tmp/work/.project_root", "/work")
	m.WriteIdle(chat, append([]string{`{"sessionId":"g","projectHash":"h"}`}, lines...)...)
	m.Add("gemini")
	return m
}

func TestTheTurnsThatACompressionKeepsAreNotRecordedAgain(t *testing.T) {
	m := newChat(t, `{"id":"q","type":"user","content":"go"}`, `{"id":"a","type":"gemini","model":"m","content":"ok"}`)
	for _, line := range []string{
		`{"id":"s","type":"user","content":[{"text":"<state_snapshot>so far</state_snapshot>"}]}`,
		`{"id":"1","type":"gemini","content":[{"text":"Got it."}]}`, `{"id":"2","type":"user","content":[{"text":"go"}]}`,
		`{"id":"3","type":"gemini","content":[{"text":"ok"}]}`, `{"$patch":{"removeIds":["q","a"]}}`,
		`{"id":"z","type":"user","content":"go"}`,
	} {
		m.Write(chat, Lines(line))
		m.Run()
	}
	m.Equal(m.Fields("message_id", "is_compact_summary"), "[a: q: s:true z:]")
}

func TestAResponseThatGainsItsCallAfterALongWaitIsCountedOnce(t *testing.T) {
	const answer = `{"id":"a","type":"gemini","tokens":{"input":9,"output":4,"thoughts":30}`
	m := newChat(t, answer+"}")
	m.WriteIdle(chat, answer+`,"toolCalls":[{"id":"c","name":"sh"}]}`, answer+`,"toolCalls":[{"id":"c","name":"sh"}]}`)
	m.Run()
	m.Equal(m.Fields("part_type", OutputTokens), "[tool_call: usage:34]")
}

func TestChatsAreFoundUnderTheSandboxsFolder(t *testing.T) {
	m := New(t)
	m.Write(".cache/.gemini/tmp/work/.project_root", "/work")
	m.WriteIdle(".cache/"+chat, `{"sessionId":"g","projectHash":"h"}`, `{"id":"q","type":"user","content":"go"}`)
	m.Equal(m.Add("gemini").Rows, 1)
}
