package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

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

// measureCache times the commands that read a cache.
func measureCache(name, cache, scratch string, generated bool) {
	fmt.Printf("\n== %s\n", name)
	m := &machine{cache: cache, scratch: scratch, generated: generated}
	files := quoted(cache + "/cache/datasets/*/*/table/data/*.parquet")
	m.duckDB = m.timeDuckDB("DuckDB, Parquet to NDJSON (T)",
		"COPY (SELECT * EXCLUDE (_hyp_ingest_seq) FROM read_parquet("+files+", hive_partitioning=false)) "+
			"TO '/dev/null' (FORMAT json, USE_TMP_FILE false)")
	m.timeBacklog("export", newDiscarder(0, ""))
	m.timeBacklog("export, 50 ms latency", newDiscarder(50*time.Millisecond, ""))
	m.timeBacklog("export, zstd", newDiscarder(0, "zstd"))
	m.timeBacklog("export, gzip", newDiscarder(0, "gzip"))
	m.caFile = m.path("ca.pem")
	m.timeBacklog("export, zstd over TLS", newTLSDiscarder("zstd", m.caFile))
	m.caFile = ""
	server := newDiscarder(0, "")
	defer server.Close()
	m.timeReaders(server.URL)
	m.timeReview(func() { m.join(server.URL) }, cache+"/cache/datasets/*/*/table/data/*.parquet")
	m.timeStores()
	m.timeIngest(server.URL)
	m.timeCentral()
	m.timeTicks(server.URL)
}

func (m *machine) timeBacklog(name string, server *discarder) {
	defer server.Close()
	m.time(name, func() *exec.Cmd {
		m.join(server.URL)
		server.received.Store(0)
		return m.command("export")
	}, func(time.Duration) string { return fmt.Sprintf("%.1f MB sent", float64(server.received.Load())/1e6) })
}

func (m *machine) timeReaders(url string) {
	for _, line := range []string{
		"export --dry-run", "export --print", "replay --all --dry-run", "replay --all --yes", "status",
		"policy client claude local-only", "policy dir /home/dev local-only", "policy client",
	} {
		words := strings.Fields(line)
		m.time(line, func() *exec.Cmd {
			m.join(url)
			return m.command(words[0], words[1:]...)
		}, nil)
	}
	m.time("policy client claude sync", func() *exec.Cmd {
		m.join(url)
		m.run("policy", "client", "claude", "local-only")
		return m.command("policy", "client", "claude", "sync")
	}, nil)
	m.time("status explain", func() *exec.Cmd {
		m.join(url)
		return m.command("status", "explain", m.someSession())
	}, nil)
}

func (m *machine) someSession() string {
	command := m.command("replay", "--all", "--print")
	rows := bufio.NewReader(must(command.StdoutPipe()))
	check(command.Start())
	line, _ := rows.ReadString('\n')
	stop(command)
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
	rows := must(os.Create(m.path("rows.ndjson")))
	printer := m.command("replay", "--all", "--print")
	defer os.Remove(rows.Name()) //nolint:errcheck // scratch
	printer.Stdout = rows
	check(printer.Run())
	check(rows.Close())
	theirs := m.timeDuckDB("ingest by DuckDB",
		"COPY (FROM read_json("+quoted(rows.Name())+")) TO "+quoted(m.path("x.parquet")))
	m.time("ingest", func() *exec.Cmd {
		m.empty()
		return m.command("ingest", rows.Name())
	}, multipleOf(theirs, "times DuckDB's time"))
}

func (m *machine) timeCentral() {
	var server *exec.Cmd
	stopServer := func() {
		if server != nil {
			stop(server)
		}
	}
	defer stopServer()
	m.time("export to hyp-central, SQLite", func() *exec.Cmd {
		stopServer()
		m.reset()
		token := m.run("central", "token", "mint", "bench")
		server = m.command("central", "serve", "--listen", "127.0.0.1:0")
		said := bufio.NewReader(must(server.StdoutPipe()))
		check(server.Start())
		join := m.command("policy", "join", strings.TrimSpace(must(said.ReadString('\n'))), "--no-review")
		join.Stdin = strings.NewReader(token)
		output(join)
		return m.command("export")
	}, nil)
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
			fmt.Fprintf(&rows, `{"part_id":"%d-%d","client_name":"claude","content_text":"%s"}`+"\n",
				time.Now().UnixNano(), i, strings.Repeat("some words ", 150))
		}
		ingest := m.command("ingest")
		ingest.Stdin = strings.NewReader(rows.String())
		output(ingest)
		return m.command("export")
	}, nil)
}
