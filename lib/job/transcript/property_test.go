package transcript_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/job/transcript/transcripttest"
	"hypkit/scripts/fakehome"
)

func TestAnyWayOfCuttingMovingAndCompressingGivesTheRowsOfOneRun(t *testing.T) {
	for _, client := range []string{"claude", "codex", "gemini", "copilot"} {
		t.Run(client, func(t *testing.T) {
			transcripttest.CheckGrowth(t, client, func(m *transcripttest.Machine, seed uint64) transcripttest.Growing {
				return madeUpFiles(m, client, seed)
			})
		})
	}
}

func madeUpFiles(m *transcripttest.Machine, client string, seed uint64) *transcripttest.Files {
	var text strings.Builder
	for i := 0; text.Len() < 256<<10; i++ {
		fmt.Fprintf(&text, "line %d says \"é\\ <b>\"\n", i)
	}
	generator, err := fakehome.NewGeneratorOf(seed, text.String())
	m.Must(err)
	moves := strings.NewReplacer("/sessions/", "/archived_sessions/", "/-home", "/moved-home")
	files := &transcripttest.Files{Machine: m, Moved: moves.Replace, Compresses: true}
	shape := fakehome.TranscriptShape{Sessions: 4, Projects: 2, Turns: 2, Clients: []string{client}}
	m.Must(generator.Transcripts(shape, func(made fakehome.Transcript) error {
		if made.Session == "" {
			_ = os.Remove(filepath.Join(m.Home, made.Path)) // sessions of one project each bring it
			m.Write(made.Path, string(made.Data))
			return nil
		}
		file := &transcripttest.File{Name: made.Path, Data: made.Data}
		if made.Parent != "" {
			file.Parent = files.Files[len(files.Files)-1]
		}
		if made.Parent != "" && client == "claude" { // the file read first gets the shared rows
			m.SameSessions = append(m.SameSessions, made.Session, made.Parent)
		}
		files.Files = append(files.Files, file)
		return nil
	}))
	return files
}
