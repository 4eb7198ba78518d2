package test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
	"hypkit/scripts/fakehome"
)

var (
	modelClients  = []string{"claude", "codex"}
	modelSessions = []string{"long-1", "long-2"}
	repoLists     = [][]string{nil, {"git.test/acme"}, {"git.test/acme/api"}, {"git.test/me"}}
)

// TestModel runs random sequences through the real commands. Nothing withheld ever arrives, and after
// a clean tick everything eligible has arrived once.
func TestModel(t *testing.T) {
	defaults := map[string]string{"rapid.checks": "60", "rapid.seed": "1", "rapid.nofailfile": "true"}
	if *soak {
		defaults["rapid.checks"] = "10000"
		defaults["rapid.seed"] = "0"
	}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		check(t, flag.Set(name, value))
	}
	server := newFakeServer(httptest.NewServer)
	defer server.Close()
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Setenv("HOME", scratch+"/home")
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, server, scratch+"/home")
		t.Repeat(map[string]func(*rapid.T){
			"ingest": w.ingest, "ingest more": w.ingest, "capture": w.capture, "prune": w.prune, "ingest again": w.ingestAgain,
			"client": w.setClient, "hand edit": w.editByHand, "dir": w.setDir, "dir again": w.setDir, "session": w.setSession,
			"disk": w.changeDisk, "config": w.setConfig, "leave or join": w.leaveOrJoin, "upkeep": w.upkeep,
			"export": w.cleanTick, "faulty export": w.faultyTick, "replay": w.replay,
			"export with a minimum age": w.patientTick, "recall": w.recall, "restore": w.restore,
		})
		w.endReview(t)
		w.cleanTick(t)
	})
}

// world is a machine, its org's server and its lake, beside their model.
type world struct {
	*model
	home, state, lake string
	server            *fakeServer

	moments []int // of the clock, at which rows may be dated
	times   map[int]time.Time
	byID    map[string]*modelRow
	fields  map[*modelRow]fakehome.Row
	table   []fakehome.Row // HypAware's
	objects map[string]bool

	org                 string // the last one joined
	enrolled, reviewing bool
	orgManages          map[string]bool // as the server says, whether or not the machine has asked
	orgList             []string
	acked               map[string][]*modelRow // the batches that the present org's cursor has seen acknowledged, by id
	hasMinAge           bool                   // in the tick that is running
	offered, delivered  map[string]bool        // sessions: ever, and as far as the present org's cursor knows
	doubtful            [][]*modelRow          // batches that were stored and not acknowledged

	mu   sync.Mutex
	leak error
}

func newWorld(t *rapid.T, server *fakeServer, home string) *world {
	w := &world{
		model: newModel(), home: home, state: home + "/state", lake: home + "/lake", server: server,
		times: map[int]time.Time{}, byID: map[string]*modelRow{}, fields: map[*modelRow]fakehome.Row{},
		objects: map[string]bool{}, orgManages: map[string]bool{},
		acked: map[string][]*modelRow{}, offered: map[string]bool{}, delivered: map[string]bool{},
	}
	check(t, os.RemoveAll(home))
	server.reset()
	server.locked(func() { server.receipts = map[string]bool{} })
	for _, dir := range []string{"/elsewhere", "/a/x", "/a/b", "/c"} {
		check(t, os.MkdirAll(home+dir, 0o700))
	}
	writeFile(t, home+"/repo/.git/config", "[remote \"origin\"]\n\turl = https://"+repoName+"\n")
	writeFile(t, home+"/repo/.git/worktrees/w/commondir", "../..\n")
	writeFile(t, home+"/worktree/.git", "gitdir: ../repo/.git/worktrees/w\n")
	w.publishConfig()
	succeed(t, w.state, "", "hyp-policy", "dest", "add", "lake", "file://"+w.lake)
	w.join(t, "acme", false)
	return w
}

// policy runs hyp-policy, and has change do the same to the model.
func (w *world) policy(t failer, change func(), words ...string) {
	w.look()
	succeed(t, w.state, "", append([]string{"hyp-policy"}, words...)...)
	change()
	w.look()
}

