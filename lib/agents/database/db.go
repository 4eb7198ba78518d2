package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"hypkit/lib/agents"
	"hypkit/lib/format/rowfile"
)

// DB is another program's SQLite database, open for reading. Such a file often holds sign-in tokens too,
// so every query names its columns.
//
// After a failure its queries find nothing, and Err says why.
type DB struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	columns    map[string][]string // by table
	bytesRead  int
	err        error
}

// Open opens a database. The program must have linked the driver, modernc.org/sqlite: this package
// doesn't, so that the commands which only list histories are spared it.
func Open(path string) (*DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Even a reader creates the -wal and -shm files, and ours would lock their rightful owner out.
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, errors.New("it is another user's database, which only its owner can read safely")
	}
	// Without "file:" the driver would ignore the mode. With immutable=1 it would miss what is in the -wal.
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(2000)"}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &DB{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}, columns: map[string][]string{}}, nil
}

// Close releases the database.
func (db *DB) Close() {
	for _, statement := range db.statements {
		_ = statement.Close() // nothing was written
	}
	_ = db.conn.Close()
	_ = db.pool.Close()
}

// Err returns the first failure.
func (db *DB) Err() error { return db.err }

// Fail gives up the database, as for being of a version that hypkit doesn't know.
func (db *DB) Fail(err error) {
	if db.err == nil {
		db.err = err
	}
}

// atOneMoment runs some queries in a transaction. That must be short: while it lasts the owner's log can
// only grow, or, if it keeps none, the owner can't write.
func (db *DB) atOneMoment(queries func()) {
	db.First("BEGIN")
	queries()
	db.First("ROLLBACK")
}

// Rows yields a query's rows. The same query must not be run within the loop.
func (db *DB) Rows(query string, arguments ...any) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if db.err == nil {
			db.Fail(db.each(query, arguments, yield))
		}
	}
}

func (db *DB) each(query string, arguments []any, yield func(Row) bool) error {
	statement := db.statements[query]
	if statement == nil {
		prepared, err := db.conn.PrepareContext(context.Background(), query)
		if err != nil {
			return err
		}
		statement = prepared
		db.statements[query] = prepared
	}
	rows, err := statement.QueryContext(context.Background(), arguments...)
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // only read
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	targets := make([]any, len(names))
	for rows.Next() {
		row := Row{names, make([]any, len(names))}
		for i := range targets {
			targets[i] = &row.values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		db.bytesRead += row.size()
		if !yield(row) {
			return nil
		}
	}
	return rows.Err()
}

// First returns a query's first row, or the zero Row.
func (db *DB) First(query string, arguments ...any) Row {
	for row := range db.Rows(query, arguments...) {
		return row
	}
	return Row{}
}

// UserVersion returns the number by which a program may mark its layout.
func (db *DB) UserVersion() int64 { return db.First("PRAGMA user_version").Int("user_version") }

// IsEmpty reports whether the database has no tables yet.
func (db *DB) IsEmpty() bool { return !db.First("SELECT name FROM sqlite_schema LIMIT 1").Exists() }

// Has reports whether there is such a table, with those columns.
func (db *DB) Has(table string, columns ...string) bool {
	all, known := db.columns[table]
	if !known {
		for row := range db.Rows("SELECT name FROM pragma_table_info(?)", table) {
			all = append(all, row.Text("name"))
		}
		db.columns[table] = all
	}
	return len(all) > 0 && !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(all, name) })
}

// Require refuses a database that lacks one of a table's columns.
func (db *DB) Require(product, table string, columns ...string) {
	for _, name := range columns {
		if !db.Has(table, name) {
			db.Fail(agents.UnknownVersion(product, "no "+table+"."+name))
		}
	}
}

// Present returns those of the columns that a table has, as a list for a query. Tables gain columns in
// most releases, and a Row takes one that it lacks for null.
func (db *DB) Present(table string, columns ...string) string {
	lacks := func(name string) bool { return !db.Has(table, name) }
	return strings.Join(slices.DeleteFunc(slices.Clone(columns), lacks), ", ")
}

// Bounded returns a column for a query's list, such that a value too large for any row is never loaded.
// It comes as a Row's Oversized instead.
func Bounded(column string) string {
	return fmt.Sprintf("iif(octet_length(%s) > %d, -1, %[1]s) AS %[1]s", column, rowfile.MaxRowBytes)
}
