package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache/imports"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/sessions"
)

func TestACorruptLineGivesUpItsWholeRecords(t *testing.T) {
	m := newMachine(t, t.TempDir())
	nested := `{"type":"progress","data":[` + prompt("nested") + ","
	m.writeIdle(claudeFile, "\uFEFF"+prompt("a")+"\r", "", prompt("b")+prompt("c"), prompt("half")[:50]+prompt("d"),
		"\x00\x00"+prompt("e"), nested+prompt("f"), "not JSON", `{"type":"new kind"}`, prompt("g\u2028")+"}junk")
	m.equal(m.add().client(catalog.Claude).DamagedLines, 6)
	m.equal(m.fields("content_text"), "[a b c d e f g\u2028]")
	m.writeIdle(claudeFile, prompt("h"))
	m.run()
	status := m.status(catalog.Claude)
	m.equal([]any{status.DamagedLines, status.DamagedFiles}, []any{6, []string{filepath.Join(m.home, claudeFile)}})
}

func TestATornLastLineWaits(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(claudeFile, prompt("a")[:40])
	m.writeIdle(claudeFile)
	m.equal(m.add().client(catalog.Claude).DamagedLines, 0)
	m.write(claudeFile, prompt("a")[40:])
	m.equal(m.run().Rows, 0)
	m.writeIdle(claudeFile)
	m.equal(m.run().Rows, 1)
}

func TestALinePastTheLimitIsSkippedButItsDirectoryCounts(t *testing.T) {
	m := newMachine(t, t.TempDir())
	padded := func(size int) string { return `{"pad":"` + strings.Repeat("x", size) + `",` }
	m.writeIdle(claudeFile, padded(3*readBytes)+prompt("long")[1:],
		padded(rowfile.MaxRowBytes)+prompt("huge", "/work", "/private")[1:], prompt("after"))
	m.equal(m.add().client(catalog.Claude).DamagedLines, 1)
	m.equal(m.fields("content_text"), "[after long]")
	var want sessions.Notes
	want.Saw("s", sessions.Place{Cwd: "/work"})
	want.Saw("s", sessions.Place{Cwd: "/private"})
	m.equal(m.notes, want)
}

func TestOnlyWhatWasAppendedIsRead(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("a"), `{"pad":"`+strings.Repeat("x", quickCheckFrom)+`"}`)
	m.add()
	m.Policy = func() (Policy, error) { return nil, errors.New("an idle run needs no policy") }
	m.run()
	m.Policy = func() (Policy, error) { return m, nil }
	moved := ".claude/projects/p/moved/s.jsonl"
	m.write(moved, "")
	m.must(os.Rename(filepath.Join(m.home, claudeFile), filepath.Join(m.home, moved)))
	m.write(moved, joinLines(prompt("b")))
	result := m.run().client(catalog.Claude)
	m.equal([]int64{result.Rows, result.Duplicates, result.newBytes}, []int{1, 0, len(prompt("b")) + 1})
}

func TestARewrittenFileIsReadAgain(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("a"), prompt("b"))
	m.add()
	m.must(os.Truncate(filepath.Join(m.home, claudeFile), 0))
	m.writeIdle(claudeFile, prompt("c"), prompt("b"))
	m.run()
	m.equal(m.fields("content_text"), "[a b c]")
}

func TestAnUnreadableFileBlocksNoOther(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.add()
	m.writeIdle(codexFile+".zst", "SECRET, and not compressed")
	m.writeIdle(claudeFile, prompt("a"))
	_, err := m.Run(t.Context())
	m.equal(strings.Contains(err.Error(), codexFile) && !strings.Contains(err.Error(), "SECRET"), true)
	m.equal(len(m.rows()), 1)
	m.equal([]int{len(m.status(imports.Codex).Problems()), len(m.status(catalog.Claude).Problems())}, "[1 0]")
	m.must(os.Remove(filepath.Join(m.home, codexFile+".zst")))
	m.run()
	m.equal(m.status(imports.Codex).Problems(), "[]")
}

