package transcript_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hypkit/lib/job/transcript"
	. "hypkit/lib/job/transcript/transcripttest"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
)

func TestACorruptLineGivesUpItsWholeRecords(t *testing.T) {
	m := New(t)
	nested := `{"type":"progress","data":[` + Prompt("nested") + ","
	m.WriteIdle(ClaudeFile, "\uFEFF"+Prompt("a")+"\r", "", Prompt("b")+Prompt("c"), Prompt("half")[:50]+Prompt("d"),
		"\x00\x00"+Prompt("e"), nested+Prompt("f"), "not JSON", `{"type":"new kind"}`, Prompt("g\u2028")+"}junk")
	m.Equal(m.Add().Client(catalog.Claude).DamagedLines, 6)
	m.Equal(m.Fields("content_text"), "[a b c d e f g\u2028]")
	m.WriteIdle(ClaudeFile, Prompt("h"))
	m.Run()
	status := m.Status(catalog.Claude)
	m.Equal([]any{status.DamagedLines, status.DamagedFiles}, []any{6, []string{filepath.Join(m.Home, ClaudeFile)}})
}

func TestATornLastLineWaits(t *testing.T) {
	m := New(t)
	m.Write(ClaudeFile, Prompt("a")[:40])
	m.WriteIdle(ClaudeFile)
	m.Equal(m.Add().Client(catalog.Claude).DamagedLines, 0)
	m.Write(ClaudeFile, Prompt("a")[40:])
	m.Equal(m.Run().Rows, 0)
	m.WriteIdle(ClaudeFile)
	m.Equal(m.Run().Rows, 1)
}

func TestALinePastTheLimitIsSkippedButItsDirectoryCounts(t *testing.T) {
	m := New(t)
	padded := func(size int) string { return `{"pad":"` + strings.Repeat("x", size) + `",` }
	m.WriteIdle(ClaudeFile, padded(1<<20)+Prompt("long")[1:],
		padded(rowfile.MaxRowBytes)+Prompt("huge", "/work", "/private")[1:], Prompt("after"))
	m.Equal(m.Add().Client(catalog.Claude).DamagedLines, 1)
	m.Equal(m.Fields("content_text"), "[after long]")
	var want sessions.Notes
	want.Saw("s", dirs.Place{Cwd: "/work"})
	want.Saw("s", dirs.Place{Cwd: "/private"})
	m.Equal(m.Notes, want)
}

func TestOnlyWhatWasAppendedIsRead(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a"), `{"pad":"`+strings.Repeat("x", 1<<20)+`"}`)
	m.Add()
	policy := m.Importer.Policy
	m.Importer.Policy = func() (transcript.Policy, error) { return nil, errors.New("an idle run needs no policy") }
	m.Run()
	m.Importer.Policy = policy
	moved := ".claude/projects/p/moved/s.jsonl"
	m.Write(moved, "")
	m.Must(os.Rename(filepath.Join(m.Home, ClaudeFile), filepath.Join(m.Home, moved)))
	m.Write(moved, Lines(Prompt("b")))
	result := m.Run().Client(catalog.Claude)
	m.Equal([]int64{result.Rows, result.Duplicates}, "[1 0]")
}

func TestARewrittenFileIsReadAgain(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a"), Prompt("b"))
	m.Add()
	m.Must(os.Truncate(filepath.Join(m.Home, ClaudeFile), 0))
	m.WriteIdle(ClaudeFile, Prompt("c"), Prompt("b"))
	m.Run()
	m.Equal(m.Fields("content_text"), "[a b c]")
}

func TestAnUnreadableFileBlocksNoOther(t *testing.T) {
	m := New(t)
	m.Add()
	m.WriteIdle(CodexFile+".zst", "SECRET, and not compressed")
	m.WriteIdle(ClaudeFile, Prompt("a"))
	_, err := m.Importer.Run(t.Context())
	m.Equal(strings.Contains(err.Error(), CodexFile) && !strings.Contains(err.Error(), "SECRET"), true)
	m.Equal(len(m.Rows()), 1)
	m.Equal([]int{len(m.Status("codex").Problems()), len(m.Status(catalog.Claude).Problems())}, "[1 0]")
	m.Must(os.Remove(filepath.Join(m.Home, CodexFile+".zst")))
	m.Run()
	m.Equal(m.Status("codex").Problems(), "[]")
}

