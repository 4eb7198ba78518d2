package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

var must = servertest.Must

// releasedDatabase makes the tables of schema version 1, with a token, a gateway and two rows. One
// row has fields that are too long to index. It returns that row's session id.
func releasedDatabase(t *testing.T, location string) (longID string) {
	driver := "pgx"
	types := strings.NewReplacer("{key}", `TEXT COLLATE "C"`, "{time}", "TIMESTAMPTZ", "{json}", "JSON")
	if store.IsFile(location) {
		driver = "sqlite"
		types = strings.NewReplacer("{key}", "TEXT", "{time}", "TEXT", "{json}", "TEXT")
	}
	schema, err := os.ReadFile("testdata/version1.sql")
	must(t, err)
	longID = "é"
	for range 300 {
		longID += servertest.BatchID()
	}
	db, err := sql.Open(driver, location)
	must(t, err)
	_, err = db.Exec(types.Replace(string(schema)) + fmt.Sprintf(`
		INSERT INTO signing_key VALUES (1, 'old key');
		INSERT INTO tokens VALUES ('tok_1', 'acme', 'digest', 'active', %[1]s);
		INSERT INTO gateways VALUES ('gw_1', 'acme', 'tok_1', 'active', %[1]s);
		INSERT INTO batches VALUES ('gw_1', 'batch', '2026-11-03T09:00:00.000Z');
		INSERT INTO datasets VALUES ('acme', 'evals', '%[2]s', '{}');
		INSERT INTO records VALUES
			('acme', 'ai_gateway_messages', 'gw_1', %[1]s, 'a', 'claude', 's', %[1]s, '{"n": 1}', NULL),
			('acme', 'ai_gateway_messages', 'gw_1', %[1]s, 'b', '%[2]s', '%[2]s', NULL, '{"n": 2}', NULL)`,
		"'2026-11-02T09:00:00.000Z'", longID))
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

func TestVersion1IsUpgradedWholeByServersThatStartAtOnce(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		longID := releasedDatabase(t, location)
		var servers errgroup.Group
		for range 4 {
			servers.Go(func() error {
				db, err := store.Open(t.Context(), location, store.Existing)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		must(t, servers.Wait())

		db := servertest.Start(t, location, server.Options{}).Store
		wantEqual(t, string(db.SigningKey()), "old key")
		wantEqual(t, servertest.Query(t, db, `SELECT version FROM schema_version ORDER BY 1`), "[1 2]")
		wantEqual(t, servertest.Query(t, db, `SELECT doc FROM records ORDER BY part_id`), `[{"n": 1} {"n": 2}]`)
		wantEqual(t, servertest.Query(t, db, `SELECT machine || length(client_name) FROM sessions ORDER BY 1`),
			"[gw_1256 gw_16]")
		wantEqual(t, servertest.Query(t, db, `SELECT length(time_column) FROM datasets`), "[0]")
		gateway, err := db.Gateway(t.Context(), "gw_1")
		must(t, err)
		wantEqual(t, []any{gateway.State, gateway.LastSeen}, "[active 2026-11-03T09:00:00.000Z]")
		deleted, err := db.Recall(t.Context(), gateway.Identity, store.SessionKey(longID))
		must(t, err)
		wantEqual(t, deleted.Deleted, "1")
	})
}

func TestReadOnlyDoesNotUpgrade(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		releasedDatabase(t, location)
		for range 2 {
			_, err := store.Open(t.Context(), location, store.ReadOnly)
			wantEqual(t, errors.Is(err, store.ErrOldSchema), "true")
		}
		servertest.Open(t, location)
		db, err := store.Open(t.Context(), location, store.ReadOnly)
		must(t, err)
		_, err = db.DeleteSession(t.Context(), "acme", "s")
		wantEqual(t, err != nil, "true")
		must(t, db.Close())
	})
}

func TestABackupKeepsAnOldSchema(t *testing.T) {
	location := servertest.SQLite(t)
	releasedDatabase(t, location)
	copied := filepath.Join(t.TempDir(), "copy.db")
	backup, err := store.PrepareBackup(t.Context(), location, copied)
	must(t, err)
	_, err = backup.Run(t.Context())
	must(t, err)
	must(t, backup.Close())
	for _, file := range []string{location, copied} {
		_, err := store.Open(t.Context(), file, store.ReadOnly)
		wantEqual(t, errors.Is(err, store.ErrOldSchema), "true")
	}
}
