// Command bench times hypkit's commands on generated caches and transcripts, or on real ones, beside DuckDB.
// What is real is only read, and its rows go nowhere but to a loopback server that discards them.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/scripts/fakehome"
)

var shapes = map[string]fakehome.Shape{
	"history":     {Rows: 50_000, Files: 200},
	"live":        {Rows: 10_000, Files: 40, Live: true},
	"history-x10": {Rows: 500_000, Files: 2000},
	"small-files": {Rows: 500_000, Files: 10_000},
	"big-groups":  {Rows: 500_000, Files: 2},
	"tiny":        {Rows: 300, Files: 3},
}

// homes are shapes of transcripts.
var homes = map[string]fakehome.TranscriptShape{
	"transcripts":      {Sessions: 350, Projects: 20, Turns: 8},   // about 100 MB
	"many-sessions":    {Sessions: 2000, Projects: 50, Turns: 4},  // a heavy user's year
	"many-transcripts": {Sessions: 6668, Projects: 200, Turns: 1}, // 10,000 files
	"huge-transcript":  {},                                        // see writeHuge
}

const defaultShapes = "history,live,history-x10,small-files,big-groups,tiny," +
	"transcripts,many-transcripts,huge-transcript,aged"

var (
	bin      = flag.String("bin", "bin", "the directory of the commands")
	only     = flag.String("shapes", defaultShapes, "the generated caches and homes to time")
	realHome = flag.String("home", "", "time only the import of the transcripts in this home, which is only read")
	work     = flag.String("work", "", "keep what is generated in this directory, and use it again")
	runs     = flag.Int("runs", 5, "runs of each case, of which the median counts")
	match    = flag.String("cases", "", "time only the cases whose names match this regular expression")
	generate = flag.String("generate", "", `only write this shape, or for "more" 100 further rows, to the directory given`)
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *generate != "" {
		check(write(*generate, flag.Arg(0)))
		return
	}
	scratch := must(os.MkdirTemp("", "hypkit-bench-"))
	defer os.RemoveAll(scratch) //nolint:errcheck // scratch
	if *realHome != "" {
		measureHome(*realHome, must(filepath.Abs(*realHome)), scratch, false)
	}
	for _, state := range flag.Args() {
		measureCache(state, must(filepath.Abs(state)), scratch, false)
	}
	if flag.NArg() == 0 && *realHome == "" {
		measureShapes(scratch)
	}
}

func measureShapes(scratch string) {
	if *work == "" {
		*work = scratch
	}
	for name := range strings.SplitSeq(*only, ",") {
		if name == "aged" {
			measureAged(scratch)
			continue
		}
		dir := must(filepath.Abs(filepath.Join(*work, name)))
		if _, err := os.Stat(dir); err != nil {
			generateApart(name, dir)
		}
		if _, isHome := homes[name]; isHome {
			measureHome(name, dir, scratch, true)
		} else {
			measureCache(name, dir, scratch, true)
		}
	}
}

// generateApart uses another process, since a child's peak memory starts from its parent's.
func generateApart(shape, state string) {
	command := exec.Command(must(os.Executable()), "-generate", shape, state)
	command.Stderr = os.Stderr
	check(command.Run())
}

func write(name, state string) error {
	if state == "" {
		return errors.New("-generate needs a directory")
	}
	goroot := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	generator := must(fakehome.NewGenerator(1, filepath.Join(goroot, "src")))
	if name == "more" {
		table := must(fakehome.Open(state, catalog.Messages, "source=claude"))
		generator.Next = 1_000_000 + 100*len(must(filepath.Glob(table.Dir+"/metadata/v*")))
		return table.Append(slices.Collect(generator.Rows("claude", 100, false)))
	}
	if name == "huge-transcript" {
		return writeHuge(generator, state)
	}
	if home, isHome := homes[name]; isHome {
		return generator.WriteTranscripts(state, home)
	}
	shape, ok := shapes[name]
	if !ok {
		return fmt.Errorf("there is no shape %q", name)
	}
	return generator.Generate(state, shape)
}

// writeHuge writes one Claude session of 1 GB.
func writeHuge(generator *fakehome.Generator, home string) error {
	const session = "00000000-0000-4000-8000-000000000000"
	path := filepath.Join(home, ".claude", "projects", "huge", session+".jsonl")
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	out := must(os.Create(path))
	shape := fakehome.TranscriptShape{Sessions: 1, Projects: 1, Turns: 50, Clients: []string{"claude"}}
	for size := 0; size < 1e9; {
		check(generator.Transcripts(shape, func(part fakehome.Transcript) error {
			size += must(out.Write(bytes.ReplaceAll(part.Data, []byte(part.Session), []byte(session))))
			return nil
		}))
	}
	yesterday := time.Now().AddDate(0, 0, -1)
	return errors.Join(out.Close(), os.Chtimes(path, yesterday, yesterday))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
