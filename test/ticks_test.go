package test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
)

// answerer deals with a batch, or returns false to have the server store and acknowledge it.
type answerer func(http.ResponseWriter, *post) bool

// watch checks every row that reaches the server, stored or not, and lets answer deal with its batch.
func (w *world) watch(allowed func(*modelRow) bool, answer answerer) {
	w.server.onPosts(func(out http.ResponseWriter, _ *http.Request, p *post) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, row := range w.rowsOf(p.lines()) {
			w.offered[row.session] = true
			if !allowed(row) {
				w.leak = fmt.Errorf("leaked to the org: %+v", *row)
			}
		}
		return answer(out, p)
	})
}

func (w *world) rowsOf(lines []string) (rows []*modelRow) {
	for _, line := range lines {
		rows = append(rows, w.byID[rowID(line)])
	}
	return rows
}

// keep stores an export's batch, once.
func (w *world) keep(p *post) {
	if !w.server.has(p.id) {
		for _, row := range w.rowsOf(p.lines()) {
			row.arrivals[toOrg]++
			w.delivered[row.session] = true
		}
	}
	w.server.store(p)
}

// excuseThinnedBatches allows the one repeat that promise 7 does: the rest of a batch in doubt goes under
// a new id once some of its rows are withheld.
func (w *world) excuseThinnedBatches() {
	for _, batch := range w.doubtful {
		if slices.ContainsFunc(batch, func(row *modelRow) bool { return !w.owes(row, toOrg) }) {
			for _, row := range batch {
				row.mayRepeat[toOrg] = true
			}
		}
	}
}

// tick runs an export, and checks the lake, which no fault touches and which is served first.
func (w *world) tick(t *rapid.T, answer answerer, flags ...string) (fault.Exit, string) {
	w.refresh()
	w.excuseThinnedBatches()
	owed := map[*modelRow]bool{}
	for _, row := range w.rows {
		owed[row] = w.isDue(row, toLake)
	}
	w.watch(func(row *modelRow) bool { return w.enrolled && w.isDue(row, toOrg) }, answer)
	code, _, said := inProcess(w.state, "", append([]string{"hyp-export"}, flags...)...)
	w.mu.Lock()
	defer w.mu.Unlock()
	check(t, w.leak)
	for _, row := range w.rowsOf(newLakeLines(t, w.lake, w.objects)) {
		row.arrivals[toLake]++
		if !owed[row] {
			t.Fatalf("leaked to the lake: %+v", *row)
		}
	}
	w.checkArrivals(t, toLake, func(row *modelRow) bool { return owed[row] })
	return code, said
}

// isDue says whether the tick that is running must send the row.
func (w *world) isDue(row *modelRow, destination int) bool {
	return !w.reviewing && w.owes(row, destination) && (!w.hasMinAge || row.date == longAgo)
}

// patientTick has a minimum age that only the rows of long ago have reached.
func (w *world) patientTick(t *rapid.T) {
	w.hasMinAge = true
	defer func() { w.hasMinAge = false }()
	w.tick(t, func(_ http.ResponseWriter, p *post) bool {
		w.keep(p)
		return false
	}, "--retry", "--min-age", "1d")
}

// newLakeLines reads the objects that are not in seen, and adds them to it.
func newLakeLines(t failer, lake string, seen map[string]bool) (lines []string) {
	paths, _ := filepath.Glob(lake + "/*/*/[^.]*")
	for _, path := range paths {
		if seen[path] {
			continue
		}
		seen[path] = true
		packed, err := os.ReadFile(path)
		check(t, err)
		body, err := zstd.DecodeTo(nil, packed)
		check(t, err)
		lines = append(lines, (&post{body: body}).lines()...)
	}
	return lines
}

func (w *world) checkArrivals(t *rapid.T, destination int, mustHaveArrived func(*modelRow) bool) {
	for _, row := range w.rows {
		count := row.arrivals[destination]
		isLost := count == 0 && !row.gone && !row.mayBeGone && mustHaveArrived(row)
		if isLost || count > 1 && !row.mayRepeat[destination] {
			t.Fatalf("arrived %d times at destination %d: %+v", count, destination, *row)
		}
	}
}

func (w *world) cleanTick(t *rapid.T) {
	code, said := w.tick(t, func(_ http.ResponseWriter, p *post) bool {
		w.keep(p)
		w.acked[p.id] = w.rowsOf(p.lines())
		return false
	}, "--retry")
	want := fault.ExitOK
	if w.reviewing {
		want = fault.ExitRefused
	}
	if code != want {
		t.Fatalf("a clean tick ended with exit %d: %s", code, said)
	}
	w.checkArrivals(t, toOrg, func(row *modelRow) bool { return w.enrolled && w.isDue(row, toOrg) })
}

// deferredFailure fails a test from a server's goroutine.
type deferredFailure struct{ w *world }

func (p deferredFailure) Fatalf(format string, args ...any) { p.w.leak = fmt.Errorf(format, args...) }