func (w *world) drawRow(t *rapid.T, cwd string, datasets ...string) *modelRow {
	w.clock++
	time.Sleep(time.Millisecond) // so that the model's order of events is the real clock's
	w.times[w.clock] = time.Now()
	time.Sleep(time.Millisecond)
	w.moments = append(w.moments, w.clock)
	id := fmt.Sprint("row-", len(w.byID))
	row := &modelRow{
		id: id, cwd: cwd, firstSeen: undated,
		dataset: rapid.SampledFrom(datasets).Draw(t, "dataset"),
		client:  rapid.SampledFrom(modelClients).Draw(t, "client"),
		session: rapid.SampledFrom(append([]string{id, id, ""}, modelSessions...)).Draw(t, "session"),
		remote:  rapid.SampledFrom([]string{"git.test/acme/api", "git.test/acme/web", "git.test/me/diary"}).Draw(t, "remote"),
		date: rapid.OneOf(
			rapid.Just(w.clock), rapid.SampledFrom(w.moments), rapid.SampledFrom([]int{w.clock, longAgo, farOff, undated}),
		).Draw(t, "date"),
		poison: rapid.IntRange(0, 9).Draw(t, "poison") == 9,
	}
	switch rapid.IntRange(0, 5).Draw(t, "call") {
	case 4:
		row.names = rapid.SampledFrom([]string{"/elsewhere", "/a/x", "/a/b", "/repo"}).Draw(t, "names")
	case 5:
		row.reads = rapid.SampledFrom(modelSessions).Draw(t, "reads")
	}
	if cwd == "/repo" || cwd == "/worktree" {
		row.remote = repoName
	}
	w.byID[id] = row
	w.rows = append(w.rows, row)
	return row
}

// fieldsOf spells a row for the cache. An open dataset's has no part_id, and its time is an epoch number.
func (w *world) fieldsOf(row *modelRow) fakehome.Row {
	if w.fields[row] != nil {
		return w.fields[row]
	}
	fields := fakehome.Row{"client_name": row.client, "cwd": w.home + row.cwd, "git_remote": "https://" + row.remote}
	if row.session != "" {
		fields["session_id"] = row.session
	}
	if row.names != "" {
		fields["tool_args"] = map[string]any{"command": "cat ~" + row.names + "/file"}
	}
	if row.reads != "" {
		fields["tool_args"] = map[string]any{"path": "/transcripts/" + row.reads + ".jsonl"}
	}
	at := map[int]time.Time{longAgo: time.Unix(1e9, 0), farOff: time.Unix(4e9, 0)}[row.date]
	if at.IsZero() {
		at = w.times[row.date]
	}
	at = at.Add(time.Duration(len(w.fields)) * time.Microsecond) // no two rows have one fingerprint
	idField, timeField, date := "part_id", "message_created_at", any(at)
	if row.dataset != catalog.Messages {
		idField, timeField, date = "note", "timestamp", at.UnixMicro()
	}
	fields[idField] = row.id
	if row.date != undated {
		fields[timeField] = date
	}
	w.fields[row] = fields
	return fields
}

// record gives a row a segment of its own, so that merges happen. It reports whether the row was kept.
func (w *world) record(t *rapid.T, row *modelRow) bool {
	wasGone := row.gone
	row.gone = true
	w.look()
	said := succeed(t, w.state, ndjson([]fakehome.Row{w.fieldsOf(row)}), "hyp-ingest", "--dataset", row.dataset, "--json")
	if gjson.Get(said, "ignored").Int() == 1 && !w.withholds(row) {
		t.Fatalf("it was not recorded, though nothing withholds it: %+v", *row)
	}
	firstSeen := row.firstSeen
	w.see(row)
	isKept := gjson.Get(said, "rows").Int() == 1
	row.gone = wasGone && !isKept
	if !isKept {
		row.firstSeen = firstSeen
	}
	return isKept
}

func (w *world) ingestIn(t *rapid.T, cwd string) {
	row := w.drawRow(t, cwd, catalog.Messages, catalog.Messages, "notes")
	row.gone = true
	w.record(t, row)
}

func (w *world) ingest(t *rapid.T) {
	for range rapid.IntRange(1, 3).Draw(t, "rows") {
		w.ingestIn(t, rapid.SampledFrom(cwds).Draw(t, "cwd"))
	}
}

// ingestAgain brings back a row that was pruned, lost in a rebuild, or never recorded.
func (w *world) ingestAgain(t *rapid.T) {
	gone := slices.DeleteFunc(slices.Clone(w.rows), func(row *modelRow) bool { return !row.gone && !row.mayBeGone })
	if len(gone) == 0 {
		t.Skip("no row is gone")
	}
	row := rapid.SampledFrom(gone).Draw(t, "row")
	if w.record(t, row) {
		row.captured = false
		row.cameAgain = true
		row.mayBeGone = false
		row.mayRepeat = [2]bool{true, true}
	}
}

