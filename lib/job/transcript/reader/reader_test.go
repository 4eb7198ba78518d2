package reader

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"testing"
)

// quietHost has every Codex parent say what the fork does.
type quietHost struct{ lines [][]byte }

func (quietHost) Saw(string, Place, int64)             {}
func (quietHost) Link(string, string)                  {}
func (quietHost) DrivenByOpenCode(string)              {}
func (quietHost) Repository(string) (string, string)   { return "", "" }
func (h quietHost) CodexLines(string) iter.Seq[[]byte] { return slices.Values(h.lines) }

func TestRemotesLoseTheirCredentials(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:p@ss@git.example/a/b@c": "https://git.example/a/b@c",
		"https://token@git.example/a":       "https://git.example/a",
		"git@git.example:a/b.git":           "git@git.example:a/b.git",
	} {
		if got := WithoutCredentials(remote); got != want {
			t.Errorf("%s: got %s", remote, got)
		}
	}
}

func TestOnlyAnAbsoluteCwdIsADirectory(t *testing.T) {
	for cwd, want := range map[string]string{
		"/work": "/work", " ~/work": " ~/work", `C:\work`: `C:\work`, "work": "", "": "",
		"/private/" + strings.Repeat("x", maxJudgedBytes): "/private/",
	} {
		if got := Directory(cwd); got != want {
			t.Errorf("%.40q: got %.40q", cwd, got)
		}
	}
}

// FuzzReaders checks that no lines make a reader panic, and that its state can be saved and restored.
func FuzzReaders(f *testing.F) {
	f.Add([]byte(`{"type":"assistant","sessionId":"s","cwd":"/","message":{"id":"m","content":[{"type":"tool_use"}]}}`))
	f.Add([]byte(`{"type":"session_meta","payload":{"id":"t","forked_from_id":"u","cwd":"/"}}
		{"type":"response_item","payload":{"type":"function_call","arguments":"{\"1\":[2e3]}"}}`))
	f.Add([]byte(`{"$set":{"messages":[{"type":"gemini","toolCalls":[{"id":"c","result":[{"text":"x"}]}]}]}}`))
	f.Add([]byte(`{"type":"tool.execution_complete","data":{"result":{"a":"\ud800"}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		lines := slices.Collect(bytes.Lines(text))
		for _, format := range []string{"claude", "codex", "gemini", "copilot"} {
			log := &Log{Host: quietHost{lines}}
			var saved []byte
			for _, line := range lines {
				r, err := New(format, "/nowhere/chats/s.jsonl", saved, log)
				if err != nil {
					t.Fatal(err)
				}
				if r.Parse(line) != Corrupt {
					r.Apply()
				}
				saved, _ = json.Marshal(r.State())
			}
			if slices.ContainsFunc(log.Held, func(m Message) bool { return m.ID == "" || m.Session == "" }) {
				t.Fatalf("%s gave a message with no id or session", format)
			}
		}
	})
}
