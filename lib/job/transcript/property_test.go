package transcript

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hypkit/lib/cache/segment"
	"hypkit/scripts/fakehome"
)

// growingFile is a transcript that a test writes a piece at a time.
type growingFile struct {
	fakehome.Transcript
	name    string // where it is now, under the home
	written int
	parent  *growingFile
}

// world is a home whose files are cut, moved and compressed between runs.
type world struct {
	*machine
	files  []*growingFile
	pruned []string // the rows that have left the cache
}

func makeTranscripts(t tester, seed uint64) (files []*growingFile) {
	var text strings.Builder
	for i := 0; text.Len() < 256<<10; i++ {
		fmt.Fprintf(&text, "line %d says \"é\\ <b>\"\n", i)
	}
	generator, err := fakehome.NewGeneratorOf(seed, text.String())
	clients := []string{"claude", "codex", "gemini", "copilot"}
	if err == nil {
		shape := fakehome.TranscriptShape{Sessions: 12, Projects: 2, Turns: 2, Clients: clients}
		err = generator.Transcripts(shape, func(transcript fakehome.Transcript) error {
			file := &growingFile{Transcript: transcript, name: transcript.Path}
			if transcript.Parent != "" {
				file.parent = files[len(files)-1]
			}
			files = append(files, file)
			return nil
		})
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return files
}

// growTo writes a file up to a size. A fork is made from what its parent has written.
func (w *world) growTo(file *growingFile, size int) {
	if file.parent != nil {
		w.growTo(file.parent, len(file.parent.Data))
	}
	if strings.HasSuffix(file.name, ".zst") { // resuming unpacks it
		w.replace(file, strings.TrimSuffix(file.name, ".zst"))
	}
	w.write(file.name, string(file.Data[file.written:size]))
	file.written = size
}

// replace puts a new file with the same text in the old one's place, or under another name.
func (w *world) replace(file *growingFile, name string) {
	data := file.Data[:file.written]
	if strings.HasSuffix(name, ".zst") {
		data = zstd.EncodeTo(nil, data)
	}
	w.write("new", string(data))
	_ = os.Remove(filepath.Join(w.home, file.name)) // it may have no bytes yet
	file.name = "new"
	w.move(file, name)
}

func (w *world) move(file *growingFile, name string) {
	w.write(file.name, "")
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.home, name)), 0o700))
	w.must(os.Rename(filepath.Join(w.home, file.name), filepath.Join(w.home, name)))
	file.name = name
}

func (w *world) prune() {
	w.pruned = append(w.pruned, w.rows()...)
	_, err := segment.Prune(context.Background(), segment.PruneRequest{
		State: w.State, Before: time.Now().AddDate(100, 0, 0),
		Pending: func(context.Context) (map[string]*roaring64.Bitmap, error) { return nil, nil },
	})
	w.must(err)
}

func (w *world) step(t *rapid.T) {
	file := rapid.SampledFrom(w.files).Draw(t, "file")
	switch rapid.IntRange(0, 12).Draw(t, "action") {
	case 0:
		w.move(file, strings.NewReplacer("/sessions/", "/archived_sessions/", "/-home", "/moved-home").Replace(file.name))
	case 1:
		w.replace(file, file.name)
	case 2:
		w.replace(file, strings.TrimSuffix(file.name, ".zst")+".zst")
	case 3:
		w.prune()
	case 4: // the offsets are lost
		w.must(os.RemoveAll(w.State.HypkitPath("import", "offsets")))
	case 5, 6, 7:
		w.stopAt = rapid.IntRange(never, beforeOffsets).Draw(t, "stop")
		w.roundSize = rapid.Int64Range(0, 60).Draw(t, "round")
		if _, err := w.Run(context.Background()); !errors.Is(err, errStopped) {
			w.must(err)
		}
		w.stopAt = never
	default:
		for _, file := range w.files {
			share := rapid.IntRange(0, 3).Draw(t, "share")
			w.growTo(file, min(file.written+share*(len(file.Data)/17+1), len(file.Data)))
		}
	}
}

// finish writes all that is left, and returns the rows that were ever recorded.
func (w *world) finish() []string {
	var sameSession []string
	for _, file := range w.files {
		if file.written < len(file.Data) {
			w.growTo(file, len(file.Data))
		}
	}
	for _, file := range w.files {
		w.writeIdle(file.name)
		if file.Parent != "" && strings.HasPrefix(file.Path, ".claude") { // the file read first gets the shared rows
			sameSession = append(sameSession, file.Session, file.Parent)
		}
	}
	w.run()
	rows := append(w.rows(), w.pruned...)
	pathHash := regexp.MustCompile(`"source_path_hash":"\w+"|,"_hyp_ingest_seq":"?\d+"?`)
	sessions := strings.NewReplacer(sameSession...)
	for i, row := range rows {
		rows[i] = sessions.Replace(pathHash.ReplaceAllString(row, ""))
	}
	slices.Sort(rows)
	return rows
}

func newWorld(t *rapid.T, dir string, seed uint64) *world {
	home, err := os.MkdirTemp(dir, "")
	w := &world{machine: newMachine(t, home)}
	w.must(err)
	for _, file := range makeTranscripts(t, seed) {
		if file.Session != "" {
			w.files = append(w.files, file)
		} else {
			_ = os.Remove(filepath.Join(home, file.Path)) // sessions of one project each bring it
			w.write(file.Path, string(file.Data))
		}
	}
	w.add()
	return w
}

func TestAnyWayOfCuttingMovingAndCompressingGivesTheRowsOfOneRun(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64Range(1, 1000).Draw(t, "seed")
		want := newWorld(t, dir, seed).finish()
		w := newWorld(t, dir, seed)
		for range 40 {
			w.step(t)
		}
		got := w.finish()
		w.equal(without(got, want), without(want, got))
		w.equal(len(got), len(want))
		w.equal(len(got) > 100, true)
	})
}

// without returns the rows that are not among the sorted others, less their texts.
func without(rows, others []string) (only []string) {
	for _, row := range rows {
		if _, found := slices.BinarySearch(others, row); !found {
			only = append(only, strings.Replace(row, gjson.Get(row, "content_text").Raw, "...", 1))
		}
	}
	return only
}
