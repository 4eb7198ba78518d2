package codex

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
)

// This file tells policy where a thread worked beside its cwd, and to whom it is related.

func (r *reader) linkRelatives(header jsonscan.Value) {
	for _, relative := range []jsonscan.Value{
		header.Get("id"), header.Get("session_id"), header.Get("parent_thread_id"), header.Get("forked_from_id"),
		header.Get("history_base").Get("thread_id"), spawnerIn(header),
	} {
		r.log.Link(r.state.Session, agents.Name(relative, ""))
	}
	r.log.BelongsTo(r.state.Session, driverOf(agents.Name(header.Get("originator"), "")))
}

func spawnerIn(header jsonscan.Value) jsonscan.Value {
	return header.Get("source").Get("subagent").Get("thread_spawn").Get("parent_thread_id")
}

// driverOf returns the other client whose name an originator begins with, as "Claude Code" does, or "".
func driverOf(originator string) string {
	name := strings.NewReplacer(" ", "-", "_", "-", "/", "-", ".", "-").Replace(strings.ToLower(originator)) + "-"
	for _, client := range slices.Backward(catalog.Sources) { // so claude-desktop comes before claude
		if client != id && strings.HasPrefix(name, client+"-") {
			return client
		}
	}
	return ""
}

// tellRoots tells of the directories that the user added to a thread's settings.
func (r *reader) tellRoots(settings jsonscan.Value, micros int64) {
	for key, roots := range settings.Members() {
		switch string(key) {
		case "sandbox_policy":
			r.tellRoots(roots, micros)
		case "runtime_workspace_roots", "workspace_roots", "writable_roots":
			for root := range roots.Elements() {
				if dir := pathOf(root.Text()); !r.isCodexsOwn(dir) {
					r.sawElsewhere(dir, micros)
				}
			}
		}
	}
}

// isCodexsOwn reports whether Codex adds a directory by itself, as it does its memories.
func (r *reader) isCodexsOwn(dir string) bool {
	dir = strings.ReplaceAll(dir, `\`, "/")
	inside, isInside := strings.CutPrefix(dir, r.home+"/")
	if !isInside {
		_, inside, isInside = strings.Cut(dir, "/.codex/")
	}
	return isInside && !strings.HasPrefix(inside, "worktrees/")
}

// pathOf returns the path that a file: URL stands for. Any other text is a path already.
func pathOf(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "file" {
		return text
	}
	return parsed.Path
}

// tellCompleted tells what a script did, which its own text may only compute.
func (r *reader) tellCompleted(item jsonscan.Value, micros int64) {
	s := &r.state
	switch string(item.Get("type")) {
	case `"CommandExecution"`:
		dir := cmp.Or(pathOf(item.Get("cwd").Text()), s.Cwd)
		r.sawElsewhere(dir, micros)
		if command := item.Get("command"); command != nil {
			r.log.Called(s.Session, dir, "shell", slices.Concat([]byte(`{"command":`), command, []byte("}")))
		}
		r.log.Shown(s.Session, dir, item.Get("aggregated_output").Text())
	case `"McpToolCall"`:
		r.log.Called(s.Session, s.Cwd, item.Get("tool").Text(), item.Get("arguments"))
	case `"ImageView"`:
		r.log.Attached(s.Session, s.Cwd, item.Get("path"))
	case `"FileChange"`:
		for path := range item.Get("changes").Members() {
			r.log.Attached(s.Session, s.Cwd, jsonwrite.AppendString(nil, path))
		}
	case `"UserMessage"`:
		for part := range item.Get("content").Elements() {
			r.log.Attached(s.Session, s.Cwd, part.Get("path"))
		}
	}
}

// indexedTitle returns the thread's latest name in Codex's index, or "".
func (r *reader) indexedTitle() string {
	index := r.from.Beside(filepath.Join(r.home, "session_index.jsonl"))
	quoted := []byte(`"` + r.state.Conversation + `"`)
	title := ""
	for at := bytes.Index(index, quoted); at >= 0; at = bytes.Index(index, quoted) {
		var entry jsonscan.Value
		entry, index, _ = bytes.Cut(index[bytes.LastIndexByte(index[:at], '\n')+1:], []byte("\n"))
		if entry.Get("id").Is(r.state.Conversation) {
			title = entry.Get("thread_name").Text()
		}
	}
	return title
}
