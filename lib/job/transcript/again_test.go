package transcript_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/job/imports"
	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/sessions"
)

// downgrade makes the state what a release with no version would have left.
func downgrade(m *Machine) {
	state := m.Importer.State
	list, err := added.LoadList(state)
	m.Must(err)
	list.Clients[0].ReadUnder = 0
	m.Must(list.Save(state))
	offsets, err := imports.OpenOffsets(state)
	m.Must(err)
	defer offsets.Close()
	offsets.Version = 0
	m.Must(offsets.Save())
}

func TestNewRulesLookAgainAtWhatWasPrunedAndRepeatNothing(t *testing.T) {
	m := New(t)
	const call = `[{"type":"tool_use","id":"c","name":"Read","input":{"file_path":"/private/pay.md"}}]`
	m.WriteIdle(ClaudeFile, Prompt("a", `"content":"a"`, `"content":`+call), "damaged")
	m.Add(catalog.Claude)
	m.Prune()
	downgrade(m)
	m.Notes = sessions.Notes{}
	m.Equal(m.Status(catalog.Claude).SourcesBehind(), "[claude claude-desktop opencode]")
	m.Equal(m.Run().Rows, 0)
	status := m.Status(catalog.Claude)
	m.Equal([]any{status.IsBehind(), status.DamagedLines}, "[false 1]")
	m.Equal(strings.Contains(fmt.Sprint(m.Notes), "/private/pay.md"), true)
	m.Equal(m.Run().Client(catalog.Claude).Files, 0)
}

func TestARowThatWasRecordedUnderARepeatedIDIsNotRecordedAgain(t *testing.T) {
	review := CodexLine("response_item", `"type":"message","id":"review_rollout_user","content":"findings"`)
	m := New(t)
	// Claude's reader takes an id as it is, as Codex's once did.
	m.WriteIdle(ClaudeFile, Prompt("review_rollout_user", `"s"`, `"t1"`))
	m.Add(catalog.Claude)
	downgrade(m)
	m.WriteIdle(CodexFile, CodexHeader("t1", ""), review)
	m.WriteIdle(".codex/sessions/rollout-t2.jsonl", CodexHeader("t2", ""), review)
	m.Add("codex")
	m.Equal(m.Fields("session_id", "message_id"), "[t1:review_rollout_user t2:t2:review_rollout_user]")
}

func TestWhatALostSegmentHeldIsImportedAgainAndWhatWasPrunedIsNot(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("pruned"))
	m.Add(catalog.Claude)
	m.Prune()
	m.Equal(m.Run().Client(catalog.Claude).Files, 0)
	for _, text := range []string{"lost", "kept"} {
		m.WriteIdle(ClaudeFile, Prompt(text))
		m.Run()
	}
	live, _, err := cache.ListSegments(cache.SegmentDir(m.Importer.State, catalog.Messages))
	m.Must(errors.Join(err, os.Remove(live[0].Path)))
	m.Equal(m.Run().Rows, 1)
	m.Equal(m.Fields("content_text"), "[kept lost]")
}

func TestASessionWaitsWhileItsDirectoryCannotBeJudged(t *testing.T) {
	m := New(t)
	m.BlockedDir = "/locked"
	m.Importer.RoundSize = 5
	m.WriteIdle(ClaudeFile, Prompt("a"), Prompt("b", "/work", "/locked"), Prompt("other", `"s"`, `"t"`))
	result := m.Add(catalog.Claude)
	m.Equal([]any{m.Fields("content_text"), result.Clients[0].Waiting, len(result.Warnings)}, "[[a other] 1 1]")
	m.BlockedDir = ""
	m.Run()
	m.Equal(m.Fields("content_text"), "[a b other]")
}

func TestChangesThatNoRunHasReadAreFound(t *testing.T) {
	m := New(t)
	m.WriteIdle(ClaudeFile, Prompt("a"))
	m.Add(catalog.Claude)
	m.Equal(imports.UnreadSince(m.Importer.State), "map[]")
	m.WriteIdle(ClaudeFile, Prompt("b"))
	m.Equal(time.Since(imports.UnreadSince(m.Importer.State)[catalog.Claude]) < time.Minute, true)
	m.Run()
	m.Equal(imports.UnreadSince(m.Importer.State), "map[]")
}

func TestARunThatCannotSaveItsOffsetsStillRecordsItsFailure(t *testing.T) {
	m := New(t)
	m.Add(catalog.Claude)
	m.WriteIdle(ClaudeFile, Prompt("a"))
	obstacle := m.Importer.State.HypkitPath("import", "offsets.tmp")
	m.Must(os.MkdirAll(filepath.Join(obstacle, "in the way"), 0o700))
	_, err := m.Importer.Run(t.Context())
	m.Equal([]any{err != nil, len(m.Status(catalog.Claude).Problems())}, "[true 1]")
	m.Must(os.RemoveAll(obstacle))
	m.Run()
	m.Equal(m.Status(catalog.Claude).Problems(), "[]")
}
