package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// measureHome times the import of a home's transcripts. A generated home gains a few lines.
func measureHome(name, home, scratch string, generated bool) {
	fmt.Printf("\n== %s\n", name)
	m := &machine{scratch: scratch, home: home, generated: generated}
	lines := quoted(home+"/.c*/**/*.jsonl") + ", ignore_errors=true, maximum_object_size=100000000"
	m.duckDB = m.timeDuckDB("DuckDB, transcripts to Parquet (D)",
		"COPY (FROM read_ndjson_objects("+lines+")) TO "+quoted(m.path("x.parquet")))
	m.time("import", func() *exec.Cmd {
		m.empty()
		return m.command("import", "add", "--all")
	}, multipleOf(m.duckDB, "D"))
	m.timeImportAndExport()
	m.timeReview(func() {
		m.empty()
		m.run("import", "add", "--all")
	}, m.path("state/cache/segments/*/*.parquet"))
	m.timeLaterImports()
}

func (m *machine) timeImportAndExport() {
	server := newDiscarder(0, "")
	defer server.Close()
	m.time("import and export", func() *exec.Cmd {
		m.empty()
		m.run("policy", "join", server.URL, "--no-review")
		first := m.command("import")
		both := exec.Command("/bin/sh", "-c", `"$0" add --all --no-review && "$1"`, first.Path, m.command("export").Path)
		both.Env = first.Env
		return both
	}, multipleOf(m.duckDB, "D"))
}

func (m *machine) timeLaterImports() {
	const find, idle, grown = "import's yardstick, find -newer", "import, nothing new", "import, one new line"
	if !isWanted(idle) && !isWanted(grown) {
		return
	}
	m.empty()
	m.run("import", "add", "--all")
	findTime := m.time(find, func() *exec.Cmd {
		roots := must(filepath.Glob(m.home + "/.c*"))
		return exec.Command("find", slices.Concat(roots, []string{"-type", "f", "-newer", m.path("state")})...)
	}, nil)
	idleTime := m.time(idle, func() *exec.Cmd { return m.command("import") }, multipleOf(findTime, "times find"))
	if !m.generated {
		return
	}
	largest := largestFile(filepath.Join(m.home, ".claude"))
	m.time(grown, func() *exec.Cmd {
		appendPrompt(largest)
		return m.command("import")
	}, multipleOf(idleTime, "times idle"))
	yesterday := time.Now().AddDate(0, 0, -1)
	check(os.Chtimes(largest, yesterday, yesterday))
}

func largestFile(dir string) (largest string) {
	var size int64
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && must(entry.Info()).Size() > size {
			size = must(entry.Info()).Size()
			largest = path
		}
		return err
	}))
	return largest
}

// appendPrompt adds a line that gives a row at once to a Claude session.
func appendPrompt(path string) {
	const line = `{"type":"user","uuid":"%d","sessionId":%q,"cwd":"/home/dev/work","timestamp":%q,` +
		`"message":{"role":"user","content":"And the tests?"}}` + "\n"
	session := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	must(fmt.Fprintf(file, line, time.Now().UnixNano(), session, time.Now().UTC().Format(time.RFC3339)))
	check(file.Close())
}