func TestGrowthThatIsNotUnderstoodIsAProblem(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(claudeFile, joinLines(reply("waits", "A", 1)))
	m.add()
	for _, problems := range []int{0, 1} {
		m.write(claudeFile, joinLines(`{"type":"new kind","text":"`+strings.Repeat("x", 600_000)+`"}`))
		m.run()
		m.equal(len(m.status(catalog.Claude).Problems()), problems)
	}
	m.write(claudeFile, joinLines(prompt("a")))
	m.run()
	m.equal(m.status(catalog.Claude).Problems(), "[]")
}

func TestHistoryIsReviewedEvenIfItsAddWasStopped(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.destination = true
	m.writeIdle(claudeFile, prompt("old"), prompt("new", "2026", "2027"))
	addition := m.addition(catalog.Claude)
	since := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	addition.Since = &since
	ctx, cancel := context.WithCancel(t.Context())
	m.Progress = func(int, int) { cancel() }
	_, _, err := m.Add(ctx, []Addition{addition})
	m.equal([]any{errors.Is(err, context.Canceled), m.reviews}, "[true 0]")
	m.run()
	m.writeIdle(claudeFile, prompt("newer", "2026", "2028"))
	m.add(catalog.Claude)
	m.equal([]any{m.fields("content_text"), m.reviews}, "[[new newer] 1]")

	since = since.AddDate(-1, 0, 0)
	_, _, err = m.Add(t.Context(), []Addition{addition})
	m.must(err)
	m.equal([]any{m.fields("content_text"), m.reviews}, "[[new newer old] 2]")
}

func TestDamagedOffsetsStopTheImportUntilRepaired(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.writeIdle(claudeFile, prompt("a"))
	m.add()
	m.must(os.Truncate(m.State.HypkitPath("import", "offsets"), 40))
	_, err := m.Run(t.Context())
	_, damaged := errors.AsType[*statefile.Damaged](err)
	m.equal([]any{damaged, len(m.status(catalog.Claude).Problems())}, "[true 1]")
	var repairs statefile.Repairs
	m.must(imports.Repair(m.State, &repairs))
	m.equal([]any{len(repairs), m.run().client(catalog.Claude).Duplicates, len(m.rows())}, "[1 1 1]")
}

// FuzzAnyTranscript checks that no file stops a run, and that every row is sound.
func FuzzAnyTranscript(f *testing.F) {
	f.Add(joinLines(prompt("a"), reply("b", "B", 1)[:90]+reply("c", "C", 2)))
	f.Add(joinLines(codexHeader("t", `,"forked_from_id":"u"`), codexTurn("x"), codexSays("assistant", "a")))
	f.Add(`{"sessionId":"g","projectHash":"h","messages":[{"type":"gemini","toolCalls":[{"id":"c","result":"r"}]}]}`)
	f.Add(`{"type":"session.start","data":{"context":{"cwd":"/"}}}{"type":"user.message","data":{"content":"x"}}` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		m := newMachine(t, t.TempDir())
		m.write(".gemini/tmp/p/.project_root", "/work")
		for _, name := range []string{
			claudeFile, codexFile, ".codex/sessions/rollout-u.json", ".copilot/session-state/c.jsonl",
			".gemini/tmp/p/chats/a.json", ".gemini/tmp/p/chats/b.jsonl",
		} {
			m.write(name, text)
			m.writeIdle(name)
		}
		m.add()
		for _, row := range m.rows() {
			fields := gjson.GetMany(row, "session_id", "cwd", "message_id")
			sound := json.Valid([]byte(row)) && fields[0].Str != "" && fields[1].Str != "" && fields[2].Str != ""
			if !sound {
				t.Fatalf("unsound row %s", row)
			}
		}
	})
}
