package scopescreen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypingest"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

type failer interface{ Fatalf(string, ...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// history is newest first. Each entry is a client, a session, a cwd, a repo_root and a prompt.
var history = [][5]string{
	{"claude", "build", "/h/work/api", "", "Fix the build"},
	{"claude", "build", "/h/diary", "", "And a note"},
	{"codex", "letter", "/h/work/api", "", "A letter \x1b[2J 日本語 " + strings.Repeat("and so on ", 20) + "about my salary"},
	{"codex", "tree", "/tmp/gone/tree", "/h/work/api", "In a worktree"},
	{"claude", "docs", "/h/work/api/docs", "/h/work/api", "Write the docs"},
	{"claude", "home", "/h", "", "At home"},
	{"claude", "nowhere", "", "", "Nowhere"},
	{"", "", "/h/diary", "", "Of no session"},
}

func ingestHistory(t failer, state string) {
	var rows strings.Builder
	for i, row := range history {
		check(t, json.NewEncoder(&rows).Encode(map[string]string{
			"part_id": fmt.Sprint(i), "client_name": row[0], "session_id": row[1], "cwd": row[2], "repo_root": row[3],
			"content_text": row[4], "role": "user", "message_created_at": fmt.Sprintf("2026-01-%dT12:00:00Z", 28-i),
		}))
	}
	args := []string{"--state", state}
	input := strings.NewReader(rows.String())
	code := cli.Run(context.Background(), hypingest.Command(), args, input, io.Discard, os.Stderr)
	if code != fault.ExitOK {
		t.Fatalf("hyp-ingest: exit %d", code)
	}
}

func ignoreNotices([]policy.Notice) {}

func openModel(t failer, state string) *model {
	snap, err := snapshot.Open(context.Background(), statefile.Dir(state), snapshot.Previewing, ignoreNotices)
	check(t, err)
	return modelOf(t, snap)
}

func modelOf(t failer, snap *snapshot.Snapshot) *model {
	scope, err := review.NewScope(context.Background(), snap)
	check(t, err)
	return newModel(context.Background(), newChecklist(scope), cli.Style{Width: 80})
}

func newState(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"} {
		t.Setenv(name, "")
	}
	state := t.TempDir()
	ingestHistory(t, state)
	return state
}

func keyOf(name string) tea.KeyPressMsg {
	codes := map[string]rune{"space": tea.KeySpace, "enter": tea.KeyEnter, "esc": tea.KeyEscape}
	if code, isNamed := codes[name]; isNamed {
		return tea.KeyPressMsg{Code: code}
	}
	if letter, isControl := strings.CutPrefix(name, "ctrl+"); isControl {
		return tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModCtrl}
	}
	return tea.KeyPressMsg{Code: rune(name[0]), Text: name}
}

// send gives the model a message, and runs what follows from it to the end. It reports whether that was to quit.
func send(m *model, message tea.Msg) (hasQuit bool) {
	for {
		_, next := m.Update(message)
		if next == nil {
			return false
		}
		message = next()
		if _, isQuit := message.(tea.QuitMsg); isQuit {
			return true
		}
	}
}

func press(m *model, keys string) (hasQuit bool) {
	for name := range strings.FieldsSeq(keys) {
		hasQuit = send(m, keyOf(name))
	}
	return hasQuit
}

func expect(t *testing.T, m *model, texts ...string) {
	t.Helper()
	screen := m.View().Content
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			t.Fatalf("the screen lacks %q:\n%s", text, screen)
		}
	}
}

func TestASessionIsFoundByItsTextReadAndKept(t *testing.T) {
	m := openModel(t, newState(t))
	press(m, "/ S a l a r y")
	expect(t, m, "No name or title has that")
	press(m, "enter")
	expect(t, m, `>     [x] A letter \x1b[2J`, "8 of 8 rows would leave.")
	press(m, "enter")
	expect(t, m, "user, 2026-01-2", "salary")
	press(m, "space esc")
	expect(t, m, "[-] /h/work/api", ">     [ ] A letter", "7 of 8 rows would leave. 1 unsaved change.")
	if !press(m, "s") || !m.isSaved || fmt.Sprint(m.outcome.Plan.Keep.Sessions) != "[letter]" {
		t.Errorf("saved: %v, with %+v", m.isSaved, m.outcome.Plan)
	}
}

