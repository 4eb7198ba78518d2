package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A sessionKind is a session in whose steps § stands for a secret. That is a password, unless it has a Shape.
//
// The kinds in testdata were written without sight of the rules, and split by a seeded draw. Work with
// sessions-seen.json. Once a rule is changed for a miss of sessions-unseen.json, move them all over and write new ones.
type sessionKind struct {
	Name, Shape string
	Steps       []step
}

// A step is a message of the user's or the assistant's, or a tool's call and its result.
type step struct {
	User, Assistant string
	Tool, Result    string
	Args            json.RawMessage
}

const sessionsPerKind = 40

// printRecall counts a secret as masked if no eight bytes in a row of it are left anywhere in its session.
func printRecall(bin, path string, verbose bool) error {
	var kinds []sessionKind
	if err := readJSON(path, &kinds); err != nil {
		return err
	}
	g := newGenerator()
	secrets := make([]string, len(kinds)*sessionsPerKind)
	var transcript bytes.Buffer
	for i := range secrets {
		kind := kinds[i/sessionsPerKind]
		secrets[i], _ = g.secret(kind.Shape)
		transcript.Write(kind.transcript(sessionID(i), secrets[i]))
	}
	rows, err := exported(bin, func(m machine) error { return m.importClaude(transcript.Bytes()) })
	if err != nil {
		return err
	}
	left := map[string]string{}
	for row := range bytes.Lines(rows) {
		columns := gjson.GetManyBytes(row, "session_id", "content_text", "tool_args")
		left[columns[0].Str] += columns[1].Str + columns[2].Raw + "\n"
	}
	if len(left) != len(secrets) {
		return fmt.Errorf("%d of %d sessions would leave", len(left), len(secrets))
	}
	masked := len(secrets)
	for k, kind := range kinds {
		missed := 0
		for i := k * sessionsPerKind; i < (k+1)*sessionsPerKind; i++ {
			if leaks(left[sessionID(i)], secrets[i]) {
				missed++
			}
		}
		masked -= missed
		if verbose && missed > 0 {
			fmt.Printf("missed %d: %s\n", missed, kind.Name)
		}
	}
	share := 100 * float64(masked) / float64(len(secrets))
	fmt.Printf("%d kinds: %.1f%% of %d secrets masked\n", len(kinds), share, len(secrets))
	return nil
}

func sessionID(number int) string { return fmt.Sprintf("session-%05d", number) }

func (m machine) importClaude(transcript []byte) error {
	path := filepath.Join(m.home, ".claude", "projects", "app", "sessions.jsonl")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, transcript, 0o600); err != nil {
		return err
	}
	idle := time.Now().Add(-time.Hour) // or else its last response would wait
	if err := os.Chtimes(path, idle, idle); err != nil {
		return err
	}
	_, err := m.run(nil, "hyp-import", "add", "claude", "--no-review")
	return err
}

// transcript returns the session as Claude Code would write it.
func (k sessionKind) transcript(session, secret string) []byte {
	var lines bytes.Buffer
	at := time.Now().Add(-2 * time.Hour)
	add := func(role string, block map[string]any) {
		at = at.Add(time.Second)
		_ = json.NewEncoder(&lines).Encode(map[string]any{ // a buffer takes all, and the arguments were read as JSON
			"type": role, "uuid": fmt.Sprint(session, "-", at.Unix()), "sessionId": session, "cwd": "/work/app",
			"timestamp": at, "message": map[string]any{"role": role, "content": []any{block}},
		})
	}
	for i, s := range k.Steps {
		call := fmt.Sprint("call-", session, "-", i)
		switch {
		case s.User != "":
			add("user", map[string]any{"type": "text", "text": s.User})
		case s.Assistant != "":
			add("assistant", map[string]any{"type": "text", "text": s.Assistant})
		default:
			add("assistant", map[string]any{"type": "tool_use", "id": call, "name": s.Tool, "input": s.Args})
			add("user", map[string]any{"type": "tool_result", "tool_use_id": call, "content": s.Result})
		}
	}
	return bytes.ReplaceAll(lines.Bytes(), []byte("§"), []byte(strings.ReplaceAll(secret, "\n", `\n`)))
}
