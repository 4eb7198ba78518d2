package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"hypkit/lib/base/statefile"
)

// A commit is synced before it returns. A transaction takes the write lock at its start, where
// it can wait for another process. Pages are large since rows are, and a checkpoint waits for
// 64 MiB of them, so that an index page is copied once for many batches. What is deleted is
// overwritten.
const sqliteOptions = "_pragma=" + usualBusyTimeout + "&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)" +
	"&_txlock=immediate&_pragma=page_size(16384)&_pragma=wal_autocheckpoint(4096)&_pragma=cache_size(-16384)" +
	"&_pragma=secure_delete(1)"

const usualBusyTimeout = "busy_timeout(30000)"

// The views avoid the -> operator: a SQLite older than 3.38 couldn't open a file whose schema has it.
var sqliteSpelling = spelling{
	key:           "TEXT",
	time:          "TEXT",
	json:          "TEXT",
	day:           `substr(` + rowTime + `, 1, 10)`,
	sessionDigest: `hypkit_sha256(session_id)`,
	atLeast:       ">=",
	below:         "<",
	field: func(object, name string) string {
		return fmt.Sprintf("CASE WHEN json_valid(%[1]s) THEN json_extract(%[1]s, '$.%[2]s') END", object, name)
	},
	isCount: func(text string) string {
		return fmt.Sprintf("%[1]s NOT GLOB '*[^0-9]*' AND length(%[1]s) BETWEEN 1 AND 12", text)
	},
	usage: `json_extract(r.doc, '$.attributes.usage')`,
	model: `json_extract(r.doc, '$.model')`,
}

// registerSHA256 gives SQLite the function that a migration needs. Nothing in the schema refers to it.
var registerSHA256 = sync.OnceValue(func() error {
	return sqlite.RegisterDeterministicScalarFunction("hypkit_sha256", 1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			return digest(fmt.Sprint(args[0])), nil
		})
})

type sqliteDialect struct{}

func connectSQLite(path string, mode Mode) (*Store, error) {
	if err := registerSHA256(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if mode == Create {
		if err := createPrivate(path); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("can't open %s: %w", path, ErrNoDatabase)
	}
	name := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	if mode == ReadOnly {
		name.RawQuery += "&_pragma=query_only(1)"
	}
	s := &Store{dialect: sqliteDialect{}, spell: sqliteSpelling, location: path}
	s.read, err = sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	s.write, err = sql.Open("sqlite", name.String())
	if err != nil {
		return nil, errors.Join(err, s.read.Close())
	}
	s.read.SetMaxOpenConns(4)
	s.read.SetMaxIdleConns(4)
	s.write.SetMaxOpenConns(1) // writers queue here rather than poll for the lock
	return s, nil
}

// createPrivate makes the file if it is absent, since SQLite would make it readable by all.
func createPrivate(path string) error {
	if err := statefile.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// isBusy reports whether SQLite gave up waiting for another process.
func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlitecode.SQLITE_BUSY
}

func (sqliteDialect) hasSchema(ctx context.Context, db *sql.DB) (bool, error) {
	var exists bool
	err := db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM sqlite_master WHERE name = 'schema_version'`).Scan(&exists)
	return exists, err
}

// prepareToWrite turns on the write-ahead log, which lets readers run beside the writer. Two
// processes that do so at once can fail without regard to the busy timeout, so it retries.
func (sqliteDialect) prepareToWrite(ctx context.Context, db *sql.DB) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (sqliteDialect) beginMigration(context.Context, *sql.Tx) (spelling, error) {
	return sqliteSpelling, nil
}

// awaitInserts has nothing to wait for, since SQLite runs one transaction that writes at a time.
func (sqliteDialect) awaitInserts(context.Context, *sql.DB, string, string) error { return nil }

// erase rewrites the file and empties the write-ahead log. Overwriting deleted rows is not enough:
// the log has older copies of their pages, and moving a row between pages can leave a copy behind.
func (sqliteDialect) erase(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	const attempts = 5
	for range attempts {
		emptied, err := emptyLog(ctx, db)
		if err != nil || emptied {
			return err
		}
		time.Sleep(time.Second) // batches get their turn
	}
	return errors.New("another program is still reading the database")
}

// emptyLog waits only briefly for readers to finish, since every writer waits meanwhile.
func emptyLog(ctx context.Context, db *sql.DB) (emptied bool, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close() //nolint:errcheck // only returns it to the pool
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout(1000)`); err != nil {
		return false, err
	}
	var blocked, pages, copied int
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &pages, &copied)
	_, restoreErr := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA `+usualBusyTimeout)
	return blocked == 0, errors.Join(err, restoreErr)
}