func (w *world) faultyTick(t *rapid.T) {
	cursors := w.state + "/hypkit/cursors"
	var atCrash map[string]string
	answers := map[string]answerer{
		"refuses all": func(out http.ResponseWriter, p *post) bool { return w.refuse(out, p, http.StatusForbidden, true) },
		"lost ack":    w.storeAndFail,
		"crash": func(out http.ResponseWriter, p *post) bool {
			if atCrash != nil { // nothing happens after a crash
				out.WriteHeader(http.StatusNotFound)
				return true
			}
			atCrash = filesUnder(deferredFailure{w}, cursors)
			return w.storeAndFail(out, p)
		},
		"poison":   w.refusePoison(http.StatusUnprocessableEntity),
		"firewall": w.refusePoison(http.StatusForbidden),
		"opt-out":  w.optOutOnce(rapid.SampledFrom(modelClients).Draw(t, "client")),
	}
	w.tick(t, answers[rapid.SampledFrom(slices.Sorted(maps.Keys(answers))).Draw(t, "fault")])
	if atCrash != nil { // the cursors are as they were when the server stored the batch
		check(t, errors.Join(os.RemoveAll(cursors), os.Mkdir(cursors, 0o700)))
		for path, data := range atCrash {
			writeFile(t, path, data)
		}
	}
	w.excuseThinnedBatches()
	w.checkArrivals(t, toOrg, func(*modelRow) bool { return false })
}

func (w *world) storeAndFail(out http.ResponseWriter, p *post) bool {
	w.keep(p)
	w.doubtful = append(w.doubtful, w.rowsOf(p.lines()))
	out.WriteHeader(http.StatusNotFound) // which is not tried again, and so takes no time
	return true
}

func (w *world) refuse(out http.ResponseWriter, p *post, status int, refuses bool) bool {
	if refuses {
		out.WriteHeader(status)
	} else {
		w.keep(p)
	}
	return refuses
}

// refusePoison acknowledges any batch that it has stored, as the wire says.
func (w *world) refusePoison(status int) answerer {
	return func(out http.ResponseWriter, p *post) bool {
		hasPoison := slices.ContainsFunc(w.rowsOf(p.lines()), func(row *modelRow) bool { return row.poison })
		return w.refuse(out, p, status, hasPoison && !w.server.has(p.id))
	}
}

// optOutOnce has the owner opt a client out between a batch's first attempt and its second.
func (w *world) optOutOnce(client string) answerer {
	isFirst := true
	return func(out http.ResponseWriter, p *post) bool {
		optsOut := isFirst && !w.stored[client] && !w.managed[client]
		isFirst = false
		if optsOut {
			w.flip(deferredFailure{w}, client)
			out.Header().Set("Retry-After", "0.001")
		}
		return w.refuse(out, p, http.StatusTooManyRequests, optsOut)
	}
}

func (w *world) replay(t *rapid.T) {
	client := rapid.SampledFrom(modelClients).Draw(t, "client")
	if !w.enrolled || w.reviewing || w.stored[client] && !w.managed[client] {
		t.Skip("refused")
	}
	// A replay of nothing is no writing command, so these first leave it nothing new to see.
	w.tick(t, func(out http.ResponseWriter, p *post) bool { return w.refuse(out, p, http.StatusNotFound, true) })
	if w.seen.clients[client] {
		return
	}
	isWanted := func(row *modelRow) bool {
		return row.client == client && row.dataset == catalog.Messages && !row.gone && !w.withholds(row)
	}
	arrived := map[*modelRow]bool{}
	w.watch(isWanted, func(_ http.ResponseWriter, p *post) bool {
		for _, row := range w.rowsOf(p.lines()) {
			arrived[row] = true
		}
		return false
	})
	succeed(t, w.state, "", "hyp-replay", client, "--yes")
	w.mu.Lock()
	defer w.mu.Unlock()
	check(t, w.leak)
	for _, row := range w.rows {
		if isWanted(row) && !row.mayBeGone && !arrived[row] {
			t.Fatalf("a replay left out %+v", *row)
		}
	}
}

// restore has the server lose some of the batches that it acknowledged. The next tick must send again what
// is still cached and owed of those, and nothing else twice.
func (w *world) restore(t *rapid.T) {
	w.cleanTick(t)
	if !w.enrolled || w.reviewing {
		return
	}
	for _, id := range w.server.idsInOrder() {
		if w.acked[id] == nil || !rapid.Bool().Draw(t, "lost") {
			continue
		}
		for _, row := range w.acked[id] {
			row.arrivals[toOrg]--
			row.mayBeGone = row.mayBeGone || row.cameAgain // under a number that the batch doesn't have
		}
		delete(w.acked, id)
		w.server.locked(func() { delete(w.server.stored, id) })
	}
	w.server.locked(func() { clear(w.server.receipts) })
	w.cleanTick(t)
}
