package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// machine is a scratch state directory over the cache being timed.
type machine struct {
	cache, scratch string
	generated      bool
	duckDB         time.Duration // 0 if it isn't installed
}

func (m *machine) path(name string) string { return filepath.Join(m.scratch, name) }

func (m *machine) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(*bin, "hyp-"+name), args...)
	command.Env = []string{"HYP_STATE=" + m.path("state")}
	return command
}

func (m *machine) run(name string, args ...string) string {
	command := m.command(name, args...)
	command.Stdin = strings.NewReader("any-token")
	return output(command)
}

func output(command *exec.Cmd) string {
	var said strings.Builder
	command.Stderr = &said
	out, err := command.Output()
	if err != nil {
		check(fmt.Errorf("%s: %w: %s", command, err, &said))
	}
	return strings.TrimSpace(string(out))
}

func (m *machine) empty() {
	for _, name := range []string{"state", "lake"} {
		check(os.RemoveAll(m.path(name)))
	}
}

// reset gives a machine that has the cache and has sent nothing.
func (m *machine) reset() {
	m.empty()
	check(os.MkdirAll(m.path("state/cache"), 0o700))
	check(os.Symlink(filepath.Join(m.cache, "cache", "datasets"), m.path("state/cache/datasets")))
}

func (m *machine) join(url string) {
	m.reset()
	m.run("policy", "join", url, "--no-review")
}

func isWanted(name string) bool { return must(regexp.MatchString(*match, name)) }

