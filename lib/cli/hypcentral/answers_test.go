package hypcentral_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

// message returns a line of NDJSON, with more fields.
func message(session, at, fields string) string {
	const layout = `{"part_id":%q,"session_id":%q,"message_created_at":"2026-11-%s:00:00Z",%s}` + "\n"
	return fmt.Sprintf(layout, servertest.BatchID(), session, at, fields)
}

func response(session, at, client, model, remote, usage string) string {
	const layout = `"role":"assistant","client_name":%q,"model":%q,"git_remote":%q,"attributes":{"usage":{%s}}`
	return message(session, at, fmt.Sprintf(layout, client, model, remote, usage))
}

// onBothFleets runs test on an org in which ann has two sessions and bob has one. 2 November is a Monday.
func onBothFleets(t *testing.T, test func(*testing.T, org)) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		s := servertest.Start(t, location, server.Options{})
		o := org{Server: s, ann: s.JoinAs("acme", "ann"), bob: s.JoinAs("acme", "=bob")}
		o.ann.Send("proxy", ""+
			message("refactor-1", "01T08", `"client_name":"claude","role":"user","content_text":"Split the cart"`)+
			response("refactor-1", "01T09", "claude", "big", "git@Example.test:acme/api.git", `"input_tokens":1000,`+
				`"output_tokens":100,"cache_read_tokens":5000,"cache_write_tokens":300,"cache_write_1h_tokens":200`)+
			response("refactor-1", "02T09", "claude", "big", "https://example.test/acme/api", `"output_tokens":10`)+
			response("refactor-1", "02T15", "claude", "big", "ssh://git@example.test:22/acme/api/", `"output_tokens":1`)+
			response("refactor-2", "02T10", "codex", "small", "", `"input_tokens":20,"output_tokens":2`)+
			response("refactor-2", "02T11", "codex", "", "", `"input_tokens":0,"output_tokens":0`),
		).Want(t, 202)
		o.bob.Send("proxy", ""+
			message("deploy", "09T08", `"client_name":"claude","role":"user","content_text":"Ship it with [REDACTED]",`+
				`"attributes":{"redacted":{"github_token":1}}`)+
			message("deploy", "09T09", `"client_name":"claude","role":"assistant","part_type":"tool_call","tool_name":"Bash",`+
				`"tool_args":{"command":"make \"roll\/out\""},"cwd":"/hidden","attributes":{"redacted":{"github_token":2}}`)+
			response("deploy", "09T10", "claude", "big", "https://example.test/acme/web.git", `"output_tokens":3000`),
		).Want(t, 202)
		s.JoinAs("other", "ann").Send("proxy", response("deploy", "09T10", "claude", "big", "", `"output_tokens":7`))
		test(t, o)
	})
}

func wantOutputBy(t *testing.T, keys, filters, want string) {
	t.Helper()
	wantJSON(t, "groups.#.["+keys+",output_tokens]", want,
		append([]string{"usage", "acme", "--by", keys}, strings.Fields(filters)...)...)
}

func TestUsageIsGroupedAndFiltered(t *testing.T) {
	onBothFleets(t, func(t *testing.T, _ org) {
		wantOutputBy(t, "machine,client", "", `[["ann","claude",111],["=bob","claude",3000],["ann","codex",2]]`)
		wantOutputBy(t, "repo", "", `[["example.test/acme/api",111],["example.test/acme/web",3000],["",2]]`)
		wantOutputBy(t, "week", "", `[["2026-10-26",100],["2026-11-02",13],["2026-11-09",3000]]`)
		wantOutputBy(t, "month,model", "--machine ann", `[["2026-11","big",111],["2026-11","small",2]]`)
		wantOutputBy(t, "day", "--since 2026-11-02T10:00:00Z --until 2026-11-09T10:00:00Z",
			`[["2026-11-02",3],["2026-11-09",0]]`)
		wantOutputBy(t, "client", "--client Codex", `[["codex",2]]`)
		wantOutputBy(t, "machine", "--repo git@example.test:Acme/web.git", `[["=bob",3000]]`)
		wantOutputBy(t, "client", "--repo example.test/acme", `[["claude",3111]]`)
		wantOutputBy(t, "client", "--repo example.test/ac", `[]`)
		wantJSON(t, "total.[sessions,responses,cache_write_1h_tokens]", "[3,5,200]", "usage", "acme", "--by", "day")
		for _, bad := range []string{"--by user", "--by day,day", "--client cladue", "--repo /a", "--csv --json"} {
			stderrOf(t, fault.ExitUsage, append([]string{"usage", "acme"}, strings.Fields(bad)...)...)
		}
	})
}

func TestUsageFollowsAReplayARecallAndADeletion(t *testing.T) {
	onBothFleets(t, func(t *testing.T, o org) {
		o.bob.Send("proxy", output(t, "dump", "acme")).Want(t, 202)
		wantOutputBy(t, "machine", "", `[["ann",113],["=bob",3000]]`)
		o.ann.Recall("refactor-2").Want(t, 200)
		output(t, "delete", "acme", "--before", "2026-11-02T12:00:00Z", "--yes")
		wantOutputBy(t, "machine", "", `[["=bob",3000],["ann",1]]`)
		wantJSON(t, "sessions.#.title", `["Ship it with [REDACTED]",""]`, "sessions", "acme")
		output(t, "delete", "acme", "--machine", "=bob", "--yes")
		wantOutputBy(t, "machine", "", `[["ann",1]]`)
		wantIn(t, stderrOf(t, fault.ExitUsage, "delete", "acme", "--before", "2999-01-01", "--yes"), "future")
	})
}

