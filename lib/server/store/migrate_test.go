package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"hypkit/lib/server"
	"hypkit/lib/server/row"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

var must = servertest.Must

const (
	oldTime    = "'2026-11-02T09:00:00.000Z'"
	oldMessage = `{"client_name":"claude","role":"user","content_text":"Hello","model":"big",` +
		`"git_remote":"git@example.com:a/b.git","attributes":{"usage":{"output_tokens":7}}}`
)

// releasedDatabase makes the tables of a released schema, with a token, two gateways and three rows.
// In version 1, one row has fields that are too long to index. It returns that row's session id.
func releasedDatabase(t *testing.T, location string, version int, more ...string) (longID string) {
	driver, name := "pgx", "postgres"
	types := strings.NewReplacer("{key}", `TEXT COLLATE "C"`, "{time}", "TIMESTAMPTZ", "{json}", "JSON")
	if store.IsFile(location) {
		driver, name = "sqlite", "sqlite"
		types = strings.NewReplacer("{key}", "TEXT", "{time}", "TEXT", "{json}", "TEXT")
	}
	var schema string
	for _, file := range []string{"version1.sql", "version2-" + name + ".sql"}[:version] {
		text, err := os.ReadFile("testdata/" + file)
		must(t, err)
		schema += types.Replace(string(text))
	}
	longID = "é"
	for version == 1 && len(longID) < 10_000 {
		longID += servertest.BatchID()
	}
	db, err := sql.Open(driver, location)
	must(t, err)
	_, err = db.Exec(schema + fmt.Sprintf(`
		INSERT INTO signing_key VALUES (1, 'old key');
		INSERT INTO tokens VALUES ('tok_1', 'acme', 'digest', 'active', %[1]s);
		INSERT INTO gateways VALUES ('gw_1', 'acme', 'tok_1', 'active', %[1]s), ('gw_2', 'acme', 'tok_1', 'revoked', %[1]s);
		INSERT INTO batches VALUES ('gw_1', 'batch', '2026-11-03T09:00:00.000Z');
		INSERT INTO datasets VALUES ('acme', 'evals', '%[2]s', '{}'), ('acme', 'notes', '', '{}');
		INSERT INTO records VALUES
			('acme', 'ai_gateway_messages', 'gw_1', %[1]s, 'a', 'claude', 's', %[1]s, '%[3]s', NULL),
			('acme', 'ai_gateway_messages', 'gw_1', %[1]s, 'b', '%[2]s', '%[2]s', NULL, '{"n": 2}', NULL),
			('acme', 'notes', 'gw_1', %[1]s, NULL, NULL, NULL, NULL, '{"Time": 1700000000}', NULL);`,
		oldTime, longID, oldMessage) + strings.Join(more, ";"))
	must(t, err)
	must(t, db.Close())
	return longID
}

func wantEqual(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Fatalf("\n got %v\nwant %s", got, want)
	}
}

func onEachRelease(t *testing.T, test func(t *testing.T, location string, version int)) {
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			servertest.OnBoth(t, func(t *testing.T, location string) { test(t, location, version) })
		})
	}
}

