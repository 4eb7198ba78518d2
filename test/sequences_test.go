package test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/scripts/fakehome"
)

var (
	modelClients = []string{"claude", "codex"}
	modelDirs    = []string{"/a", "/a/b", "/c"}
)

// TestModel runs random sequences through the real commands. Nothing withheld ever arrives, and after
// a clean tick everything eligible has arrived once.
func TestModel(t *testing.T) {
	defaults := map[string]string{"rapid.checks": "60", "rapid.seed": "1", "rapid.nofailfile": "true"}
	if *soak {
		defaults["rapid.checks"], defaults["rapid.seed"] = "10000", "0"
	}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		check(t, flag.Set(name, value))
	}
	server, scratch := newFakeServer(httptest.NewServer), t.TempDir()
	defer server.Close()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, server, scratch)
		t.Repeat(map[string]func(*rapid.T){
			"ingest": w.ingest, "ingest again": w.ingest, "capture": w.capture, "client": w.setClient, "client again": w.setClient,
			"hand edit": w.editByHand, "dir": w.setDir, "org config": w.setConfig, "leave or join": w.leaveOrJoin,
			"export": w.cleanTick, "faulty export": w.faultyTick, "replay": w.replay, "upkeep": w.upkeep,
		})
		w.cleanTick(t)
	})
}

// world is a machine, its org's server and its lake, beside their model.
type world struct {
	*model
	state, lake string
	server      *fakeServer
	times       []time.Time // of the moments
	byID        map[string]*modelRow
	objects     map[string]bool
	org         string // the last one joined
	enrolled    bool
	orgManages  map[string]bool
	table       []fakehome.Row
	serial      int

	mu   sync.Mutex
	leak error
}

func newWorld(t *rapid.T, server *fakeServer, scratch string) *world {
	w := &world{
		model: newModel(), state: scratch + "/home/state", lake: scratch + "/home/lake", server: server,
		byID: map[string]*modelRow{}, objects: map[string]bool{}, orgManages: map[string]bool{},
	}
	check(t, os.RemoveAll(scratch+"/home"))
	server.locked(func() {
		server.config, server.posts, server.requests = configManaging(), nil, nil
		clear(server.stored)
	})
	succeed(t, w.state, "", "hyp-policy", "dest", "add", "lake", "file://"+w.lake)
	w.join(t, "acme")
	return w
}

func (w *world) policy(t failer, words ...string) {
	w.look(false)
	succeed(t, w.state, "", append([]string{"hyp-policy"}, words...)...)
	w.disturb()
}

func (w *world) draw(t *rapid.T) (modelled []*modelRow, rows []fakehome.Row) {
	w.moments, w.times = append(w.moments, maps.Clone(w.dirs)), append(w.times, time.Now())
	time.Sleep(time.Millisecond) // the start of an opt-out is kept to the millisecond
	now := len(w.moments) - 1
	for range rapid.IntRange(1, 4).Draw(t, "rows") {
		w.serial++
		row := &modelRow{
			id: fmt.Sprint("row-", w.serial), client: rapid.SampledFrom(modelClients).Draw(t, "client"),
			cwd:    rapid.SampledFrom([]string{"/elsewhere", "/a/x", "/a/b/y", "/c"}).Draw(t, "cwd"),
			date:   rapid.OneOf(rapid.Just(now), rapid.IntRange(longAgo, now), rapid.SampledFrom([]int{now, longAgo, farOff})).Draw(t, "date"),
			poison: rapid.IntRange(0, 9).Draw(t, "poison") == 9,
		}
		at := map[int]time.Time{longAgo: time.Unix(1e9, 0), farOff: time.Unix(4e9, 0)}[row.date]
		if at.IsZero() {
			at = w.times[row.date]
		}
		modelled, w.byID[row.id] = append(modelled, row), row
		rows = append(rows, fakehome.Row{"part_id": row.id, "session_id": row.id, "client_name": row.client, "cwd": row.cwd, "message_created_at": at})
	}
	return modelled, rows
}

// ingest gives each row a segment of its own, so that merges happen.
func (w *world) ingest(t *rapid.T) {
	modelled, rows := w.draw(t)
	w.look(false)
	for i, row := range modelled {
		succeed(t, w.state, ndjson(rows[i:i+1]), "hyp-ingest")
		w.add(row)
	}
}

func (w *world) openTable(t failer) *fakehome.Table {
	table, err := fakehome.Open(w.state, catalog.Messages, "source=all")
	check(t, err)
	return table
}

// capture commits to HypAware's table, under any numbers that are free.
func (w *world) capture(t *rapid.T) {
	modelled, rows := w.draw(t)
	for i, row := range rows {
		seq := rapid.IntRange(1, 20).Draw(t, "seq")
		for slices.ContainsFunc(w.table, func(other fakehome.Row) bool { return other[fakehome.Seq] == seq }) {
			seq++
		}
		row[fakehome.Seq], w.table = seq, append(w.table, row)
		w.add(modelled[i])
	}
	check(t, w.openTable(t).Append(rows))
}

