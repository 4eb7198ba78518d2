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
	if code := cli.Run(t.Context(), hypcentral.Command(), args, strings.NewReader(stdin), &stdout, &stderr); code != want {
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
	if got := gjson.Get(output(t, append(args, "--json")...), path+"|@ugly").Raw; got != want {
		t.Fatalf("%q: %s is %s, want %s", args, path, got, want)
	}
}

func TestTokensFromMintToRevocation(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		token := strings.TrimSuffix(output(t, "token", "mint", "acme"), "\n")
		s := servertest.Start(t, location, server.Options{})
		first, second := servertest.Gateway{URL: s.URL}.Join(t, token), servertest.Gateway{URL: s.URL}.Join(t, token)
		other := first.Join(t, gjson.Get(output(t, "token", "mint", "other", "--json"), "token").Str)
		first.Send("logs", "{}").Want(t, 202)
		list := output(t, "token", "list", "acme", "--json")
		tokenID, firstID := gjson.Get(list, "tokens.0.id").Str, gjson.Get(list, "gateways.#(last_batch_at).id").Str
		if text := output(t, "token", "list"); !strings.Contains(text, firstID) || !strings.Contains(text, "other") || strings.Contains(text+list, token) || strings.Contains(list, "other") {
			t.Fatal(text, list)
		}

		run(t, fault.ExitUsage, "", "token", "revoke", firstID, "--keep-gateways")
		if _, stderr := run(t, fault.ExitFailed, "", "token", "revoke", token); strings.Contains(stderr, token) {
			t.Fatal(stderr)
		}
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
			"", "[]", "null", `{"version":1}`, `{"version":2,"x":SECRET}`, `{"version":2,"plugins":["SECRET"]}`, `{"version":2,"plugins":[{}]}`,
			`{"version":2,"sync_repos":"SECRET"}`, "{\"version\":2,\"x\":\"\xff\"}", `{"version":2}` + strings.Repeat(" ", 1<<20),
		} {
			if _, stderr := run(t, fault.ExitFailed, bad, "config", "set", "acme", "-"); !strings.Contains(stderr, "not set") || strings.Contains(stderr, "SECRET") {
				t.Fatal(stderr)
			}
		}
		if got := output(t, "config", "show", "acme"); got != document {
			t.Fatalf("got %q", got)
		}
		wantJSON(t, "config.plugins.0.name", `"@hypaware/claude"`, "config", "show", "acme")
		run(t, fault.ExitFailed, "", "config", "show", "other")
	})
}

func TestRowsAreCountedAndTheirTextIsEscaped(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		s := servertest.Start(t, location, server.Options{})
		wantJSON(t, "[rows,groups]", "[0,[]]", "rows")
		s.Join("acme").Send("proxy", servertest.Messages("a", "b")+"{}").Want(t, 202)
		s.Join("other").Send("logs", `{"client_name":"\u001b[2J"}`).Want(t, 202)
		wantJSON(t, "[rows,groups.#.[org,dataset,client,rows]]", `[3,[["acme","ai_gateway_messages","",1],["acme","ai_gateway_messages","claude",2]]]`, "rows", "acme")
		if text := output(t, "rows"); !strings.Contains(text, "4 rows") || !strings.Contains(text, `\x1b[2J`) {
			t.Fatal(text)
		}
	})
}

func TestDatabaseFilesArePrivateAndHoldNoToken(t *testing.T) {
	state := filepath.Join(t.TempDir(), "odd ?#%41 name")
	if _, stderr := run(t, fault.ExitFailed, "", "rows", "--state", state); !strings.Contains(stderr, "no database") {
		t.Fatal(stderr)
	}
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
		if said := stdout + stderr + output(t, "--help"); strings.Contains(said, "hunter2") {
			t.Errorf("%s: %s", location, said)
		}
	}
	if files, err := os.ReadDir("."); err != nil || len(files) > 0 {
		t.Fatal(files, err)
	}
}

func TestUsageErrors(t *testing.T) {
	t.Setenv("HYP_DB", servertest.SQLite(t))
	for _, args := range [][]string{
		{}, {"token"}, {"token", "mint"}, {"token", "mint", ""}, {"token", "mint", "a b"}, {"token", "mint", "a", "b"},
		{"token", "mint", "a", "--quiet"}, {"token", "revoke"}, {"config", "set", "acme"}, {"rows", "a\x00"}, {"rows", "--db", ""},
		{"serve", "--listen", ""}, {"serve", "--tls-cert", "x"}, {"serve", "--backlog", "0"}, {"serve", "--jwt-life", "0"},
	} {
		if stdout, stderr := run(t, fault.ExitUsage, "", args...); stdout != "" || stderr == "" {
			t.Errorf("%q: stdout %q, stderr %q", args, stdout, stderr)
		}
	}
}
