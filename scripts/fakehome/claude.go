package fakehome

import "strings"

func (s *session) claude(turns, variant int) []Transcript {
	project := ".claude/projects/" + strings.ReplaceAll(s.cwd, "/", "-") + "/"
	s.claudeTurn(nil)
	var others []Transcript
	switch variant {
	case withFork:
		fork := s.newSession(s.cwd)
		for _, line := range s.lines {
			fork.lines = append(fork.lines, with(line, object{"sessionId": fork.id}))
		}
		fork.claudeTurn(nil)
		others = append(others, fork.file(project+fork.id+".jsonl", s.id))
	case withSubagent:
		agent := "a" + s.newID()[:8]
		child := &session{Generator: s.Generator, id: s.id, cwd: s.cwd}
		child.claudeTurn(object{"agentId": agent, "isSidechain": true})
		others = append(others, child.file(project+s.id+"/subagents/agent-"+agent+".jsonl", ""))
	}
	for range turns - 1 {
		s.claudeTurn(nil)
		s.lines = append(s.lines, object{"type": "ai-title", "aiTitle": s.say(20), "sessionId": s.id})
	}
	return append([]Transcript{s.file(project+s.id+".jsonl", "")}, others...)
}

// claudeTurn adds a prompt, responses that call tools, and an answer. common is on each line.
func (s *session) claudeTurn(common object) {
	add := func(kind string, fields object) {
		line := object{
			"type": kind, "uuid": s.newID(), "parentUuid": s.last, "sessionId": s.id, "timestamp": s.now(), "cwd": s.cwd,
			"gitBranch": "main", "version": "2.1.0", "entrypoint": "cli", "userType": "external", "isSidechain": false,
		}
		s.last, _ = line["uuid"].(string)
		s.lines = append(s.lines, with(with(line, common), fields))
	}
	var response string
	var output int
	respond := func(block object) {
		output += s.dice.IntN(300)
		usage := object{"input_tokens": 3, "cache_read_input_tokens": 9000, "output_tokens": output}
		message := object{"id": response, "role": "assistant", "model": "model-1", "content": []object{block}, "usage": usage}
		add("assistant", object{"message": message, "requestId": "req_" + response})
	}
	add("user", object{"message": object{"role": "user", "content": s.say(150)}})
	for calls := s.dice.IntN(5); calls >= 0; calls-- {
		response = "msg_" + s.newID()
		output = 0
		respond(object{"type": "text", "text": s.say(200)})
		for range min(calls, 2) {
			call := "toolu_" + s.newID()
			text := s.say(2500)
			input := object{"file_path": s.cwd + "/main.go", "new_string": s.say(300)}
			respond(object{"type": "tool_use", "id": call, "name": "Edit", "input": input})
			add("progress", object{"toolUseID": call, "data": object{"type": "hook_progress", "output": s.say(1000)}})
			result := object{"type": "tool_result", "tool_use_id": call, "content": text}
			add("user", object{
				"message":       object{"role": "user", "content": []object{result}},
				"toolUseResult": object{"content": text, "originalFile": s.say(5000)},
			})
		}
	}
	add("system", object{"subtype": "turn_duration", "durationMs": s.dice.IntN(90_000)})
}
