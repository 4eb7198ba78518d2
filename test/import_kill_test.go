package test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/scripts/fakehome"
)

// TestKilledImportsGiveTheRowsOfOneRun kills hyp-import at random instants while transcripts grow.
func TestKilledImportsGiveTheRowsOfOneRun(t *testing.T) {
	generator, err := fakehome.NewGeneratorOf(1, strings.Repeat("some \"words\" of text\n", 20_000))
	check(t, err)
	var files []fakehome.Transcript
	shape := fakehome.TranscriptShape{Sessions: 16, Projects: 3, Turns: 4}
	check(t, generator.Transcripts(shape, func(file fakehome.Transcript) error {
		files = append(files, file)
		return nil
	}))

	whole := importHome{t, t.TempDir(), files}
	whole.writeShare(1, 1)
	want := whole.finish()

	const steps = 12
	cut := importHome{t, t.TempDir(), files}
	dice := rand.New(rand.NewPCG(1, 0))
	start := time.Now()
	cut.run("hyp-import", "add", "claude", "codex")
	takes := time.Since(start)
	for step := range steps {
		cut.writeShare(step, steps)
		for range 3 {
			command := cut.command("hyp-import")
			check(t, command.Start())
			time.Sleep(time.Duration(dice.Int64N(int64(2 * takes))))
			_ = command.Process.Kill() // it may have ended
			_ = command.Wait()
		}
	}
	cut.writeShare(1, 1)
	if got := cut.finish(); !slices.Equal(got, want) || len(want) < 500 {
		t.Errorf("got %d rows, want the %d of one run", len(got), len(want))
	}
}

type importHome struct {
	t     *testing.T
	home  string
	files []fakehome.Transcript
}

func (h importHome) command(words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Env = []string{"HOME=" + h.home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return command
}

func (h importHome) run(words ...string) string {
	out, err := h.command(words...).Output()
	check(h.t, err)
	return string(out)
}

// writeShare writes the first part of each file. A fork comes only once its parent is whole.
func (h importHome) writeShare(parts, of int) {
	for _, file := range h.files {
		if file.Parent != "" && parts < of {
			continue
		}
		path := filepath.Join(h.home, file.Path)
		check(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(h.t, os.WriteFile(path, file.Data[:len(file.Data)*parts/of], 0o600))
	}
}

// finish lets the files go idle, imports, and returns each row's id and usage.
func (h importHome) finish() (rows []string) {
	yesterday := time.Now().AddDate(0, 0, -1)
	for _, file := range h.files {
		check(h.t, os.Chtimes(filepath.Join(h.home, file.Path), yesterday, yesterday))
	}
	h.run("hyp-import", "add", "claude", "codex")
	for line := range strings.Lines(h.run("hyp-export", "--print")) {
		rows = append(rows, gjson.Get(line, "[part_id,message_index,attributes.usage]").Raw)
	}
	slices.Sort(rows)
	return rows
}
