package pi_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const (
	client   = "pi"
	oneTurn  = "[800 100 1200 60 14]"
	twoTurns = "[1600 200 2400 120 28]"
)

var list = Object{"command": "ls"}

type session struct {
	Entries
	name string // under the home
}

func begin(id, cwd string) *session {
	s := &session{name: ".pi/agent/sessions/-" + strings.ReplaceAll(cwd, "/", "-") + "--/2026-11-02Z_" + id + ".jsonl"}
	s.Add("session", Object{"version": 3, "id": id, "cwd": cwd})
	return s
}

// fork copies a session's entries under a later header.
func (s *session) fork(m *Machine, id, cwd string) *session {
	fork := begin(id, cwd)
	header := maps.Clone(fork.All[0])
	header["parentSession"] = filepath.Join(m.Home, s.name)
	fork.All = slices.Clone(s.All)
	fork.Add("session", header)
	fork.All[0] = header
	fork.All[len(fork.All)-1] = Object{"type": "label"}
	return fork
}

func (s *session) write(m owner.Machine) {
	m.Write(".pi/agent/auth.json", owner.SignIn)
	m.WriteIdle(s.name, s.Lines()...)
}

func TestATurnHasHypAwaresIDs(t *testing.T) {
	m := owner.New(t)
	s := begin("s1", "/w")
	s.Turn("go", list, nil)
	s.All[1]["id"] = "a1b2c3d4"
	s.write(m)
	m.Import(client)
	m.Equal(m.Fields("role", "part_type", "content_text", "tool_name", "tool_args.command", "cwd"), []string{
		"assistant:reasoning:Hm.:::/w", "assistant:text:All done.:::/w", "assistant:tool_call::exec:ls:/w",
		"tool:tool_result:done:exec::/w", "user:text:go:::/w",
	})
	m.Equal(m.Fields("role", "part_id")[4], "user:pi:9cdb2a88b485d04aed51d19fc8344a29dd9a085d1219d791bec4c33af597a08d#0")
	m.Equal(m.Tokens(), oneTurn)
	m.Equal(m.Leaving(), "[s1]")
}

func TestSummariesAndRequestsWithNoMessageAreCounted(t *testing.T) {
	m := owner.New(t)
	s := begin("a", owner.Work)
	s.Say("assistant", Object{"model": "m", "usage": Object{"output": 1}})
	s.Say("assistant", Object{"stopReason": "pending", "usage": Object{"output": 99}})
	s.Add("compaction", Object{"summary": "so far", "usage": Object{"output": 2}})
	s.Add("usage", Object{"model": "other", "usage": Object{"output": 3}})
	s.write(m)
	m.Import(client)
	m.Equal(m.Fields("content_text", "model", OutputTokens), "[:m:1 :other:3 so far:m:2]")
}

func TestAForkRepeatsNothing(t *testing.T) {
	m := owner.New(t)
	s := begin("a", owner.Work)
	s.Turn("one", list, nil)
	s.write(m)
	fork := s.fork(m.Machine, "b", owner.Work)
	fork.Turn("two", list, nil)
	fork.write(m)
	m.Equal(m.Import(client).Get("rows"), 10)
	m.Equal(m.Tokens(), twoTurns)
	m.Equal(m.Leaving(), "[a b]")
}

func TestAForkOfAMarkedSessionStaysEvenIfThatWasDeletedUnread(t *testing.T) {
	for _, isDeleted := range []bool{false, true} {
		m := owner.New(t)
		s := begin("a", owner.Diary)
		s.Turn("one", list, nil)
		s.write(m)
		fork := s.fork(m.Machine, "b", owner.Work)
		fork.Turn("two", list, nil)
		fork.write(m)
		if isDeleted {
			m.Must(os.Remove(filepath.Join(m.Home, s.name)))
		}
		m.Equal(m.Import(client).Get("rows").Int() >= 5, true)
		m.Equal(m.Leaving(), "[]")
	}
}

func TestWhatHasTouchedAMarkedDirectoryStays(t *testing.T) {
	const readDiary = "cat " + owner.Diary + "/may.md"
	for name, touch := range map[string]func(s *session){
		"opened there": func(s *session) {
			s.Say("system", Object{"sections": Object{"cwd": "<cwd>\n" + owner.Diary + "\n</cwd>"}})
		},
		"a call":                 func(s *session) { s.Turn("one", Object{"command": readDiary}, nil) },
		"the user's own command": func(s *session) { s.Say("bashExecution", Object{"command": readDiary, "output": "x"}) },
		"an attachment": func(s *session) {
			s.Say("user", Object{"content": `<file name="` + owner.Diary + `/may.md">x</file>`})
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := owner.New(t)
			for _, id := range []string{"a", "open"} {
				s := begin(id, owner.Work)
				if id == "a" {
					touch(s)
				}
				s.Turn("two", list, nil)
				s.write(m)
			}
			m.Equal(m.Import(client).Get("rows").Int() > 10, true)
			m.Equal(m.Leaving(), "[open]")
		})
	}
}

func TestWhatWasKeptFromTheModelIsNotRecorded(t *testing.T) {
	m := owner.New(t)
	s := begin("a", owner.Work)
	s.Say("bashExecution", Object{"command": "env", "output": owner.SignIn, "excludeFromContext": true})
	s.Say("bashExecution", Object{"command": "ls", "output": "x"})
	s.write(m)
	m.Equal(m.Import(client).Get("rows"), 1)
}

func TestAFileOfVersion1RepeatsNothingOncePiRewritesIt(t *testing.T) {
	m := owner.New(t)
	s := begin("a", owner.Work)
	s.Turn("one", list, nil)
	old := &session{name: s.name}
	for i, entry := range s.All {
		old.All = append(old.All, maps.Clone(entry))
		delete(old.All[i], "version")
		if i > 0 {
			delete(old.All[i], "id")
		}
	}
	old.write(m)
	m.Import(client)
	m.Must(os.Remove(filepath.Join(m.Home, s.name)))
	s.Turn("two", list, nil)
	s.write(m)
	m.Equal(m.Import(client).Get("rows"), 5)
	m.Equal(m.Tokens(), twoTurns)
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	m := owner.New(t)
	s := begin("a", owner.Work)
	s.All[0]["version"] = 4
	s.Turn(owner.SignIn, list, nil)
	s.write(m)
	m.CheckRefused(client, "Pi that hypkit doesn't know (session version 4)")
}

func TestAnyWayOfCuttingGivesTheRowsOfOneRun(t *testing.T) {
	CheckGrowth(t, client, func(m *Machine, _ uint64) Growing {
		s := begin("a", "/work")
		s.Turn("one", list, nil)
		s.Add("session_info", Object{"name": "Files"})
		s.Say("system", Object{"sections": Object{"cwd": "<cwd>/elsewhere</cwd>"}})
		s.Add("compaction", Object{"summary": "so far", "usage": Object{"output": 2}})
		s.Turn("one", list, nil)
		fork := s.fork(m, "b", "/other")
		fork.Turn("two", list, nil)
		parent := &File{Name: s.name, Data: []byte(Lines(s.Lines()...))}
		child := &File{Name: fork.name, Data: []byte(Lines(fork.Lines()...)), Parent: parent}
		return &Files{Machine: m, Files: []*File{parent, child}}
	})
}
