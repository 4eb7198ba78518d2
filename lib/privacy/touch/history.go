package touch

import (
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// This file finds the calls by which a session reaches other sessions.

// SessionsIn returns the ids that a path may hold: each UUID, and each name that a client might give a session.
func SessionsIn(fullPath string) (ids []string) {
	const uuidLength, shortestID = 36, 12
	for element := range strings.SplitSeq(fullPath, "/") {
		stem, extension, _ := strings.Cut(element, ".")
		isLongID := extension == "" && len(stem) >= shortestID && strings.ContainsAny(stem, "0123456789")
		if isLongID || strings.HasPrefix(extension, "jsonl") {
			ids = append(ids, stem)
		}
		for rest := element; len(rest) >= uuidLength; rest = rest[1:] {
			if rest[8] == '-' && uuid.Validate(rest[:uuidLength]) == nil {
				ids = append(ids, strings.ToLower(rest[:uuidLength]))
			}
		}
	}
	return ids
}

// histories are the endings of the folders and files that hold many sessions. ~ is the home directory.
// People move a client's folder to a name such as ~/.claude-work.
var histories = []string{
	"~/.claude", ".claude*/projects", ".claude*/projects/*", ".claude*/history.jsonl", ".config/claude/projects",
	"local-agent-mode-sessions", "~/.codex", ".codex*/sessions", ".codex*/sessions/*", ".codex*/sessions/*/*",
	".codex*/sessions/*/*/??", ".codex*/archived_sessions", ".codex*/history.jsonl",
	"~/.gemini", ".gemini/tmp", ".gemini/tmp/*/chats", "~/.copilot", ".copilot/session-state",
	"share/opencode", "share/opencode/*.db", "~/.pi", ".pi/agent/sessions", ".pi/agent/sessions/*",
	"~/.openclaw", ".openclaw/agents", ".openclaw/agents/*/sessions", "openclaw-agent.sqlite",
	"~/.hermes", ".hermes/state.db", ".hermes/profiles/*/state.db", ".hermes/sessions",
	"~/.cursor", ".cursor/chats", ".cursor/projects/*/agent-transcripts", "globalStorage/state.vscdb",
	"~/.hyp", "hypaware/cache", "hypaware/cache/*", "hypaware/cache/*/*", "~/.claude-mem",
}

// historyTools are those with which a client lets its model read or search its other sessions.
var historyTools = setOf("session_search sessions_search sessions_history sessions_list")

// historyToolIn returns the one of historyTools that a call is to, or "". A tool may call another by its id, as in
// tool_call {"id":"openclaw:core:sessions_history"}.
func historyToolIn(tool string, all []argument) string {
	names := []string{tool}
	for _, a := range all {
		if tool == "tool_call" && (a.key == "id" || a.key == "name") {
			names = append(names, a.text)
		}
	}
	for _, name := range names {
		name = strings.TrimPrefix(name[strings.LastIndexByte(name, ':')+1:], "mcp__openclaw__")
		if historyTools[name] {
			return name
		}
	}
	return ""
}

// ReadsAllSessions returns the tool, the command or the path by which a call may have seen any session, or "".
func (c *Call) ReadsAllSessions() string {
	if c.historyTool != "" {
		return c.historyTool
	}
	for _, command := range c.Commands {
		if words := command.showsSessions(); words != "" {
			return words
		}
	}
	for _, named := range c.Paths {
		if named.Use == Opened && isHistory(named.Full) {
			return named.Full
		}
	}
	return ""
}

func (c *Command) showsSessions() string {
	var showing []string
	switch c.Program {
	case "hyp-status":
		showing = []string{"show", "sessions", "projects"}
	case "hyp-export", "hyp-replay":
		showing = []string{"--print", "-print", "--print=true"}
	}
	for _, operand := range c.Operands {
		if slices.Contains(showing, operand) {
			return c.Program + " " + operand
		}
	}
	return ""
}

// isHistory reports whether a path is one of the histories, or a wildcard over one that picks no one session.
func isHistory(fullPath string) bool {
	if wildcard := strings.IndexAny(fullPath, "*?"); wildcard >= 0 && !hasUUID(fullPath) {
		fullPath = path.Dir(fullPath[:wildcard] + "*")
	}
	if !mayBeHistory(fullPath) {
		return false
	}
	return slices.ContainsFunc(histories, func(pattern string) bool {
		firstElement, _, _ := strings.Cut(strings.TrimPrefix(pattern, "~/"), "/")
		if !strings.Contains(fullPath, strings.TrimSuffix(firstElement, "*")) { // much quicker to ask than a match
			return false
		}
		if strings.HasPrefix(pattern, "~") {
			return fullPath == Resolve("", pattern)
		}
		matches, _ := path.Match(pattern, lastElements(fullPath, strings.Count(pattern, "/")+1))
		return matches
	})
}

// mayBeHistory spares most paths the patterns, each of which has one of these parts.
func mayBeHistory(fullPath string) bool {
	has := func(part string) bool { return strings.Contains(fullPath, part) }
	return slices.ContainsFunc([]string{"/.", "/hypaware/", "opencode", "-sessions", ".vscdb", ".sqlite"}, has)
}

func hasUUID(fullPath string) bool {
	return slices.ContainsFunc(SessionsIn(fullPath), func(id string) bool { return uuid.Validate(id) == nil })
}

func lastElements(fullPath string, count int) string {
	start := len(fullPath)
	for range count {
		start = strings.LastIndexByte(fullPath[:max(start, 0)], '/')
	}
	return fullPath[start+1:]
}

// RepeatsAllSessions reports whether a session that works in the directory is a memory plugin's, which is
// fed what other sessions see.
func RepeatsAllSessions(cwd string) bool { return strings.Contains(cwd+"/", "/.claude-mem/") }
