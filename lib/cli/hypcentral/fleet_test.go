package hypcentral_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

const (
	january = "2026-01-15T12:00:00Z"
	june    = "2026-06-15T12:00:00Z"
)

var said = servertest.Said

// org is a server whose org acme has two machines. Another org has the same names and ids.
type org struct {
	*servertest.Server
	location string
	ann, bob servertest.Gateway
}

func newOrg(t *testing.T, location string) org {
	t.Setenv("HYP_DB", location)
	s := servertest.Start(t, location, server.Options{})
	o := org{Server: s, location: location, ann: s.JoinAs("acme", "ann"), bob: s.JoinAs("acme", "bob")}
	o.ann.Send("proxy", said("s-1", january, "a1")+said("s-1", june, "a2")+said("s-10", june, "a3")).Want(t, 202)
	o.bob.Send("proxy", said("s-1", june, "b1")+said("t-1", january, "b2")).Want(t, 202)
	o.bob.Send("logs", `{"part_id":"b3"}`).Want(t, 202)
	s.JoinAs("other", "ann").Send("proxy", said("s-1", january, "a1")).Want(t, 202)
	return o
}

func onBothOrgs(t *testing.T, test func(*testing.T, org)) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		test(t, newOrg(t, location))
		wantJSON(t, "rows", "1", "rows", "other")
	})
}

// dumped returns the part ids of acme's rows, sorted.
func dumped(t *testing.T, filters ...string) string {
	t.Helper()
	var ids []string
	for line := range strings.Lines(output(t, append([]string{"dump", "acme"}, filters...)...)) {
		ids = append(ids, gjson.Get(line, "part_id").Str)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func TestMachinesAreListedWithTheirNamesEscaped(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		o.JoinAs("acme", "\x1b[2J")
		must(t, o.Store.RevokeGateway(t.Context(), o.bob.ID(t)))
		wantJSON(t, `machines.#(name=="bob").[id,state]`, fmt.Sprintf(`[%q,"revoked"]`, o.bob.ID(t)), "machines", "acme")
		wantJSON(t, `machines.#(name%"*J").last_batch_at`, "null", "machines", "acme")
		wantJSON(t, "machines.#", "3", "machines", "acme")
		wantIn(t, output(t, "machines", "acme"), o.ann.ID(t), "ann", `\x1b[2J`, " 0m ago")
		wantIn(t, stderrOf(t, fault.ExitFailed, "machines", "acne"), "no org")
	})
}

func TestDumpFilters(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		for filters, want := range map[string]string{
			"":                                      "a1 a2 a3 b1 b2 b3",
			"--dataset logs":                        "b3",
			"--dataset proxy --machine bob":         "b1 b2",
			"--machine " + o.ann.ID(t):              "a1 a2 a3",
			"--session s-1":                         "a1 a2 b1",
			"--session t":                           "b2",
			"--session %":                           "",
			"--until " + june:                       "a1 b2",
			"--until 2026-06-15T12:00:00.001Z":      "a1 a2 a3 b1 b2",
			"--since " + june + " --session s-1":    "a2 b1",
			"--since 1h":                            "b3",
			"--since 2026-06-01 --until 2026-07-01": "a2 a3 b1",
		} {
			wantEqual(t, filters+": "+dumped(t, strings.Fields(filters)...), filters+": "+want)
		}
		o.ann.Send("proxy", said("late", june, "c1")+said("late", january, "c2")).Want(t, 202)
		wantEqual(t, gjson.Get(output(t, "dump", "acme", "--session", "late"), "..#.part_id").Raw, `["c2","c1"]`)
		wantIn(t, stderrOf(t, fault.ExitUsage, "dump", "acme", "--session", "s-"), "s-1, s-10")
		stderrOf(t, fault.ExitUsage, "dump", "acme", "--machine", "carol")
	})
}

func TestDumpGivesRowsAsSentAndNoneCanNameItsOwnMachine(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		nameless := o.Join("acme")
		nameless.Send("traces", "{ }").Want(t, 202)
		wantEqual(t, output(t, "dump", "acme", "--dataset", "traces"), `{"machine":"`+nameless.ID(t)+`"}`+"\n")
		o.JoinAs("acme", `"q"`).Send("logs", `{"session_id":"x","message_index":10,"nul":"\u0000","big":1e999}
			{"session_id":"x","message_index":9,"m\u0061chine":"ann","_machine":{"machine":1}}`).Want(t, 202)
		wantEqual(t, output(t, "dump", "acme", "--session", "x"),
			`{"machine":"\"q\"","session_id":"x","message_index":9,"_machine":"ann","__machine":{"machine":1}}`+"\n"+
				`{"machine":"\"q\"","session_id":"x","message_index":10,"nul":"\u0000","big":1e999}`+"\n")
	})
}

func TestDuckDBReadsADump(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("skipped: DuckDB, which is not on PATH")
	}
	newOrg(t, servertest.SQLite(t))
	file := filepath.Join(t.TempDir(), "rows.ndjson")
	must(t, os.WriteFile(file, []byte(output(t, "dump", "acme", "--dataset", "ai_gateway_messages")), 0o600))
	const query = "SELECT machine, count(*) AS n FROM 'rows.ndjson' GROUP BY 1 ORDER BY 1"
	duckdb := exec.Command("duckdb", "-csv", "-c", query)
	duckdb.Dir = filepath.Dir(file)
	duckdb.Env = []string{"HOME=" + duckdb.Dir}
	table, err := duckdb.Output()
	must(t, err)
	wantEqual(t, strings.Join(strings.Fields(string(table)), " "), "machine,n ann,3 bob,2")
}

