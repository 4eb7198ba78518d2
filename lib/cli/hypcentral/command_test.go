package hypcentral_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypcentral"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

var must = servertest.Must

// run runs the command, wants this exit code, and returns stdout and stderr.
func run(t *testing.T, want fault.Exit, stdin string, args ...string) (string, string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := cli.Run(t.Context(), hypcentral.Command(), args, strings.NewReader(stdin), &stdout, &stderr)
	if code != want {
		t.Fatalf("%q: exit %d, want %d\n%s%s", args, code, want, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	stdout, _ := run(t, fault.ExitOK, "", args...)
	return stdout
}

func wantJSON(t *testing.T, path, want string, args ...string) {
	t.Helper()
	got := gjson.Get(output(t, append(args, "--json")...), path+"|@ugly").Raw
	if got != want {
		t.Fatalf("%q: %s is %s, want %s", args, path, got, want)
	}
}

// stderrOf runs a command that must end with this exit code, and returns its stderr.
func stderrOf(t *testing.T, want fault.Exit, args ...string) string {
	t.Helper()
	_, stderr := run(t, want, "", args...)
	return stderr
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("\n got %v\nwant %v", got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func wantNotIn(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Fatalf("%q is in:\n%.2000q", part, text)
	}
}

func TestTokensFromMintToRevocation(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		token := strings.TrimSuffix(output(t, "token", "mint", "acme"), "\n")
		s := servertest.Start(t, location, server.Options{})
		first := servertest.Gateway{URL: s.URL}.Join(t, token)
		second := servertest.Gateway{URL: s.URL}.Join(t, token)
		other := first.Join(t, gjson.Get(output(t, "token", "mint", "other", "--json"), "token").Str)
		first.Send("logs", "{}").Want(t, 202)
		list := output(t, "token", "list", "acme", "--json")
		tokenID := gjson.Get(list, "tokens.0.id").Str
		firstID := gjson.Get(list, "gateways.#(last_batch_at).id").Str
		text := output(t, "token", "list")
		wantIn(t, text, firstID, "other")
		wantNotIn(t, text+list, token)
		wantNotIn(t, list, "other")

		run(t, fault.ExitUsage, "", "token", "revoke", firstID, "--keep-gateways")
		wantNotIn(t, stderrOf(t, fault.ExitFailed, "token", "revoke", token), token)
		run(t, fault.ExitFailed, "", "token", "revoke", "gw_absent")
		output(t, "token", "revoke", firstID)
		first.Send("logs", "{}").Want(t, 401)
		wantJSON(t, "state", `"retired"`, "token", "revoke", tokenID, "--keep-gateways")
		second.Bootstrap(token).Want(t, 401)
		second.Send("logs", "{}").Want(t, 202)
		output(t, "token", "revoke", tokenID)
		second.Send("logs", "{}").Want(t, 401)
		other.Send("logs", "{}").Want(t, 202)
		wantJSON(t, "gateways.#.state", `["revoked","revoked","active"]`, "token", "list")
	})
}

func TestConfigComesBackAsSetAndABadOneChangesNothing(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		mint(t)
		const document = "{\r\n\t\"version\": 2, \"plugins\": [{\"name\": \"@hypaware/claude\"}]\r\n}"
		file := filepath.Join(t.TempDir(), "acme.json")
		must(t, os.WriteFile(file, []byte("\ufeff"+document), 0o600))
		run(t, fault.ExitOK, `{"version":2}`, "config", "set", "acme", "-")
		output(t, "config", "set", "acme", file)
		for _, bad := range []string{
			"", "[]", "null", `{"version":1}`, `{"version":2,"x":SECRET}`, `{"version":2,"plugins":["SECRET"]}`,
			`{"version":2,"plugins":[{}]}`, `{"version":2,"sync_repos":"SECRET"}`, `{"version":2,"sinks":"SECRET"}`,
			`{"version":2,"owner_recall":"false"}`, `{"version":2,"redaction":{"custom_patterns":[{"pattern":"("}]}}`,
			`{"version":2,"sync_repo":["github.com/acme"]}`, `{"version":2,"sync_repos":["github.com/acme/*"]}`,
			`{"version":2,"plugins":[{"name":"claude"}]}`, `{"version":2,"plugins":[{"name":"@hypaware/codx"}]}`,
			`{"version":2,"plugins":[{"name":"hypaware/claude"}]}`, `{"version":2,"custom_patterns":[]}`,
			`{"version":2,"owner_recal":false}`, "{\"version\":2,\"x\":\"\xff\"}", `{"version":2}` + strings.Repeat(" ", 1<<20),
		} {
			_, stderr := run(t, fault.ExitFailed, bad, "config", "set", "acme", "-")
			wantIn(t, stderr, "not set")
			wantNotIn(t, stderr, "SECRET")
		}
		wantEqual(t, output(t, "config", "show", "acme"), document)
		wantJSON(t, "config.plugins.0.name", `"@hypaware/claude"`, "config", "show", "acme")
		run(t, fault.ExitFailed, "", "config", "show", "other")
	})
}

func TestConfigSetNamesWhatHypkitWillIgnore(t *testing.T) {
	t.Setenv("HYP_DB", servertest.SQLite(t))
	mint(t)
	const document = `{"version":2,"retention":{"days":9},"redaction":{"level":1},"sinks":{"a":{"config":{"url":"u"}}},
		"plugins":[{"name":"@hypaware/central"},{"name":"@hypaware/s3"},{"name":"@hypaware/pi","enabled":false}]}`
	stdout, stderr := run(t, fault.ExitOK, document, "config", "set", "acme", "-", "--json")
	wantEqual(t, gjson.Get(stdout, "ignored|@ugly").Raw,
		`["the key plugins.enabled","the key redaction.level","the key retention","the plugin @hypaware/s3"]`)
	wantIn(t, stderr, "retention")
	wantNotIn(t, stderr, "sync_repos")
	_, stderr = run(t, fault.ExitOK, `{"version":2,"sync_repos":[ ]}`, "config", "set", "acme", "-")
	wantIn(t, stderr, "allows no repository")
}