func (w *world) upkeep(t *rapid.T) {
	switch rapid.SampledFrom([]string{"compact", "rebuild", "lose cursors"}).Draw(t, "upkeep") {
	case "compact":
		if table := w.openTable(t); len(w.table) > 0 {
			expire := table.Clear()
			check(t, errors.Join(table.Append(w.table), expire()))
		} else {
			check(t, os.RemoveAll(filepath.Dir(table.Dir)))
		}
	case "rebuild":
		check(t, os.RemoveAll(w.state+"/cache"))
		for _, row := range w.rows {
			row.gone = true
		}
		w.table, w.rebuilt = nil, true
	default:
		check(t, os.RemoveAll(w.state+"/hypkit/cursors"))
		w.loseCursors()
	}
}

func (w *world) setClient(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	if w.managed[client] && !w.stored[client] {
		t.Skip("org-managed")
	}
	w.flip(t, client)
}

func (w *world) flip(t failer, client string) {
	w.policy(t, "client", client, map[bool]string{true: "sync", false: "local-only"}[w.stored[client]])
	w.stored[client] = !w.stored[client]
	w.look(true)
}

// editByHand is also what a crash between the store's write and its record leaves.
func (w *world) editByHand(t *rapid.T) {
	client, entries := rapid.SampledFrom(modelClients).Draw(t, "client"), []string{}
	w.stored[client] = !w.stored[client]
	for _, client := range modelClients {
		if w.stored[client] {
			entries = append(entries, `{"source":"`+client+`","class":"local-only"}`)
		}
	}
	check(t, os.WriteFile(w.state+"/usage-policy/client-sync.json", []byte(`{"version":1,"entries":[`+strings.Join(entries, ",")+`]}`), 0o600))
	w.disturb()
}

func (w *world) setDir(t *rapid.T) {
	dir, class := rapid.SampledFrom(modelDirs).Draw(t, "dir"), rapid.SampledFrom([]string{"local-only", "unset", "sync"}).Draw(t, "class")
	w.policy(t, "dir", dir, class)
	w.model.setDir(dir, class)
}

func (w *world) setConfig(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	if w.orgManages[client] {
		delete(w.orgManages, client)
	} else {
		w.orgManages[client] = true
	}
	w.server.locked(func() { w.server.config = configManaging(slices.Sorted(maps.Keys(w.orgManages))...) })
}

// refresh is a command's fetch of the org's config.
func (w *world) refresh(made bool) {
	if w.look(false); w.enrolled && !maps.Equal(w.managed, w.orgManages) {
		w.managed = maps.Clone(w.orgManages)
		w.disturb()
	}
	w.look(made)
}

func (w *world) leaveOrJoin(t *rapid.T) {
	if !w.enrolled {
		w.join(t, rapid.SampledFrom([]string{w.org, "acme", "globex"}).Draw(t, "org"))
		return
	}
	w.policy(t, "leave")
	w.enrolled, w.managed = false, map[string]bool{}
	w.look(true)
}

func (w *world) join(t *rapid.T, org string) {
	succeed(t, w.state, org, "hyp-policy", "join", w.server.URL, "--no-review")
	w.enrolled = true
	if w.refresh(true); w.org != "" && w.org != org {
		w.moveOrg()
	}
	w.org = org
}

