package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
)

// ages are the ways in which a machine grows old. Each leaves it with nothing pending.
var ages = []struct {
	name string
	age  func(*machine)
}{
	{"200 opt-ins", (*machine).optInManyDirs},
	{"20,000 directories", (*machine).workInManyDirs},
	{"3,000 dotfiles", func(m *machine) { m.seeDotfiles("dotfiles", 3000) }},
	{"3,000 symlinks", (*machine).seeManySymlinks},
	{"1,000 set aside", (*machine).haveRowsRefused},
	{"500,000 held rows", (*machine).holdManyRows},
	{"100,000 busy ticks", (*machine).tickManyTimes},
}

// measureAged times ticks on a fresh machine, after each way of ageing, and after all of them.
func measureAged(scratch string) {
	fmt.Printf("\n== aged machines\n")
	server := newDiscarder(0, "")
	defer server.Close()
	m := &machine{scratch: scratch}
	begin := func() {
		m.empty()
		m.run("policy", "join", server.URL, "--no-review")
		m.ingest(100, m.inDir("work"))
		m.run("export")
	}
	begin()
	fresh := m.timeAgedTicks("fresh", [2]time.Duration{})
	for _, way := range ages {
		if isWanted(way.name) {
			begin()
			way.age(m)
			m.timeAgedTicks(way.name, fresh)
		}
	}
	if isWanted("all of these") {
		begin()
		for _, way := range ages {
			way.age(m)
		}
		m.timeAgedTicks("all of these", fresh)
	}
	m.timeHeldUp(server.URL, fresh)
}

// timeAgedTicks returns the processor times of an idle tick and of one with 100 new rows.
func (m *machine) timeAgedTicks(name string, fresh [2]time.Duration) (processor [2]time.Duration) {
	for i, rows := range []int{0, 100} {
		remark := func(time.Duration) string { return multipleOf(fresh[i], "times fresh, in CPU")(m.processor) }
		m.timeAlways(fmt.Sprintf("%s, %d new", name, rows), func() *exec.Cmd {
			m.ingest(rows, m.inDir("work"))
			return m.command("export")
		}, remark)
		processor[i] = m.processor
	}
	return processor
}

// timeHeldUp times the ticks of a large cache that may not send.
func (m *machine) timeHeldUp(url string, fresh [2]time.Duration) {
	defer func() { m.wantExit = 0 }()
	if isWanted("review window") {
		m.empty()
		m.run("policy", "join", url)
		m.ingest(500_000, m.inDir("work"))
		m.wantExit = 4
		m.timeAgedTicks("review window", fresh)
	}
	if isWanted("daemon runs") {
		m.empty()
		sink := `{"plugin":"@hypaware/central","config":{"url":"` + url + `","identity":{"bootstrap_token":"any"}}}`
		m.write("state/config-control/seed.json", `{"version":2,"sinks":{"hq":`+sink+`}}`)
		m.ingest(500_000, m.inDir("work"))
		daemon := exec.Command("sh", "-c", "read -r _", "daemon", "run")
		must(daemon.StdinPipe())
		check(daemon.Start())
		defer stop(daemon)
		m.write("state/run/hypaware.pid", fmt.Sprintf(`{"pid":%d}`, daemon.Process.Pid))
		m.wantExit = 5
		m.timeAgedTicks("daemon runs", fresh)
	}
}

