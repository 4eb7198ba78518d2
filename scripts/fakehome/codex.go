package fakehome

import (
	"encoding/json"
	"strings"
)

func (s *session) codex(turns, variant int) []Transcript {
	s.codexHeader(nil)
	s.codexEnvironment()
	s.codexTurn()
	var others []Transcript
	switch variant {
	case withFork:
		fork := s.newSession(s.cwd)
		fork.codexHeader(object{"forked_from_id": s.id})
		for _, line := range s.lines {
			fork.lines = append(fork.lines, with(line, object{"timestamp": fork.now()}))
		}
		fork.tokens = s.tokens
		fork.codexTurn()
		others = append(others, fork.rollout(s.id))
	case withSubagent:
		child := s.newSession(s.cwd)
		child.codexHeader(object{"session_id": s.id, "parent_thread_id": s.id, "thread_source": "subagent"})
		child.codexTurn()
		others = append(others, child.rollout(""))
	}
	for range turns - 1 {
		s.codexTurn()
	}
	return append([]Transcript{s.rollout("")}, others...)
}

func (s *session) rollout(parent string) Transcript {
	began, _ := s.lines[0]["timestamp"].(string)
	folder := ".codex/sessions/" + strings.ReplaceAll(began[:10], "-", "/")
	return s.file(folder+"/rollout-"+strings.ReplaceAll(began[:19], ":", "-")+"-"+s.id+".jsonl", parent)
}

func (s *session) codexLine(kind string, payload object) {
	s.lines = append(s.lines, object{"timestamp": s.now(), "type": kind, "payload": payload})
}

func (s *session) codexHeader(more object) {
	s.codexLine("session_meta", with(object{
		"id": s.id, "timestamp": s.now(), "cwd": s.cwd, "originator": "codex_cli_rs", "cli_version": "0.104.0",
		"base_instructions": object{"text": s.text[:12_000]},
		"git":               object{"branch": "main", "repository_url": "git@git.example.com:acme/api.git"},
	}, more))
}

func (s *session) codexMessage(role, text string) {
	s.codexLine("response_item", object{"type": "message", "role": role, "content": []object{{"text": text}}})
}

func (s *session) codexEnvironment() {
	s.codexMessage("user", "<environment_context>\n  <cwd>"+s.cwd+"</cwd>\n</environment_context>")
}

// codexCount adds a response's count, which Codex often repeats.
func (s *session) codexCount() {
	last := object{"input_tokens": 9000, "cached_input_tokens": 8000, "output_tokens": s.dice.IntN(900)}
	s.tokens += 9000
	info := object{"last_token_usage": last, "total_token_usage": object{"input_tokens": s.tokens}}
	if s.dice.IntN(2) == 0 {
		s.codexLine("token_usage_record", object{"usage": last})
	}
	for range 1 + s.dice.IntN(2) {
		s.codexLine("event_msg", object{"type": "token_count", "info": info})
	}
}

func (s *session) codexTurn() {
	turn := s.newID()
	prompt := s.say(150)
	if s.dice.IntN(3) == 0 {
		prompt = "continue"
	}
	s.codexLine("event_msg", object{"type": "task_started", "turn_id": turn})
	s.codexLine("turn_context", object{"turn_id": turn, "cwd": s.cwd, "model": "model-1"})
	s.codexMessage("user", prompt)
	s.codexLine("event_msg", object{"type": "user_message", "message": prompt})
	for range s.dice.IntN(6) {
		call := "call_" + s.newID()
		arguments, _ := json.Marshal(object{"cmd": s.say(60), "workdir": s.cwd})
		summary := []object{{"text": s.say(120)}}
		s.codexLine("response_item", object{"type": "reasoning", "summary": summary, "encrypted_content": s.say(800)})
		s.codexLine("response_item",
			object{"type": "function_call", "name": "exec_command", "arguments": string(arguments), "call_id": call})
		s.codexLine("response_item", object{"type": "function_call_output", "call_id": call, "output": s.say(2500)})
		s.codexCount()
	}
	if s.dice.IntN(4) == 0 { // a response with no text
		s.codexLine("response_item", object{"type": "reasoning"})
		s.codexCount()
	}
	answer := s.say(500)
	s.codexMessage("assistant", answer)
	s.codexCount()
	s.codexLine("event_msg", object{"type": "task_complete", "turn_id": turn, "last_agent_message": answer})
}