func TestAMachineIsRevokedByItsNameIfNoOtherActiveOneHasIt(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		wantJSON(t, "id", `"`+o.bob.ID(t)+`"`, "token", "revoke", "bob")
		o.bob.Send("logs", "{}").Want(t, 401)
		back := o.JoinAs("acme", "bob")
		wantJSON(t, "id", `"`+back.ID(t)+`"`, "token", "revoke", "bob")
		wantIn(t, stderrOf(t, fault.ExitUsage, "token", "revoke", "ann"), o.ann.ID(t)+" of acme", "of other")
		o.Join("acme")
		stderrOf(t, fault.ExitFailed, "token", "revoke", "")
		o.ann.Send("logs", "{}").Want(t, 202)
	})
}

func TestRowsAreCountedAndTheirTextIsEscaped(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		s := servertest.Start(t, location, server.Options{})
		wantJSON(t, "[rows,groups]", "[0,[]]", "rows")
		s.Join("acme").Send("proxy", servertest.Messages("a", "b")+"{}").Want(t, 202)
		s.Join("other").Send("logs", `{"client_name":"\u001b[2J"}`).Want(t, 202)
		wantJSON(t, "[rows,groups.#.[org,dataset,client,rows]]",
			`[3,[["acme","ai_gateway_messages","",1],["acme","ai_gateway_messages","claude",2]]]`, "rows", "acme")
		wantIn(t, output(t, "rows"), "4 rows", `\x1b[2J`)
	})
}

func TestDatabaseFilesArePrivateAndHoldNoToken(t *testing.T) {
	state := filepath.Join(t.TempDir(), "odd ?#%41 name")
	wantIn(t, stderrOf(t, fault.ExitFailed, "rows", "--state", state), "no database")
	token := strings.TrimSpace(output(t, "token", "mint", "acme", "--state", state))
	location := filepath.Join(state, "hypkit", "central", "central.db")
	s := servertest.Start(t, location, server.Options{})
	servertest.Gateway{URL: s.URL}.Join(t, token)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(location + suffix)
		must(t, err)
		content, err := os.ReadFile(location + suffix)
		must(t, err)
		if info.Mode().Perm() != 0o600 || info.Size() == 0 || bytes.Contains(content, []byte(token[len(token)/2:])) {
			t.Errorf("%s has mode %v and %d bytes, or holds the token", info.Name(), info.Mode(), info.Size())
		}
	}
}

func TestPasswordIsNeverPrintedNorMadeAFileName(t *testing.T) {
	t.Chdir(t.TempDir())
	sockets := "?host=" + t.TempDir() // empty, so no server is reached
	for location, code := range map[string]fault.Exit{
		"postgres://me:hunter2@/db" + sockets:                          fault.ExitFailed,
		"postgres:///db" + sockets + "&password=hunter2":               fault.ExitFailed,
		"postgres://me:hunter2@/db" + sockets + "&connect_timeout=odd": fault.ExitUsage,
		"postgres://me:1/hunter2@/db" + sockets:                        fault.ExitUsage,
		"postgres://me:x@hunter2@/db" + sockets:                        fault.ExitUsage,
		"postgres://me:%hunter2@/db" + sockets:                         fault.ExitUsage,
		"postgress://me:hunter2@/db":                                   fault.ExitUsage,
		"me:hunter2@db":                                                fault.ExitUsage,
		"dbname=db password=hunter2":                                   fault.ExitUsage,
	} {
		t.Setenv("HYP_DB", location)
		stdout, stderr := run(t, code, "", "token", "mint", "acme", "--json")
		wantNotIn(t, stdout+stderr+output(t, "--help"), "hunter2")
	}
	files, err := os.ReadDir(".")
	must(t, err)
	wantEqual(t, len(files), 0)
}

func TestUsageErrors(t *testing.T) {
	t.Setenv("HYP_DB", servertest.SQLite(t))
	for _, args := range [][]string{
		{}, {"token"}, {"token", "mint"}, {"token", "mint", ""}, {"token", "mint", "a b"}, {"token", "mint", "a", "b"},
		{"token", "mint", "a", "--quiet"}, {"token", "revoke"}, {"config", "set", "acme"}, {"rows", "a\x00"},
		{"rows", "--db", ""}, {"serve", "--listen", ""}, {"serve", "--tls-cert", "x"}, {"serve", "--backlog", "0"},
		{"serve", "--jwt-life", "0"}, {"serve", "--metrics-listen", "8751"}, {"machines"}, {"backup"}, {"dump"},
		{"dump", "a", "--since", "soon"}, {"dump", "a", "--since", "1d", "--until", "2d"}, {"dump", "a", "--machine", ""},
		{"delete", "a", "--yes"}, {"delete", "a", "--session", "", "--yes"}, {"delete", "--session", "s", "--yes"},
		{"delete", "a", "--session", "s", "--before", "1d"}, {"delete", "a", "--session", "s", "--session", "t"},
		{"delete", "a", "--before", "0000-01-01T00:00:00Z", "--yes"},
	} {
		stdout, stderr := run(t, fault.ExitUsage, "", args...)
		if stdout != "" || stderr == "" {
			t.Errorf("%q: stdout %q, stderr %q", args, stdout, stderr)
		}
	}
}
