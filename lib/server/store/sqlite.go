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

var sqliteSpelling = spelling{
	key:           "TEXT",
	time:          "TEXT",
	json:          "TEXT",
	day:           `substr(` + rowTime + `, 1, 10)`,
	sessionDigest: `hypkit_sha256(session_id)`,
	atLeast:       ">=",
	below:         "<",
	date:          "TEXT",
	least:         "min",
	greatest:      "max",
	rowID:         "rowid",
	list:          "json_each($1)",
	textList:      "json_each($1)",
	replaceView:   func(name string) string { return "DROP VIEW IF EXISTS " + name + "; CREATE VIEW " + name + " AS" },
}

// registerSHA256 gives SQLite the function that a migration needs. Nothing in the schema refers to it.
var registerSHA256 = sync.OnceValue(func() error {
	return sqlite.RegisterDeterministicScalarFunction("hypkit_sha256", 1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			return digest(fmt.Sprint(args[0])), nil
		})
})

type sqliteDialect struct {
	read, write *sql.DB
	deleting    sync.Mutex // so that deletions don't take every connection, nor keep each other's log long
}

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
	s := &Store{spell: sqliteSpelling, location: path}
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
	s.dialect = &sqliteDialect{read: s.read, write: s.write}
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

func (*sqliteDialect) hasSchema(ctx context.Context, db *sql.DB) (bool, error) {
	var exists bool
	err := db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM sqlite_master WHERE name = 'schema_version'`).Scan(&exists)
	return exists, err
}

// prepareToWrite turns on the write-ahead log, which lets readers run beside the writer. Two
// processes that do so at once can fail without regard to the busy timeout, so it retries.
func (*sqliteDialect) prepareToWrite(ctx context.Context, db *sql.DB) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (*sqliteDialect) beginMigration(context.Context, *sql.Tx) (spelling, error) {
	return sqliteSpelling, nil
}

func (*sqliteDialect) lock(context.Context, *sql.Tx, lockID) error { return nil }

func (*sqliteDialect) shareLocks(context.Context, *sql.Tx, lockID, lockID) error { return nil }

func (*sqliteDialect) insert(
	ctx context.Context, tx *sql.Tx, batch *Batch, records []record, received Time,
) (added []record, err error) {
	statement, err := tx.PrepareContext(ctx, insertRecords+`
		VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, nullif(?, ''))
		ON CONFLICT DO NOTHING`)
	if err != nil {
		return nil, err
	}
	defer statement.Close() //nolint:errcheck // the commit reports any failure
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still can be.
	ctx = context.WithoutCancel(ctx)
	for _, r := range records {
		n, err := affected(statement.ExecContext(ctx, batch.From.Org, batch.Dataset, batch.From.ID, string(received),
			r.PartID, r.Client, r.Session, string(r.occurredAt), r.Doc, r.Original))
		if err != nil {
			return nil, err
		}
		if n > 0 {
			added = append(added, r)
		}
	}
	return added, nil
}
