package hypcentral_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hypkit/lib/base/fault"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

// contentsBeside returns the names and bytes of all the files in the directory of path.
func contentsBeside(t *testing.T, path string) string {
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	var all strings.Builder
	for _, entry := range entries {
		// Closing any descriptor of a file would release this process's SQLite locks on it.
		content, err := exec.Command("cat", filepath.Join(filepath.Dir(path), entry.Name())).Output()
		must(t, err)
		all.WriteString(entry.Name())
		all.Write(content)
	}
	return all.String()
}

// Rows of every size lie mixed in the pages, so that each deletion moves those of other sessions.
func TestDeletedTextIsGoneFromTheFilesOfALiveDatabase(t *testing.T) {
	const sessions = 6
	o := newOrg(t, servertest.SQLite(t))
	random := rand.New(rand.NewPCG(1, 2))
	var batch strings.Builder
	for n := range 900 {
		session := random.IntN(sessions)
		text := strings.Repeat(fmt.Sprintf("text-of-%d ", session), 1<<random.IntN(12))
		fmt.Fprintf(&batch, `{"part_id":"%03d","session_id":"mixed-%d","content_text":%q}`+"\n", n, session, text)
	}
	o.ann.Send("proxy", batch.String()).Want(t, 202)
	for session := range sessions {
		id := fmt.Sprint("mixed-", session)
		text := fmt.Sprint("text-of-", session)
		wantEqual(t, strings.Contains(contentsBeside(t, o.location), text), true)
		if session%3 == 0 {
			o.ann.Recall(id).Want(t, 200)
		} else {
			output(t, "delete", "acme", "--session", id, "--yes")
		}
		wantEqual(t, strings.Contains(contentsBeside(t, o.location), text), false)
	}
	wantEqual(t, dumped(t), "a1 a2 a3 b1 b2 b3")
}

// The released server didn't have SQLite overwrite what it moved, so the first rows of its table
// have a second copy in a page that no deletion touches.
func TestDeletedTextIsGoneThoughAnOlderServerLeftCopiesOfIt(t *testing.T) {
	location := servertest.SQLite(t)
	t.Setenv("HYP_DB", location)
	mint(t)
	db, err := sql.Open("sqlite", location)
	must(t, err)
	for n := range 200 {
		doc := fmt.Sprintf(`{"text":"text-of-%d.%s"}`, n, strings.Repeat(" ", 1000))
		_, err := db.Exec(`INSERT INTO records (org, dataset, gateway, received_at, session_id, doc)
			VALUES ('acme', 'logs', 'gw_1', $1, $2, $3)`, june, fmt.Sprint(n), doc)
		must(t, err)
	}
	must(t, db.Close())
	wantEqual(t, strings.Count(contentsBeside(t, location), "text-of-5."), 2)
	output(t, "delete", "acme", "--session", "5", "--yes")
	wantEqual(t, strings.Count(contentsBeside(t, location), "text-of-5."), 0)
}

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