func (w *world) prune(t *rapid.T) {
	if segments, _ := filepath.Glob(w.state + "/cache/segments/*/*.parquet"); len(segments) == 0 {
		t.Skip("with no segment, a prune reads and writes nothing")
	}
	w.look()
	succeed(t, w.state, "", "hyp-ingest", "--prune", "0s")
	for _, row := range w.rows {
		isAwaited := w.isPending(row, toLake) || w.enrolled && w.isPending(row, toOrg)
		row.mayBeGone = row.mayBeGone || !row.captured && !isAwaited
	}
}

func (w *world) isPending(row *modelRow, destination int) bool {
	return w.owes(row, destination) && row.arrivals[destination] == 0
}

func (w *world) openTable(t failer) *fakehome.Table {
	table, err := fakehome.Open(w.state, catalog.Messages, "source=all")
	check(t, err)
	return table
}

// capture commits to HypAware's table, under any numbers that are free.
func (w *world) capture(t *rapid.T) {
	var rows []fakehome.Row
	for range rapid.IntRange(1, 3).Draw(t, "rows") {
		row := w.drawRow(t, rapid.SampledFrom(cwds).Draw(t, "cwd"), catalog.Messages)
		row.captured = true
		if row.date == undated {
			row.session = row.id // or a rebuild could give its number to a row with the same fingerprint
		}
		fields := maps.Clone(w.fieldsOf(row))
		seq := rapid.IntRange(1, 20).Draw(t, "seq")
		for slices.ContainsFunc(w.table, func(other fakehome.Row) bool { return other[fakehome.Seq] == seq }) {
			seq++
		}
		fields[fakehome.Seq] = seq
		w.table = append(w.table, fields)
		rows = append(rows, fields)
	}
	check(t, w.openTable(t).Append(rows))
}

func (w *world) upkeep(t *rapid.T) {
	switch rapid.SampledFrom([]string{"compact", "rebuild", "lose cursors", "end review"}).Draw(t, "upkeep") {
	case "compact":
		if len(w.table) > 0 {
			table := w.openTable(t)
			expire := table.Clear()
			check(t, errors.Join(table.Append(w.table), expire()))
		}
	case "rebuild":
		check(t, os.RemoveAll(w.state+"/cache"))
		for _, row := range w.rows {
			row.gone = true
		}
		w.table = nil
	case "lose cursors":
		check(t, os.RemoveAll(w.state+"/hypkit/cursors"))
		clear(w.delivered)
		clear(w.acked)
		for _, row := range w.rows {
			row.mayRepeat = [2]bool{true, true}
		}
	default:
		w.endReview(t)
	}
}

func (w *world) endReview(t failer) {
	writeFile(t, w.state+"/usage-policy/first-sync-hold.json", `{"version":1,"deadline_ms":1000}`)
	w.reviewing = false
}

var stateOf = map[bool]string{true: "local-only", false: "sync"}

func (w *world) setClient(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	if w.managed[client] && !w.stored[client] {
		t.Skip("org-managed")
	}
	w.flip(t, client)
}

func (w *world) flip(t failer, client string) {
	localOnly := !w.stored[client]
	w.policy(t, func() { w.stored[client] = localOnly }, "client", client, stateOf[localOnly])
}

// editByHand is also what a crash between the store's write and its record leaves.
func (w *world) editByHand(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	w.stored[client] = !w.stored[client]
	var entries []string
	for _, client := range modelClients {
		if w.stored[client] {
			entries = append(entries, `{"source":"`+client+`","class":"local-only"}`)
		}
	}
	writeFile(t, w.state+"/usage-policy/client-sync.json", `{"version":1,"entries":[`+strings.Join(entries, ",")+`]}`)
}

func (w *world) setSession(t *rapid.T) {
	session := rapid.SampledFrom(modelSessions).Draw(t, "session")
	if len(w.session(session).rows) == 0 || w.session(session).isRecalled {
		t.Skip("unknown, or local for good")
	}
	localOnly := !w.sessions[session]
	w.policy(t, func() { w.sessions[session] = localOnly }, "session", session, stateOf[localOnly])
}

