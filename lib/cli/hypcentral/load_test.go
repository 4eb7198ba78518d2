package hypcentral_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/server/servertest"
)

var (
	loadRows = flag.Int("load-rows", 0, "have TestLoad send this many rows")
	baseline = flag.String("baseline", "", "have TestLoad compare ingest with that of this hyp-central `program`")
)

const (
	fleetSize = 200
	roundSize = 8 // batches that one server gets before it is the other's turn
)

// fleet is a server on PostgreSQL with its machines.
type fleet struct {
	location string
	process  *exec.Cmd
	machines []servertest.Gateway
	spent    time.Duration // in ingest
}

func newFleet(t *testing.T, program string) *fleet {
	f := &fleet{location: servertest.Postgres(t)}
	var url string
	f.process, url = serveWith(t, program, "--db", f.location)
	token := strings.TrimSpace(f.admin(t, program, "token", "mint", "acme"))
	for n := range fleetSize {
		f.machines = append(f.machines, servertest.Gateway{URL: url, Name: fmt.Sprint("laptop-", n)}.Join(t, token))
	}
	return f
}

func (f *fleet) admin(t *testing.T, program string, args ...string) string {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), "HYP_DB="+f.location, asCommand)
	stdout, err := command.Output()
	must(t, err)
	return string(stdout)
}

// send posts a round of batches, each from the next machine.
func (f *fleet) send(t *testing.T, batches []string, first int) {
	began := time.Now()
	servertest.SendAll(t, batches, func(n int) servertest.Gateway { return f.machines[(first+n)%fleetSize] })
	f.spent += time.Since(began)
}

// medianTime runs a command eleven times, each as a process of its own.
func medianTime(run func(n int)) time.Duration {
	var times []time.Duration
	for n := range 11 {
		began := time.Now()
		run(n)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// TestLoad has 200 machines send a year of sessions to a server on PostgreSQL, and then times the
// admin's commands. With no flags it is small, and it checks only their answers. For the figures:
//
//	scripts/with-postgres.sh go test ./lib/cli/hypcentral -run Load -v -timeout 0 -load-rows 5000000
func TestLoad(t *testing.T) {
	sessionRows := 10
	sessionsPerBatch := 2
	batchCount := fleetSize
	if *loadRows > 0 {
		sessionRows = 500
		sessionsPerBatch = 5
		batchCount = *loadRows / sessionRows / sessionsPerBatch
	}
	ours := newFleet(t, os.Args[0])
	fleets := []*fleet{ours}
	if *baseline != "" {
		fleets = append(fleets, newFleet(t, *baseline))
	}
	sessions := fill(t, slices.Clone(fleets), batchCount, sessionsPerBatch, sessionRows)
	rows := len(sessions) * sessionRows
	for _, f := range fleets {
		t.Logf("%s: %d rows at %.0f rows/s", f.process.Path, rows, float64(rows)/f.spent.Seconds())
	}
	timeAnswers(t, ours, sessions, sessionRows)
}

// fill sends every fleet the same rows, in turns, so that other work on the machine slows each alike.
// It returns the sessions' ids.
func fill(t *testing.T, fleets []*fleet, batchCount, sessionsPerBatch, sessionRows int) []string {
	const year = 365 * 24 * time.Hour
	sampler := servertest.NewSampler(t, 300)
	var sessions []string
	for first := 0; first < batchCount; first += roundSize {
		batches := make([]string, min(roundSize, batchCount-first))
		start := time.Now().Add(-year / time.Duration(batchCount) * time.Duration(batchCount-first))
		for n := range len(batches) * sessionsPerBatch {
			id := servertest.BatchID()
			sessions = append(sessions, id)
			batches[n/sessionsPerBatch] += sampler.Session(id, sessionRows, start)
		}
		for _, f := range fleets {
			f.send(t, batches, first)
		}
		slices.Reverse(fleets)
	}
	return sessions
}

func timeAnswers(t *testing.T, f *fleet, sessions []string, sessionRows int) {
	dump := func(id string) {
		wantEqual(t, strings.Count(f.admin(t, os.Args[0], "dump", "acme", "--session", id), "\n"), sessionRows)
	}
	for name, run := range map[string]func(n int){
		"machines": func(int) {
			wantEqual(t, gjson.Get(f.admin(t, os.Args[0], "machines", "acme", "--json"), "machines.#").Int(), fleetSize)
		},
		"usage": func(int) {
			usage := f.admin(t, os.Args[0], "usage", "acme", "--by", "week,model", "--json")
			wantEqual(t, gjson.Get(usage, "total.sessions").Int(), int64(len(sessions)))
		},
		"sessions": func(int) {
			wantEqual(t, strings.Count(f.admin(t, os.Args[0], "sessions", "acme"), "\n"), 1+len(sessions))
		},
		"dump --session ID":     func(n int) { dump(sessions[n*len(sessions)/12]) },
		"dump --session PREFIX": func(n int) { dump(sessions[n*len(sessions)/12+1][:12]) },
	} {
		t.Logf("%s: %v", name, medianTime(run))
	}
	db := servertest.Open(t, f.location)
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	for _, query := range []string{
		`SELECT count(*) FROM sessions WHERE org = 'acme' AND session_id = '` + sessions[0] + `'`,
		`SELECT count(*) FROM sessions WHERE org = 'acme' AND machine = 'laptop-7'`,
		`SELECT count(*) FROM token_usage WHERE org = 'acme' AND day >= '` + yesterday + `'`,
	} {
		began := time.Now()
		count := servertest.Query(t, db, query)
		t.Logf("%s: %s in %v", query, count, time.Since(began))
	}
}