func TestAReleasedSchemaIsUpgradedWholeByServersThatStartAtOnce(t *testing.T) {
	onEachRelease(t, func(t *testing.T, location string, version int) {
		longID := releasedDatabase(t, location, version)
		var servers errgroup.Group
		for range 4 {
			servers.Go(func() error {
				db, err := store.Open(t.Context(), location, store.Existing, nil)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		must(t, servers.Wait())

		db := servertest.Start(t, location, server.Options{}).Store
		wantEqual(t, string(db.SigningKey()), "old key")
		for query, want := range map[string]string{
			`SELECT version FROM schema_version ORDER BY 1`:                              "[1 2 3]",
			`SELECT doc FROM records WHERE part_id <> '' ORDER BY part_id`:               "[" + oldMessage + ` {"n": 2}]`,
			`SELECT machine || ' ' || row_count FROM sessions`:                           "[gw_1 1 gw_1 1]",
			`SELECT client_name || ' ' || repo || ' ' || output_tokens FROM token_usage`: "[claude example.com/a/b 7]",
			`SELECT title FROM titles`:                                                   "[Hello]",
			`SELECT dataset FROM records WHERE occurred_at = '2023-11-14T22:13:20.000Z'`: "[notes]",
			`SELECT name FROM datasets WHERE length(time_column) > 256`:                  "[]",
			`SELECT id FROM gateways WHERE revoked_at IS NOT NULL`:                       "[gw_2]",
		} {
			wantEqual(t, servertest.Query(t, db, query), want)
		}
		gateway, err := db.Gateway(t.Context(), "gw_1")
		must(t, err)
		wantEqual(t, []any{gateway.State, gateway.LastSeen}, "[active 2026-11-03T09:00:00.000Z]")
		recalled, err := db.Recall(t.Context(), gateway.Identity, row.SessionKey(longID))
		must(t, err)
		wantEqual(t, recalled.Deleted, "1")
		wantEqual(t, servertest.Query(t, db, `SELECT session_id FROM sessions`), "[s]")

		_, err = db.SQL().Exec(`INSERT INTO batches VALUES ('gw_1', 'as an older server does', ` + oldTime + `)`)
		wantEqual(t, err != nil, "true")
	})
}

func TestAnUpgradeThatIsCutShortChangesNothing(t *testing.T) {
	onEachRelease(t, func(t *testing.T, location string, version int) {
		releasedDatabase(t, location, version)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var heard []int64
		_, err := store.Open(ctx, location, store.Existing, func(_, of int64) {
			heard = append(heard, of)
			if of > 0 {
				cancel()
			}
		})
		wantEqual(t, []any{err != nil, heard}, "[true [0 3]]")
		_, err = store.Open(t.Context(), location, store.ReadOnly, nil)
		wantEqual(t, errors.Is(err, store.ErrOldSchema), "true")
		db := servertest.Open(t, location)
		wantEqual(t, servertest.Query(t, db, `SELECT sum(row_count) FROM sessions`), "[2]")
	})
}

func TestAnUpgradeKeepsWhatAnalystsBuiltOnTheViews(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		releasedDatabase(t, location, 2, `CREATE VIEW own AS SELECT model FROM token_usage JOIN sessions USING (gateway)`)
		wantEqual(t, servertest.Query(t, servertest.Open(t, location), `SELECT DISTINCT model FROM own`), "[big]")
	})
}

// Version 1 didn't have SQLite overwrite what it moved, so the first rows of its table have a second
// copy, to this day, in a page that no deletion touches.
func TestDeletedTextIsGoneThoughAnOlderServerLeftCopiesOfIt(t *testing.T) {
	location := servertest.SQLite(t)
	var inserts []string
	for n := range 200 {
		inserts = append(inserts, fmt.Sprintf(`INSERT INTO records (org, dataset, gateway, received_at, session_id, doc)
			VALUES ('acme', 'logs', 'gw_1', %s, '%[2]d', '{"text":"text-of-%[2]d.%300s"}')`, oldTime, n, ""))
	}
	releasedDatabase(t, location, 2, inserts...)
	wantEqual(t, strings.Count(servertest.ContentsBeside(t, location), "text-of-1."), "2")
	_, err := servertest.Open(t, location).Delete(t.Context(), store.Deletion{Org: "acme", Session: "1"}, nil)
	must(t, err)
	wantEqual(t, strings.Count(servertest.ContentsBeside(t, location), "text-of-1."), "0")
}

func TestReadOnlyDoesNotUpgrade(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		releasedDatabase(t, location, 1)
		for range 2 {
			_, err := store.Open(t.Context(), location, store.ReadOnly, nil)
			wantEqual(t, errors.Is(err, store.ErrOldSchema), "true")
		}
		servertest.Open(t, location)
		db, err := store.Open(t.Context(), location, store.ReadOnly, nil)
		must(t, err)
		_, err = db.Delete(t.Context(), store.Deletion{Org: "acme", Session: "s"}, nil)
		wantEqual(t, err != nil, "true")
		must(t, db.Close())
	})
}

func TestABackupKeepsAnOldSchema(t *testing.T) {
	location := servertest.SQLite(t)
	releasedDatabase(t, location, 1)
	copied := filepath.Join(t.TempDir(), "copy.db")
	backup, err := store.PrepareBackup(t.Context(), location, copied)
	must(t, err)
	_, err = backup.Run(t.Context(), func(int64) {
		if left, _ := filepath.Glob(filepath.Dir(copied) + "/*"); len(left) > 0 && left[0] != copied+".partial" {
			t.Errorf("a kill would leave %s", left)
		}
	})
	must(t, err)
	must(t, backup.Close())
	for _, file := range []string{location, copied} {
		_, err := store.Open(t.Context(), file, store.ReadOnly, nil)
		wantEqual(t, errors.Is(err, store.ErrOldSchema), "true")
	}
}