// watch checks every row that reaches the server, stored or not, and lets answer deal with its batch.
func (w *world) watch(allowed func(*modelRow) bool, answer func(http.ResponseWriter, *post) bool) {
	w.server.locked(func() {
		w.server.intercept = func(out http.ResponseWriter, _ *http.Request, p *post) bool {
			if p == nil {
				return false
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			for _, row := range w.rowsOf(p.lines()) {
				if !allowed(row) {
					w.leak = fmt.Errorf("leaked to the org: %+v", *row)
				}
			}
			return answer(out, p)
		}
	})
}

func (w *world) rowsOf(lines []string) (rows []*modelRow) {
	for _, line := range lines {
		rows = append(rows, w.byID[partID(line)])
	}
	return rows
}

// keep stores an export's batch, once.
func (w *world) keep(p *post, inDoubt bool) {
	isNew := !w.server.has(p.id)
	w.server.store(p)
	for _, row := range w.rowsOf(p.lines()) {
		if row.inDoubt = inDoubt || row.inDoubt; isNew {
			row.arrivals[toOrg]++
		}
	}
}

// tick runs an export, and checks the lake, which no fault touches.
func (w *world) tick(t *rapid.T, answer func(http.ResponseWriter, *post) bool, flags ...string) (fault.Exit, string) {
	w.refresh(false)
	w.pass(toLake, yes)
	owed := map[*modelRow]sureness{}
	for _, row := range w.rows {
		owed[row] = w.owed(row, toLake)
	}
	w.watch(func(row *modelRow) bool { return w.enrolled && w.owed(row, toOrg) != no }, answer)
	code, _, said := inProcess(w.state, "", append([]string{"hyp-export"}, flags...)...)
	w.mu.Lock()
	defer w.mu.Unlock()
	check(t, w.leak)
	for _, row := range w.rowsOf(newLakeLines(t, w.lake, w.objects)) {
		if row.arrivals[toLake]++; owed[row] == no {
			t.Fatalf("leaked to the lake: %+v", *row)
		}
	}
	w.checkArrivals(t, toLake, func(row *modelRow) bool { return owed[row] == yes })
	return code, said
}

// newLakeLines reads the objects that are not in seen, and adds them to it.
func newLakeLines(t failer, lake string, seen map[string]bool) (lines []string) {
	paths, _ := filepath.Glob(lake + "/*/*/[^.]*")
	for _, path := range paths {
		if !seen[path] {
			packed, err := os.ReadFile(path)
			check(t, err)
			body, err := zstd.DecodeTo(nil, packed)
			check(t, err)
			lines, seen[path] = append(lines, (&post{body: body}).lines()...), true
		}
	}
	return lines
}

func (w *world) checkArrivals(t *rapid.T, destination int, owed func(*modelRow) bool) {
	for _, row := range w.rows {
		if count := row.arrivals[destination]; count == 0 && !row.gone && owed(row) || count > 1 && !row.mayRepeat[destination] {
			t.Fatalf("arrived %d times at destination %d: %+v", count, destination, *row)
		}
	}
}

func (w *world) cleanTick(t *rapid.T) {
	if code, said := w.tick(t, func(_ http.ResponseWriter, p *post) bool { w.keep(p, false); return false }, "--retry"); code != fault.ExitOK {
		t.Fatalf("a clean tick ended with exit %d: %s", code, said)
	}
	if w.enrolled {
		w.checkArrivals(t, toOrg, func(row *modelRow) bool { return w.owed(row, toOrg) == yes })
		w.pass(toOrg, yes)
	}
}

// deferredFailure fails a test from a server's goroutine.
type deferredFailure struct{ w *world }

func (p deferredFailure) Fatalf(format string, args ...any) { p.w.leak = fmt.Errorf(format, args...) }

func (w *world) faultyTick(t *rapid.T) {
	kind := rapid.SampledFrom([]string{"down", "lost ack", "crash", "poison", "opt-out"}).Draw(t, "fault")
	client, cursors := rapid.SampledFrom(modelClients).Draw(t, "client"), w.state+"/hypkit/cursors"
	var posts int
	var atCrash map[string]string
	w.tick(t, func(out http.ResponseWriter, p *post) bool {
		status := http.StatusForbidden
		switch posts++; {
		case kind == "crash" && posts == 1:
			atCrash = filesUnder(deferredFailure{w}, cursors)
			fallthrough
		case kind == "lost ack":
			w.keep(p, true)
		case kind == "poison" && !w.server.has(p.id) && slices.ContainsFunc(w.rowsOf(p.lines()), func(row *modelRow) bool { return row.poison }):
			status = http.StatusUnprocessableEntity
		case kind == "opt-out" && posts == 1 && !w.stored[client] && !w.managed[client]:
			w.pass(toOrg, unsure)
			w.flip(deferredFailure{w}, client)
			status = http.StatusTooManyRequests
			out.Header().Set("Retry-After", "0.001")
		case kind == "poison", kind == "opt-out":
			w.keep(p, false)
			return false
		}
		out.WriteHeader(status)
		return true
	})
	sure := yes
	if atCrash != nil { // the cursors are as they were when the server stored the batch
		sure = unsure
		check(t, errors.Join(os.RemoveAll(cursors), os.Mkdir(cursors, 0o700)))
		for path, data := range atCrash {
			check(t, os.WriteFile(path, []byte(data), 0o600))
		}
	}
	if w.enrolled {
		w.pass(toOrg, sure)
		w.checkArrivals(t, toOrg, func(*modelRow) bool { return false })
	}
}

func (w *world) replay(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	if !w.enrolled || w.stored[client] && !w.managed[client] {
		t.Skip("refused")
	}
	w.policy(t, "dir", "/unmarked", "unset") // a replay of nothing is no writing command
	previewed := map[*modelRow]bool{}
	for _, row := range w.rows {
		if row.client == client && !row.gone && !w.withholds(row) {
			previewed[row] = true
		}
	}
	if len(previewed) > 0 {
		w.refresh(false)
	}
	missing := maps.Clone(previewed)
	w.watch(func(row *modelRow) bool { delete(missing, row); return previewed[row] && !w.withholds(row) }, func(http.ResponseWriter, *post) bool { return false })
	code, _, said := inProcess(w.state, "", "hyp-replay", client, "--yes")
	w.mu.Lock()
	defer w.mu.Unlock()
	check(t, w.leak)
	if refused := w.stored[client] && !w.managed[client]; !refused && (code != fault.ExitOK || len(missing) > 0) {
		t.Fatalf("a replay ended with exit %d and %d rows missing: %s", code, len(missing), said)
	}
}