// recall checks that the server hears of a session that it has, and of none that never left.
func (w *world) recall(t *rapid.T) {
	id := rapid.SampledFrom(modelSessions).Draw(t, "session")
	if len(w.session(id).rows) == 0 || rapid.Bool().Draw(t, "spared") {
		t.Skip("unknown, or spared so that the session goes on")
	}
	var before int
	w.server.locked(func() { before = len(w.server.requests) })
	w.look()
	_, _, said := inProcess(w.state, "", "hyp-policy", "recall", id, "--yes")
	w.session(id).isRecalled = true
	w.look()
	var wasTold bool
	w.server.locked(func() { wasTold = slices.Contains(w.server.requests[before:], "POST /v1/sessions/purge") })
	if wasTold && !w.offered[id] || !wasTold && w.enrolled && w.delivered[id] {
		t.Fatalf("the server was told of %s: %v. %s", id, wasTold, said)
	}
}

func (w *world) setDir(t *rapid.T) {
	dir := rapid.SampledFrom(markable).Draw(t, "dir")
	class := rapid.SampledFrom([]string{"local-only", "local-only", "ignore", "unset", "sync"}).Draw(t, "class")
	if dir == "/d" && !exists(w.home+dir) {
		t.Skip("not renamed yet")
	}
	change := func() { w.model.setDir(dir, class, exists(w.home+dir+"/.hypignore")) }
	w.policy(t, change, "dir", w.home+dir, class)
}

// changeDisk follows each new mark with a row from there, since only then must it be seen at once.
func (w *world) changeDisk(t *rapid.T) {
	dir := rapid.SampledFrom([]string{"/a/b", "/c", "/d", "/repo"}).Draw(t, "dir")
	switch rapid.SampledFrom([]string{"dotfile", "dotfile", "stash", "rename", "remove worktree"}).Draw(t, "change") {
	case "dotfile":
		if exists(w.home + dir) {
			w.look() // the command below may make cutoffs before it comes to the dotfile
			succeed(t, w.state, "", "hyp-policy", "dir", "/unmarked", "unset")
			writeFile(t, w.home+dir+"/.hypignore", rapid.SampledFrom([]string{"local-only", ""}).Draw(t, "content"))
			w.dotfiles[dir] = true
			w.ingestIn(t, dir)
		}
	case "stash":
		check(t, os.RemoveAll(w.home+dir+"/.hypignore"))
	case "rename":
		if hasBirthTime(w.home + "/c") {
			check(t, os.Rename(w.home+"/c", w.home+"/d"))
			w.rename("/c", "/d")
			w.ingestIn(t, "/d")
		}
	default:
		check(t, os.RemoveAll(w.home+"/worktree"))
	}
}

func (w *world) setConfig(t *rapid.T) {
	switch rapid.SampledFrom([]string{"client", "org's list", "own list"}).Draw(t, "setting") {
	case "client":
		client := rapid.SampledFrom(modelClients).Draw(t, "client")
		w.orgManages[client] = !w.orgManages[client]
	case "org's list":
		w.orgList = rapid.SampledFrom(repoLists).Draw(t, "list")
	default:
		w.ownRepos = rapid.SampledFrom(repoLists).Draw(t, "list")
		writeFile(t, w.home+"/hypaware-config.json", configOf(nil, w.ownRepos))
	}
	w.publishConfig()
}

func (w *world) publishConfig() {
	managed := slices.DeleteFunc(slices.Clone(modelClients), func(client string) bool { return !w.orgManages[client] })
	w.server.locked(func() { w.server.config = configOf(managed, w.orgList) })
}

// refresh is a command's look at the policy, and its fetch of the org's config.
func (w *world) refresh() {
	w.look()
	if w.enrolled {
		w.managed = maps.Clone(w.orgManages)
		w.orgRepos = w.orgList
		w.look()
	}
}

func (w *world) leaveOrJoin(t *rapid.T) {
	if !w.enrolled {
		w.join(t, rapid.SampledFrom([]string{"acme", "globex"}).Draw(t, "org"), rapid.Bool().Draw(t, "review"))
		return
	}
	w.policy(t, func() {
		w.enrolled = false
		w.managed = map[string]bool{}
		w.orgRepos = nil
	}, "leave")
}

func (w *world) join(t *rapid.T, org string, review bool) {
	succeed(t, w.state, org, "hyp-policy", "join", w.server.URL, fmt.Sprint("--no-review=", !review))
	w.enrolled = true
	w.reviewing = w.reviewing || review
	w.refresh()
	if w.org != "" {
		w.orgSince = w.clock - 1
	}
	if w.org != org {
		clear(w.delivered)
		clear(w.acked)
	}
	w.org = org
}
