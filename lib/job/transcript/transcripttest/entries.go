package transcripttest

import (
	"fmt"
	"time"
)

// Entries is a session's entries, as Pi and OpenClaw both write them. Each is a second after the last.
type Entries struct {
	All      []Object
	IDPrefix string
	Provider string
}

// Add appends an entry, and gives it a time and, if it has none, an id.
func (e *Entries) Add(kind string, entry Object) {
	entry["type"] = kind
	entry["timestamp"] = time.Date(2026, 11, 2, 9, 0, len(e.All), 0, time.UTC)
	if entry["id"] == nil {
		entry["id"] = fmt.Sprint(e.IDPrefix, len(e.All))
	}
	e.All = append(e.All, entry)
}

// Say appends a message.
func (e *Entries) Say(role string, message Object) {
	message["role"] = role
	e.Add("message", Object{"message": message})
}

// Turn appends a prompt, a call, its result and an answer. Each response has an input of 400, an output of 50 with
// reasoning of 7, cache reads of 600 and cache writes of 30. details are the result's.
func (e *Entries) Turn(prompt string, arguments, details Object) {
	respond := func(content ...any) {
		usage := Object{"input": 400, "output": 50, "reasoning": 7, "cacheRead": 600, "cacheWrite": 30}
		e.Say("assistant", Object{"content": content, "provider": e.Provider, "model": "m", "usage": usage})
	}
	e.Say("user", Object{"content": prompt})
	respond(Object{"type": "toolCall", "id": "c", "name": "exec", "arguments": arguments})
	e.Say("toolResult", Object{
		"toolCallId": "c", "toolName": "exec", "content": List{Object{"type": "text", "text": "done"}}, "details": details,
	})
	respond(Object{"type": "thinking", "thinking": "Hm."}, Object{"type": "text", "text": "All done."})
}

// Lines returns the entries as JSON.
func (e *Entries) Lines() (lines []string) {
	for _, entry := range e.All {
		lines = append(lines, JSON(entry))
	}
	return lines
}