// time prints the median time and the peak memory of a case. prepare is not timed.
func (m *machine) time(name string, prepare func() *exec.Cmd, remark func() string) (median time.Duration) {
	if !isWanted(name) && !strings.HasPrefix(name, "DuckDB,") { // every ratio needs T
		return 0
	}
	var times []time.Duration
	var peak int64
	for total := time.Duration(0); len(times) < *runs && total < 10*time.Second; total += times[len(times)-1] {
		var said strings.Builder
		command := prepare()
		command.Stderr = &said
		syscall.Sync() // or the case would pay for the writes of the one before
		start := time.Now()
		if err := command.Run(); err != nil {
			check(fmt.Errorf("%s: %w: %s", name, err, &said))
		}
		times, peak = append(times, time.Since(start)), max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	slices.Sort(times)
	median = times[len(times)/2]
	line := fmt.Sprintf("%-34s %9.1f ms %5d MiB", name, median.Seconds()*1000, peak/1024)
	if m.duckDB > 0 {
		line += fmt.Sprintf("   T/%-6.1f", m.duckDB.Seconds()/median.Seconds())
	}
	if remark != nil {
		line += "  " + remark()
	}
	fmt.Println(line)
	return median
}

func (m *machine) timeDuckDB(name, sql string) time.Duration {
	if _, err := exec.LookPath("duckdb"); err != nil {
		return 0
	}
	return m.time(name, func() *exec.Cmd { return exec.Command("duckdb", "-c", sql) }, nil)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func measure(name, cache, scratch string, generated bool) {
	fmt.Printf("\n== %s\n", name)
	m := &machine{cache: cache, scratch: scratch, generated: generated}
	m.duckDB = m.timeDuckDB("DuckDB, Parquet to NDJSON (T)", "COPY (SELECT * EXCLUDE (_hyp_ingest_seq) FROM read_parquet("+
		quoted(cache+"/cache/datasets/*/*/table/data/*.parquet")+", hive_partitioning=false)) TO '/dev/null' (FORMAT json, USE_TMP_FILE false)")
	m.timeBacklog("export", 0, "")
	m.timeBacklog("export, 50 ms latency", 50*time.Millisecond, "")
	m.timeBacklog("export, zstd", 0, "zstd")
	m.timeBacklog("export, gzip", 0, "gzip")
	server := newDiscarder(0, "")
	defer server.Close()
	m.timeReaders(server.URL)
	m.timeStores()
	m.timeIngest(server.URL)
	m.timeCentral()
	m.timeTicks(server.URL)
}

func (m *machine) timeBacklog(name string, latency time.Duration, invite string) {
	server := newDiscarder(latency, invite)
	defer server.Close()
	m.time(name, func() *exec.Cmd {
		m.join(server.URL)
		server.received.Store(0)
		return m.command("export")
	}, func() string { return fmt.Sprintf("%.1f MB sent", float64(server.received.Load())/1e6) })
}

func (m *machine) timeReaders(url string) {
	for _, line := range []string{"export --dry-run", "export --print", "replay --all --dry-run", "replay --all --yes", "status",
		"policy client claude local-only", "policy dir /home/dev local-only", "policy client"} {
		words := strings.Fields(line)
		m.time(line, func() *exec.Cmd { m.join(url); return m.command(words[0], words[1:]...) }, nil)
	}
	m.time("policy client claude sync", func() *exec.Cmd {
		m.join(url)
		m.run("policy", "client", "claude", "local-only")
		return m.command("policy", "client", "claude", "sync")
	}, nil)
	m.time("status explain", func() *exec.Cmd { m.join(url); return m.command("status", "explain", m.someSession()) }, nil)
}

func (m *machine) someSession() string {
	command := m.command("replay", "--all", "--print")
	rows := bufio.NewReader(must(command.StdoutPipe()))
	check(command.Start())
	line, _ := rows.ReadString('\n')
	_, _ = command.Process.Kill(), command.Wait()
	_, rest, _ := strings.Cut(line, `"session_id":"`)
	session, _, _ := strings.Cut(rest, `"`)
	return session
}

func (m *machine) timeStores() {
	for _, format := range []string{"ndjson", "parquet"} {
		m.time("export to files, "+format, func() *exec.Cmd {
			m.reset()
			m.run("policy", "dest", "add", "lake", "file://"+m.path("lake"), "--format", format)
			return m.command("export")
		}, nil)
	}
}

func (m *machine) timeIngest(url string) {
	if !isWanted("ingest") {
		return
	}
	m.join(url)
	rows, printer := must(os.Create(m.path("rows.ndjson"))), m.command("replay", "--all", "--print")
	defer os.Remove(rows.Name()) //nolint:errcheck // scratch
	printer.Stdout = rows
	check(printer.Run())
	check(rows.Close())
	theirs := m.timeDuckDB("ingest by DuckDB", "COPY (FROM read_json("+quoted(rows.Name())+")) TO "+quoted(m.path("x.parquet")))
	if ours := m.time("ingest", func() *exec.Cmd { m.empty(); return m.command("ingest", rows.Name()) }, nil); theirs > 0 {
		fmt.Printf("%-34s %9.2f times DuckDB's speed\n", "ingest", theirs.Seconds()/ours.Seconds())
	}
}

func (m *machine) timeCentral() {
	stop := func() {}
	m.time("export to hyp-central, SQLite", func() *exec.Cmd {
		stop()
		m.reset()
		token, server := m.run("central", "token", "mint", "bench"), m.command("central", "serve", "--listen", "127.0.0.1:0")
		said := bufio.NewReader(must(server.StdoutPipe()))
		check(server.Start())
		stop = func() { _, _ = server.Process.Kill(), server.Wait() }
		join := m.command("policy", "join", strings.TrimSpace(must(said.ReadString('\n'))), "--no-review")
		join.Stdin = strings.NewReader(token)
		output(join)
		return m.command("export")
	}, nil)
	stop()
}

// timeTicks comes last, since it adds to a generated cache. A real one gets its new rows by hyp-ingest.
func (m *machine) timeTicks(url string) {
	m.join(url)
	m.run("export")
	m.time("tick, nothing new", func() *exec.Cmd { return m.command("export") }, nil)
	m.time("tick, 100 new rows", func() *exec.Cmd {
		if m.generated {
			generateApart("more", m.cache)
			time.Sleep(100 * time.Millisecond)
			return m.command("export")
		}
		var rows strings.Builder
		for i := range 100 {
			fmt.Fprintf(&rows, `{"part_id":"%d-%d","client_name":"claude","content_text":"%s"}`+"\n", time.Now().UnixNano(), i, strings.Repeat("some words ", 150))
		}
		ingest := m.command("ingest")
		ingest.Stdin = strings.NewReader(rows.String())
		output(ingest)
		return m.command("export")
	}, nil)
}
