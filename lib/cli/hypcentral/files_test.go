package hypcentral_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/base/fault"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

var contentsBeside = servertest.ContentsBeside

func TestALiveBackupRestoresRowsAndCredentials(t *testing.T) {
	o := newOrg(t, servertest.SQLite(t))
	copied := filepath.Join(t.TempDir(), "it's a ?copy.db")
	output(t, "backup", copied)
	info, err := os.Stat(copied)
	must(t, err)
	wantEqual(t, info.Mode().Perm(), 0o600)
	wantIn(t, stderrOf(t, fault.ExitFailed, "backup", copied), "already exists")
	wantIn(t, stderrOf(t, fault.ExitFailed, "backup", o.location), "already exists")
	wantIn(t, stderrOf(t, fault.ExitUsage, "backup", "new.db", "--db", "postgres:///hyp"), "pg_dump")

	t.Setenv("HYP_DB", copied)
	o.ann.URL = servertest.Start(t, copied, server.Options{}).URL
	o.ann.Send("proxy", said("s-1", june, "a1", "a4")).Want(t, 202)
	wantEqual(t, dumped(t), "a1 a2 a3 a4 b1 b2 b3")
}

func TestAMistypedDatabaseIsNotCreated(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		t.Setenv("HYP_DB", location)
		for _, line := range []string{
			"rows", "token list", "token revoke tok_1", "config show acme", "config set acme -", "machines acme",
			"dump acme", "delete acme --session s --yes",
		} {
			_, stderr := run(t, fault.ExitFailed, `{"version":2}`, strings.Fields(line)...)
			wantIn(t, stderr, "no database")
		}
		for _, line := range []string{"serve --dry-run", "token mint acme --dry-run"} {
			_, stderr := run(t, fault.ExitOK, "", strings.Fields(line)...)
			wantIn(t, stderr, "would create")
		}
		_, stderr := run(t, fault.ExitOK, "", "token", "mint", "acme")
		wantIn(t, stderr, "Created a new database")
	})
}

func TestAnotherProgramsFileIsLeftAlone(t *testing.T) {
	location := servertest.SQLite(t)
	stderrOf(t, fault.ExitFailed, "backup", location+".copy", "--db", location)
	output(t, "token", "mint", "acme", "--dry-run", "--db", location)
	wantEqual(t, contentsBeside(t, location), "")

	db, err := sql.Open("sqlite", location)
	must(t, err)
	_, err = db.Exec(`CREATE TABLE notes (text)`)
	must(t, err)
	must(t, db.Close())
	before := contentsBeside(t, location)
	wantIn(t, stderrOf(t, fault.ExitFailed, "rows", "--db", location), "no database")
	wantEqual(t, contentsBeside(t, location) == before, true)
}

func TestADryRunChangesNothing(t *testing.T) {
	onBothOrgs(t, func(t *testing.T, o org) {
		everything := func() string {
			deleted := servertest.Query(t, o.Store, `SELECT session_id FROM deleted_sessions UNION SELECT org FROM configs`)
			return fmt.Sprint(output(t, "token", "list", "--json"), dumped(t), deleted)
		}
		before := everything()
		t.Setenv("HYP_DRY_RUN", "true")
		token := servertest.Query(t, o.Store, `SELECT id FROM tokens`)[0]
		for line, want := range map[string]string{
			"serve":                       "Would serve",
			"token mint acme":             "Would mint",
			"token revoke " + o.ann.ID(t): "Would revoke",
			"token revoke " + token:       "Would revoke",
			"token revoke " + token + " --keep-gateways": "Would retire",
			"config set acme -":                          "Would set",
			"delete acme --session s-1 --yes":            "Would delete 3 rows",
			"delete acme --machine bob":                  "Would delete 3 rows",
			"delete acme --before " + june:               "Would delete 2 rows",
		} {
			stdout, stderr := run(t, fault.ExitOK, `{"version":2}`, strings.Fields(line)...)
			wantIn(t, stdout+stderr, want)
		}
		stderrOf(t, fault.ExitFailed, "token", "revoke", "gw_absent")
		wantEqual(t, everything(), before)
	})
}

func TestAnUpgradeLogsEachTenthOfItsRows(t *testing.T) {
	location := servertest.SQLite(t)
	schema, err := os.ReadFile("../../server/store/testdata/version1.sql")
	must(t, err)
	db, err := sql.Open("sqlite", location)
	must(t, err)
	_, err = db.Exec(strings.NewReplacer("{key}", "TEXT", "{time}", "TEXT", "{json}", "TEXT").Replace(string(schema)) + `
		WITH n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 50)
		INSERT INTO records (org, dataset, gateway, received_at, doc)
		SELECT 'acme', 'logs', i, '2026-11-02T09:00:00.000Z', '{}' FROM n`)
	must(t, err)
	must(t, db.Close())
	log := stderrOf(t, fault.ExitOK, "rows", "--db", location)
	wantIn(t, log, "Upgrading: 5 of 50 rows\nUpgrading: 10 of 50 rows\n")
	wantEqual(t, strings.Count(log, "Upgrading:"), 9)
}
