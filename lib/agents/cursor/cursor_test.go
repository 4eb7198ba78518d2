package cursor_test

import (
	"slices"
	"testing"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const client = "cursor"

// kinds has a way to begin a session for each of the three in which Cursor keeps one.
var kinds = map[string]func(m *Machine, dir string) *session{
	"command line": func(m *Machine, dir string) *session { return onCommandLine(m, "a", dir) },
	"editor":       func(m *Machine, dir string) *session { return inEditor(newEditor(m), "a", dir) },
	"bubbles": func(m *Machine, dir string) *session {
		s := inEditor(newEditor(m), "a", dir)
		s.hasGraph = false
		return s
	},
}

func TestATurnIsReadFromTheLogAloneWithTheSameIDsHoweverItIsKept(t *testing.T) {
	for kind, begin := range kinds {
		m := owner.New(t)
		s := begin(m.Machine, owner.Work)
		s.turn("go", "")
		s.DoAll()
		m.Import(client)
		want := []string{
			`cursor:["a","go","assistant","r",2]#0:All done.:::m`, `cursor:["a","go","tool","c"]#0:done:Shell:ls:m`,
			`cursor:["a","go","user"]#0:go:::m`,
		}
		if kind == "bubbles" {
			want = slices.Insert(want, 2, `cursor:["a","go","usage","go-answer"]#0::::m`)
			m.Equal(m.Tokens(), "[400 50 0 0 0]")
		}
		m.Equal(m.Fields("part_id", "content_text", "tool_name", "tool_args.command", "model"), want)
		m.Equal(m.Leaving(), "[a]")
	}
}

func TestASessionWhoseCommandRanInAMarkedDirectoryStays(t *testing.T) {
	for _, begin := range kinds {
		m := owner.New(t)
		s := begin(m.Machine, owner.Work)
		s.turn("go", owner.Diary)
		s.DoAll()
		m.Equal(m.Import(client).Get("rows").Int() >= 3, true)
		m.Equal(m.Leaving(), "[]")
	}
}

func TestWhatHasTouchedAMarkedDirectoryStays(t *testing.T) {
	const file = owner.Diary + "/may.md"
	for name, touch := range map[string]func(s *session){
		"an earlier workspace": func(s *session) { s.root = proto(9, "file://"+owner.Diary) },
		"a selection": func(s *session) {
			s.record["context"] = Object{"fileSelections": List{Object{"uri": Object{"path": file}}}}
		},
		"the user's own command": func(s *session) {
			s.root = proto(8, s.blob(proto(2, proto(1, s.blob(proto(1, "cat "+file))))))
		},
		"a subagent": func(s *session) {
			inEditor(s.Writes, "marked", owner.Diary).turn("one", "")
			s.record["subagentInfo"] = Object{"parentComposerId": "marked"}
		},
		"a duplicate": func(s *session) {
			source := inEditor(s.Writes, "marked", owner.Diary)
			source.turn("one", "")
			s.root = source.root
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := owner.New(t)
			editor := newEditor(m.Machine)
			s := inEditor(editor, "a", owner.Work)
			touch(s)
			s.turn("two", "")
			inEditor(editor, "open", owner.Work).turn("three", "")
			editor.DoAll()
			m.Equal(m.Import(client).Get("rows").Int() >= 6, true)
			m.Equal(m.Leaving(), "[open]")
		})
	}
}

func TestAnOlderSessionIsPlacedByItsRequestsOrItsWorkspaceOrElseLeftOut(t *testing.T) {
	m := owner.New(t)
	editor := newEditor(m.Machine)
	for _, id := range []string{"a", "b", "c"} {
		s := inEditor(editor, id, "")
		s.hasGraph = false
		s.turn("go-"+id, "")
	}
	layout := JSON(Object{"listDirV2Result": Object{"directoryTreeRoot": Object{"absPath": "/by/request"}}})
	editor.Database.Put("cursorDiskKV",
		Object{"key": "messageRequestContext:a:go-a", "value": Object{"projectLayouts": List{layout}}})
	m.Write(editorFolder+"workspaceStorage/w/workspace.json", `{"folder":"file:///by/work%20space"}`)
	m.Database(editorFolder+"workspaceStorage/w/state.vscdb", editorSchema).Put("ItemTable",
		Object{"key": "composer.composerData", "value": `{"allComposers":[{"composerId":"b"}]}`})
	editor.Finish()
	m.Equal(m.Import(client).Get("unplaced_sessions"), 1)
	m.Equal(slices.Compact(m.Fields("session_id", "cwd")), "[a:/by/request b:/by/work space]")
}

func TestGoingBackToAnEarlierPromptLosesNoTurn(t *testing.T) {
	m := owner.New(t)
	s := onCommandLine(m.Machine, "a", owner.Work)
	s.turn("one", "")
	afterOne := slices.Clone(s.root)
	s.turn("two", "")
	s.DoAll()
	m.Import(client)
	s.root = afterOne
	s.turn("instead", "")
	s.DoAll()
	m.Equal(m.Import(client).Get("[rows,duplicates]"), "[3,0]")
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	m := owner.New(t)
	onCommandLine(m.Machine, "a", owner.Work).Database.Exec("PRAGMA user_version = 2")
	m.CheckRefused(client, "Cursor that hypkit doesn't know (user_version 2)")

	m = owner.New(t)
	editor := newEditor(m.Machine)
	newer := inEditor(editor, "a", owner.Work)
	newer.record["_v"] = 19
	newer.turn("one", "")
	inEditor(editor, "b", owner.Work).turn("two", "")
	editor.DoAll()
	m.CheckRefused(client, "Cursor that hypkit doesn't know (a session with _v 19)")
	m.Equal(m.Leaving(), "[b s]")
}

func TestAnyWayOfCuttingGivesTheRowsOfOneRun(t *testing.T) {
	for kind, begin := range kinds {
		t.Run(kind, func(t *testing.T) {
			newHistory := func(m *Machine) *Writes {
				s := begin(m, "/work")
				for _, prompt := range []string{"one", "two", "three"} {
					s.turn(prompt, "/elsewhere")
				}
				return s.Writes
			}
			CheckEveryCut(t, client, newHistory)
			CheckGrowth(t, client, func(m *Machine, _ uint64) Growing { return newHistory(m) })
		})
	}
}
