// Command bench times hypkit's commands on generated caches, or on a real one, beside DuckDB.
// A real cache is only read, and its rows go nowhere but to a loopback server that discards them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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

var (
	bin      = flag.String("bin", "bin", "the directory of the commands")
	only     = flag.String("shapes", "history,live,history-x10,small-files,big-groups,tiny", "the generated caches to time")
	work     = flag.String("work", "", "keep generated caches in this directory, and use them again")
	runs     = flag.Int("runs", 5, "runs of each case, of which the median counts")
	match    = flag.String("cases", "", "time only the cases whose names match this regular expression")
	generate = flag.String("generate", "", "only write this shape, or for \"more\" 100 further rows, to the state directory given")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *generate != "" {
		check(write(*generate, flag.Arg(0)))
		return
	}
	scratch := must(os.MkdirTemp("", "hypkit-bench-"))
	defer os.RemoveAll(scratch) //nolint:errcheck // scratch
	if *work == "" {
		*work = scratch
	}
	for _, state := range flag.Args() {
		measure(state, must(filepath.Abs(state)), scratch, false)
	}
	if flag.NArg() > 0 {
		return
	}
	for name := range strings.SplitSeq(*only, ",") {
		state := must(filepath.Abs(filepath.Join(*work, name)))
		if _, err := os.Stat(state); err != nil {
			generateApart(name, state)
		}
		measure(name, state, scratch, true)
	}
}

// generateApart uses another process, since a child's peak memory starts from its parent's.
func generateApart(shape, state string) {
	command := exec.Command(must(os.Executable()), "-generate", shape, state)
	command.Stderr = os.Stderr
	check(command.Run())
}

func write(name, state string) error {
	goroot := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	generator := must(fakehome.NewGenerator(1, filepath.Join(goroot, "src")))
	if name == "more" {
		table := must(fakehome.Open(state, catalog.Messages, "source=claude"))
		generator.Next = 1_000_000 + 100*len(must(filepath.Glob(table.Dir+"/metadata/v*")))
		return table.Append(slices.Collect(generator.Rows("claude", 100, false)))
	}
	shape, ok := shapes[name]
	if !ok {
		return fmt.Errorf("there is no shape %q", name)
	}
	return generator.Generate(state, shape)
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