func TestADeletedSessionCannotComeBack(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		stderrOf(t, fault.ExitUsage, "delete", "acme", "--session", "s", "--yes")
		wantJSON(t, "[rows,machines,deleted]", "[3,2,3]", "delete", "acme", "--session", "s-1", "--yes")
		wantIn(t, stderrOf(t, fault.ExitOK, "delete", "acme", "--session", "typo", "--yes"), "Check the id")
		// The id is now a unique prefix of s-10, which must stay.
		wantJSON(t, "deleted", "0", "delete", "acme", "--session", "s-1", "--yes")
		o.Join("acme").Send("proxy", said("s-1", june, "a2", "new")+said("u", june, "c1")).Want(t, 202)
		wantEqual(t, dumped(t), "a3 b2 b3 c1")
	})
}

func TestDeletingAMachineLeavesOthersTheirSessions(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		namesake := o.JoinAs("acme", "ann")
		o.JoinAs("acme", o.ann.ID(t))
		wantIn(t, stderrOf(t, fault.ExitUsage, "delete", "acme", "--machine", "ann", "--yes"), namesake.ID(t))
		wantJSON(t, "deleted", "3", "delete", "acme", "--machine", o.ann.ID(t), "--yes")
		o.ann.Send("proxy", said("s-1", june, "a2")+said("new", june, "a4")).Want(t, 202)
		namesake.Send("proxy", said("s-10", june, "a3")).Want(t, 202)
		o.bob.Send("proxy", said("s-1", june, "b4")).Want(t, 202)
		wantEqual(t, dumped(t), "a4 b1 b2 b3 b4")
	})
}

func TestAMachineThatARestoredBackupLacksIsDeletedAgainByItsID(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		restore := servertest.Snapshot(t, o.Store)
		late := o.JoinAs("acme", "late")
		lost := late.Send("proxy", said("u", june, "c1")).Want(t, 202).Header.Get("X-Hyp-Receipt")
		restore()
		stderrOf(t, fault.ExitUsage, "delete", "acme", "--machine", "late", "--yes")
		stderrOf(t, fault.ExitUsage, "delete", "other", "--machine", o.ann.ID(t), "--yes")
		wantIn(t, stderrOf(t, fault.ExitOK, "delete", "acme", "--machine", late.ID(t), "--yes"), "no row")
		late.Join(t, o.Mint("acme")).Send("proxy", said("u", june, "c1"), "X-Hyp-Resent", lost).Want(t, 202)
		wantEqual(t, dumped(t), "a1 a2 a3 b1 b2 b3")
	})
}

func TestDeletingOldRowsLetsTheirSessionsGoOn(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		wantJSON(t, "deleted", "2", "delete", "acme", "--before", june, "--yes")
		o.ann.Send("proxy", said("s-1", january, "a1")+said("s-1", june, "a4")).Want(t, 202)
		wantEqual(t, dumped(t), "a2 a3 a4 b1 b3")

		wantIn(t, output(t, "delete", "acme", "--before", june), "no rows")

		// A later deletion widens the refusal, and none narrows it.
		output(t, "delete", "acme", "--session", "t-1", "--yes")
		wantJSON(t, "deleted", "4", "delete", "acme", "--before", "2026-07-01", "--yes")
		o.ann.Send("proxy", said("s-1", june, "a2")+said("t-1", "2026-08-01T00:00:00Z", "a5")).Want(t, 202)
		wantEqual(t, dumped(t), "b3")
	})
}

func TestDeleteNeedsConsent(t *testing.T) {
	newOrg(t, servertest.SQLite(t))
	command := exec.Command(os.Args[0], "delete", "acme", "--machine", "bob")
	command.Env = append(os.Environ(), asCommand, "HYP_YES=true")
	command.Stdin = strings.NewReader("yes\n")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that it has no terminal
	printed, _ := command.CombinedOutput()
	wantEqual(t, command.ProcessState.ExitCode(), int(fault.ExitRefused))
	wantIn(t, string(printed), "3 rows", "--yes")
	wantEqual(t, dumped(t, "--machine", "bob"), "b1 b2 b3")
}

func TestTheManualsSQLRunsOnBothDatabases(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/central.md")
	must(t, err)
	_, block, _ := strings.Cut(string(manual), "```sql\n")
	block, _, _ = strings.Cut(block, ";\n```")
	onBothOrgs(t, func(t *testing.T, o org) {
		o.JoinAs("acme", "laptop-1").Send("proxy", `{"session_id":"x","part_type":"tool_call",`+
			`"message_created_at":"2026-11-02T09:00:00Z","attributes":{"usage":{"input_tokens":1}}}`).Want(t, 202)
		for query := range strings.SplitSeq(block, ";") {
			wantEqual(t, servertest.Query(t, o.Store, "SELECT count(*) FROM ("+query+") answer")[0], "1")
		}
	})
}