func (m *machine) write(name, text string) {
	check(os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	check(os.WriteFile(m.path(name), []byte(text), 0o600))
}

// inDir gives claude's rows a directory, which it makes, and a session for each 100.
func (m *machine) inDir(name string) func(int) string {
	check(os.MkdirAll(m.path(name), 0o700))
	return func(i int) string { return m.madeIn(name, i/100) }
}

func (m *machine) madeIn(dir string, session int) string {
	const fields = `"client_name":"claude","cwd":%q,"session_id":"%d-%d","message_created_at":%q`
	return fmt.Sprintf(fields, m.path(dir), m.ingests, session, time.Now().UTC().Format(time.RFC3339Nano))
}

// ingestCommand returns a command that ingests rows with those fields, from a file that keeps them out of our memory.
func (m *machine) ingestCommand(rows int, fields func(i int) string) *exec.Cmd {
	m.ingests++
	file := must(os.Create(m.path("new.ndjson")))
	text := strings.Repeat("some words ", 15)
	for i := range rows {
		must(fmt.Fprintf(file, `{"part_id":"%d-%d","content_text":%q,%s}`+"\n", m.ingests, i, text, fields(i)))
	}
	check(file.Close())
	return m.command("ingest", file.Name())
}

func (m *machine) ingest(rows int, fields func(i int) string) {
	if rows > 0 {
		output(m.ingestCommand(rows, fields))
	}
}

func (m *machine) workInManyDirs() {
	m.ingest(20_000, func(i int) string {
		dir := fmt.Sprintf("projects/%d/%d", i/100, i)
		check(os.MkdirAll(m.path(dir), 0o700))
		return m.madeIn(dir, i)
	})
	m.run("export")
}

func (m *machine) optInManyDirs() {
	m.seeDotfiles("beside", 200)
	for i := range 200 {
		dir := fmt.Sprint("opted/", i)
		m.ingest(1, m.inDir(dir))
		m.run("policy", "dir", m.path(dir), "local-only")
		m.run("policy", "dir", m.path(dir), "unset")
	}
	m.run("export")
}

func (m *machine) seeDotfiles(under string, count int) {
	m.timeFirstSight(fmt.Sprint(count, " dotfiles"), count, func(i int) string {
		dir := fmt.Sprint(under, "/", i)
		m.write(dir+"/.hypignore", "local-only")
		return m.madeIn(dir, i)
	})
}

func (m *machine) seeManySymlinks() {
	check(os.RemoveAll(m.path("links")))
	check(os.MkdirAll(m.path("links"), 0o700))
	m.timeFirstSight("3000 symlinks", 3000, func(i int) string {
		target, link := m.path(fmt.Sprint("targets/", i)), fmt.Sprint("links/", i)
		check(os.MkdirAll(target, 0o700))
		check(os.Symlink(target, m.path(link)))
		return m.madeIn(link, i)
	})
}

func (m *machine) timeFirstSight(name string, rows int, fields func(i int) string) {
	wall := m.timeOnce(name, m.ingestCommand(rows, fields))
	fmt.Printf("%-34s %9.1f ms\n", "first sight of "+name, wall.Seconds()*1000)
	m.run("export")
}

func (m *machine) haveRowsRefused() {
	m.ingest(1001, func(i int) string {
		if i == 1000 {
			return m.madeIn("work", 0)
		}
		return m.madeIn("work", 0) + `,"` + refusedText + `":1`
	})
	m.wantExit = 3
	m.timeOnce("setting rows aside", m.command("export"))
	m.wantExit = 0
}

func (m *machine) holdManyRows() {
	m.run("policy", "client", "claude", "local-only")
	m.ingest(500_000, m.inDir("work"))
	m.ingest(1, func(int) string { return `"client_name":"claude","message_created_at":"2099-01-01T00:00:00Z"` })
	m.run("policy", "client", "claude", "sync")
	m.run("export")
}

// tickManyTimes leaves the record of 100,000 ticks that each sent a row, and of which one in ten began a
// session. Running them would take an hour, so each real tick finds a thousand more in its cursor.
func (m *machine) tickManyTimes() {
	const realTicks, each, apart = 100, 1000, 5 * time.Minute
	path := must(filepath.Glob(m.path("state/hypkit/cursors/*.json")))[0]
	var batches bytes.Buffer
	at := time.Now().Add(-realTicks * each * apart)
	for range realTicks {
		var cursor map[string]any
		check(json.Unmarshal(must(os.ReadFile(path)), &cursor))
		record := cursor["partitions"].(map[string]any)["segments/"+catalog.Messages].(map[string]any)
		sent := statefile.NewRows()
		check(sent.UnmarshalText([]byte(record["sent"].(string))))
		var sessions []uint64
		for i := range each {
			at = at.Add(apart)
			rows := statefile.Rows{Bitmap: roaring64.BitmapOf(uint64(at.UnixMicro()))}
			sent.Or(rows.Bitmap)
			check(json.NewEncoder(&batches).Encode(map[string]any{"id": fmt.Sprintf("%032x", at.Unix()), "rows": rows}))
			if i%10 == 0 {
				sessions = append(sessions, rand.Uint64())
			}
		}
		record["sent"] = sent
		cursor["sessions"] = map[string]any{"": statefile.NewHashes(sessions)}
		check(os.WriteFile(path, must(json.Marshal(cursor)), 0o600))
		m.ingest(1, m.inDir("work"))
		m.run("export")
	}
	yesterday := time.Now().AddDate(0, 0, -1).Format(time.DateOnly)
	check(os.WriteFile(strings.TrimSuffix(path, "json")+"batches/"+yesterday+".ndjson", batches.Bytes(), 0o600))
}