func TestOnlySavingIsConsent(t *testing.T) {
	state := newState(t)
	for _, keys := range []string{"q", "space ctrl+c", "space ctrl+d", "space q q", "space / s ctrl+c"} {
		m := openModel(t, state)
		if !press(m, keys) || m.isSaved {
			t.Errorf("%s didn't quit without saving", keys)
		}
	}
	if press(openModel(t, state), "space q") {
		t.Error("one q dropped a change")
	}
}

func TestACheckboxAnswersBeforeTheCount(t *testing.T) {
	m := openModel(t, newState(t))
	_, count := m.Update(keyOf("space"))
	expect(t, m, "> [ ] Claude Code", "Counting…")
	m.Update(keyOf("j"))
	m.Update(keyOf("space"))
	send(m, count())
	expect(t, m, "[ ] Claude Code", "> [ ] Codex", "1 of 8 rows would leave. 2 unsaved changes.")
}

func TestTheOrgsClientsAreReadOnlyBeforeAJoin(t *testing.T) {
	config, err := enrol.NewOrgConfig("", []byte(`{"version":2,"plugins":[{"name":"@hypaware/claude"}]}`))
	check(t, err)
	record := enrol.Record{Org: enrol.Org{URL: "https://hyp.example.com"}}
	m := modelOf(t, snapshot.AsIfJoined(t.Context(), statefile.Dir(newState(t)), record, config))
	press(m, "space")
	expect(t, m, "> (x) Claude Code", "Your org manages this client", "8 of 8 rows")
	press(m, "j space")
	expect(t, m, "(x) Claude Code", "> [ ] Codex", "6 of 8 rows")
}

var anyKey = rapid.SampledFrom(strings.Fields("j j j j k space space space enter esc a h G g f n / e"))

// TestWhatIsShownIsWhatIsSaved presses any keys on a screen of any size, saves, and does it all again.
func TestWhatIsShownIsWhatIsSaved(t *testing.T) {
	original, scratch := newState(t), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		state, err := os.MkdirTemp(scratch, "state")
		check(t, err)
		check(t, os.CopyFS(state, os.DirFS(original)))
		for range 2 {
			m := openModel(t, state)
			width, height := rapid.IntRange(10, 100).Draw(t, "width"), rapid.IntRange(6, 30).Draw(t, "height")
			send(m, tea.WindowSizeMsg{Width: width, Height: height})
			for _, key := range rapid.SliceOfN(anyKey, 8, 30).Draw(t, "keys") {
				press(m, key)
				check(t, fitsScreen(m.View().Content, width, height))
			}
			_, err := snapshot.Edit(context.Background(), statefile.Dir(state), false, ignoreNotices, m.outcome.Plan.Apply)
			check(t, err)
			check(t, agree(m, openModel(t, state)))
		}
	})
}

func fitsScreen(screen string, width, height int) error {
	lines := strings.Split(screen, "\n")
	for _, line := range lines {
		if cli.Width(line) > width || cli.Escape(line) != line || len(lines) != height {
			return fmt.Errorf("%q doesn't fit, or is unsafe, in:\n%s", line, screen)
		}
	}
	return nil
}

// agree compares the screen on which the owner saved with one that is opened afterwards.
func agree(before, after *model) (err error) {
	if before.outcome.Total != after.outcome.Total {
		return fmt.Errorf("the total was %+v, and is %+v", before.outcome.Total, after.outcome.Total)
	}
	for i, project := range before.scope.Projects {
		shown, saved := before.status(project), after.status(after.scope.Projects[i])
		isUnchecked := shown.Box == review.Unchecked || before.choices[project.Subject]
		if shown.Box != saved.Box || shown.Counts != saved.Counts || isUnchecked && saved.Pending > 0 {
			err = errors.Join(err, fmt.Errorf("%q was shown as %+v, and is %+v", project.ID, shown, saved))
		}
	}
	return err
}