func TestCostLeavesOutAndNamesTheModelsThatTheListLacks(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prices.json")
	must(t, os.WriteFile(file, []byte("\ufeff"+`{"big":{"input_cost_per_token":1,"output_cost_per_token":10,
		"cache_read_input_token_cost":0.5,"cache_creation_input_token_cost":2,
		"cache_creation_input_token_cost_above_1hr":4,"output_cost_per_token_above_7k_tokens":20}}`), 0o600))
	onBothFleets(t, func(t *testing.T, o org) {
		stdout, stderr := run(t, fault.ExitOK, "", "usage", "acme", "--by", "model", "--prices", file, "--json")
		wantEqual(t, gjson.Get(stdout, "[groups.#.cost,unpriced_models]|@ugly").Raw, `[[35610,null],["small"]]`)
		wantIn(t, stderr, "lacks", "small")
		o.bob.Send("proxy", response("deploy", "09T10", "claude", "big", "https://example.test/acme/web.git",
			`"input_tokens":7001,"output_tokens":1`)).Want(t, 202)
		wantEqual(t, output(t, "usage", "acme", "--by", "machine", "--prices", file, "--csv"), ""+
			"machine,sessions,responses,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,"+
			"cache_write_1h_tokens,reasoning_tokens,cost,unpriced_models\n"+
			"'=bob,1,2,7001,3001,0,0,0,0,37021.000000,\n"+
			"ann,2,4,1020,113,5000,300,200,0,5610.000000,small\n")
		wantIn(t, output(t, "usage", "acme", "--by", "machine", "--prices", file), "37,021.00", "over 5,610.00")
		wantIn(t, stderrOf(t, fault.ExitFailed, "usage", "acme", "--prices", "answers_test.go"), "not a price list")
	})
}

func TestSessionsAreListedSearchedAndShown(t *testing.T) {
	onBothFleets(t, func(t *testing.T, o org) {
		wantJSON(t, "sessions.1.[id,machine,source,repo,first,last,rows,title]", `["refactor-1","ann","claude",`+
			`"example.test/acme/api","2026-11-01T08:00:00.000Z","2026-11-02T15:00:00.000Z",4,"Split the cart"]`,
			"sessions", "acme")
		wantJSON(t, "sessions.#.[rows,title]", `[[1,"Split the cart"]]`,
			"sessions", "acme", "--machine", "ann", "--since", "2026-11-02T12:00:00Z")
		for phrase, want := range map[string]string{
			"THE CART": `["Split the cart"]`, `"ROLL/OUT"`: `["{\"command\":\"make \"roll/out\"\"}"]`,
			"hidden": "[]", "role": "[]", "%": "[]",
		} {
			wantJSON(t, "sessions.#.hit", want, "sessions", "acme", "--match", phrase)
		}
		wantJSON(t, "sessions", "[]", "sessions", "acme", "--match", "cart", "--repo", "example.test/acme")
		wantJSON(t, "sessions.#.[machine,masks]", `[["=bob",{"github_token":3}]]`, "sessions", "acme", "--secrets")
		wantIn(t, output(t, "sessions", "acme", "--secrets"), "deploy ", "=bob", "\n  Masked: github_token 3\n")

		o.bob.Send("proxy", message("deploy", "09T08", `"part_type":"session_metadata","content_text":"\u001b[2J"`))
		wantIn(t, output(t, "sessions", "acme"), `\x1b[2J`, "refactor-2 ")
		shown := output(t, "show", "acme", "dep")
		wantIn(t, shown, "Session deploy\nclaude, 4 rows, in example.test/acme/web, from =bob\n", "[call to Bash]")
		wantEqual(t, strings.Index(shown, "Ship it") < strings.Index(shown, "make"), true)
		wantNotIn(t, shown, "\x1b")
		wantJSON(t, "[rows,parts.0.text]", `[4,"Split the cart"]`, "show", "acme", "refactor-1")
		stderrOf(t, fault.ExitUsage, "show", "acme", "refactor")
		stderrOf(t, fault.ExitUsage, "show", "acme", "absent")
	})
}

func TestADeletionByDateGoesByAnOpenDatasetsOwnTime(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		o.ann.Do("PUT /v1/datasets/notes", `{"schema":{"columns":[]}}`).Want(t, 200)
		o.ann.Send("notes", `{"part_id":"old","Time":1600000000}
			{"part_id":"new","time":1600000000,"timestamp":"`+june+`"}
			{"part_id":"undated"}`).Want(t, 202)
		wantJSON(t, "deleted", "1", "delete", "acme", "--before", "2025-01-01", "--yes")
		wantEqual(t, dumped(t, "--dataset", "notes"), "new undated")
	})
}
