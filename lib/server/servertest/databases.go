// Package servertest gives tests a server of their own, on either database, and a plain client.
package servertest

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"hypkit/lib/server"
	"hypkit/lib/server/store"
)

// Database returns the location of an empty database that lasts as long as the test.
type Database func(testing.TB) string

// SQLite is a Database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "central.db") }

// Postgres is a Database: a new schema in the one that HYPKIT_TEST_POSTGRES names. Without that
// variable it skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	shared := os.Getenv("HYPKIT_TEST_POSTGRES")
	if shared == "" {
		t.Skip("skipped: PostgreSQL, since HYPKIT_TEST_POSTGRES holds no URL; see scripts/with-postgres.sh")
	}
	location, err := url.Parse(shared)
	if err != nil {
		t.Fatal("HYPKIT_TEST_POSTGRES is not a URL")
	}
	ctx := context.Background() // the test's own has ended by the time of the cleanup
	schema := "test_" + strings.ToLower(rand.Text())
	conn, err := pgx.Connect(ctx, shared)
	Must(t, err)
	_, err = conn.Exec(ctx, "CREATE SCHEMA "+schema)
	Must(t, err)
	t.Cleanup(func() {
		_, err := conn.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE")
		Must(t, err)
		Must(t, conn.Close(ctx))
	})
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// OnBoth runs test on an empty database of each kind.
func OnBoth(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Server is a server on loopback.
type Server struct {
	URL     string
	Store   *store.Store
	Handler *server.Server
	t       testing.TB
}

// Start serves the database at location until the test ends.
func Start(t testing.TB, location string, options server.Options) *Server {
	t.Helper()
	db := Open(t, location)
	handler := server.New(db, options)
	t.Cleanup(handler.Close)
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return &Server{URL: web.URL, Store: db, Handler: handler, t: t}
}

// Open opens the database at location until the test ends.
func Open(t testing.TB, location string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), location, store.Create, nil)
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })
	return db
}

// Mint returns a new bootstrap token of org.
func (s *Server) Mint(org string) string {
	s.t.Helper()
	secret, _, err := s.Store.Mint(s.t.Context(), org)
	Must(s.t, err)
	return secret
}

// Query returns the one column of a query's rows, as text.
func Query(t testing.TB, db *store.Store, query string, args ...any) []string {
	t.Helper()
	rows, err := db.SQL().QueryContext(t.Context(), query, args...)
	Must(t, err)
	var all []string
	for rows.Next() {
		var text string
		Must(t, rows.Scan(&text))
		all = append(all, text)
	}
	Must(t, rows.Err())
	return all
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ContentsBeside returns the names and bytes of all the files in the directory of path.
func ContentsBeside(t testing.TB, path string) string {
	entries, err := os.ReadDir(filepath.Dir(path))
	Must(t, err)
	var all strings.Builder
	for _, entry := range entries {
		// Closing any descriptor of a file would release this process's SQLite locks on it.
		content, err := exec.Command("cat", filepath.Join(filepath.Dir(path), entry.Name())).Output()
		Must(t, err)
		all.WriteString(entry.Name())
		all.Write(content)
	}
	return all.String()
}

// Snapshot copies every table, and returns a function that puts the copies back, as restoring a backup
// would. Servers go on running through both.
func Snapshot(t testing.TB, db *store.Store) (restore func()) {
	tables := []string{ // each after those that it refers to
		"tokens", "gateways", "machines", "configs", "datasets", "batches", "receipts", "records", "tallies", "titles",
		"deleted_sessions", "deletions",
	}
	suffix := "_" + strings.ToLower(rand.Text())
	run := func(statement string) {
		_, err := db.SQL().ExecContext(t.Context(), statement)
		Must(t, err)
	}
	for _, table := range tables {
		run(`CREATE TABLE ` + table + suffix + ` AS SELECT * FROM ` + table)
	}
	return func() {
		for _, table := range slices.Backward(tables) {
			run(`DELETE FROM ` + table)
		}
		for _, table := range tables {
			run(`INSERT INTO ` + table + ` SELECT * FROM ` + table + suffix)
		}
	}
}