func TestGrowthThatIsNotUnderstoodIsAProblem(t *testing.T) {
	m := New(t)
	m.Write(ClaudeFile, Lines(Reply("waits", "A", 1)))
	m.Add()
	for _, problems := range []int{0, 1} {
		m.Write(ClaudeFile, Lines(`{"type":"new kind","text":"`+strings.Repeat("x", 600_000)+`"}`))
		m.Run()
		m.Equal(len(m.Status(catalog.Claude).Problems()), problems)
	}
	m.Write(ClaudeFile, Lines(Prompt("a")))
	m.Run()
	m.Equal(m.Status(catalog.Claude).Problems(), "[]")
}

func TestHistoryIsReviewedEvenIfItsAddWasStopped(t *testing.T) {
	m := New(t)
	m.Destination = true
	m.WriteIdle(ClaudeFile, Prompt("old"), Prompt("new", "2026", "2027"))
	addition := m.Addition(catalog.Claude)
	since := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	addition.Since = &since
	ctx, cancel := context.WithCancel(t.Context())
	m.Importer.Progress = func(int, int) { cancel() }
	_, _, err := m.Importer.Add(ctx, []transcript.Addition{addition})
	m.Equal([]any{errors.Is(err, context.Canceled), m.Reviews}, "[true 0]")
	m.Run()
	m.WriteIdle(ClaudeFile, Prompt("newer", "2026", "2028"))
	m.Add(catalog.Claude)
	m.Equal([]any{m.Fields("content_text"), m.Reviews}, "[[new newer] 1]")

	since = since.AddDate(-1, 0, 0)
	_, _, err = m.Importer.Add(t.Context(), []transcript.Addition{addition})
	m.Must(err)
	m.Equal([]any{m.Fields("content_text"), m.Reviews}, "[[new newer old] 2]")
}

func TestDamagedOffsetsStopTheImportUntilRepaired(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a"))
	m.Add()
	m.Must(os.Truncate(m.Importer.State.HypkitPath("import", "offsets"), 40))
	_, err := m.Importer.Run(t.Context())
	_, damaged := errors.AsType[*statefile.Damaged](err)
	m.Equal([]any{damaged, len(m.Status(catalog.Claude).Problems())}, "[true 1]")
	var repairs statefile.Repairs
	m.Must(imports.Repair(m.Importer.State, &repairs))
	m.Equal([]any{len(repairs), m.Run().Client(catalog.Claude).Duplicates, len(m.Rows())}, "[1 1 1]")
}

// FuzzAnyTranscript checks that no file stops a run, and that every row is sound.
func FuzzAnyTranscript(f *testing.F) {
	f.Add(Lines(Prompt("a"), Reply("b", "B", 1)[:90]+Reply("c", "C", 2)))
	f.Add(Lines(CodexHeader("t", `,"forked_from_id":"u"`), CodexTurn("x"), CodexSays("assistant", "a")))
	f.Add(`{"sessionId":"g","projectHash":"h","messages":[{"type":"gemini","toolCalls":[{"id":"c","result":"r"}]}]}`)
	f.Add(`{"type":"session.start","data":{"context":{"cwd":"/"}}}{"type":"user.message","data":{"content":"x"}}` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		m := New(t)
		m.Write(".gemini/tmp/p/.project_root", "/work")
		for _, name := range []string{
			ClaudeFile, CodexFile, ".codex/sessions/rollout-u.json", ".copilot/session-state/c.jsonl",
			".gemini/tmp/p/chats/a.json", ".gemini/tmp/p/chats/b.jsonl",
		} {
			m.Write(name, text)
			m.WriteIdle(name)
		}
		m.Add()
		for _, row := range m.Rows() {
			fields := gjson.GetMany(row, "session_id", "cwd", "message_id")
			sound := json.Valid([]byte(row)) && fields[0].Str != "" && fields[1].Str != "" && fields[2].Str != ""
			if !sound {
				t.Fatalf("unsound row %s", row)
			}
		}
	})
}
