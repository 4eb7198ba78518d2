package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"hypkit/lib/base/statefile"
)

// A commit is synced before it returns. A transaction takes the write lock at its start, where
// it can wait for another process. Pages are large since rows are, and a checkpoint waits for
// 64 MiB of them, so that an index page is copied once for many batches.
const sqliteOptions = "_pragma=busy_timeout(30000)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_txlock=immediate" +
	"&_pragma=page_size(16384)&_pragma=wal_autocheckpoint(4096)&_pragma=cache_size(-16384)"

type sqliteDialect struct{}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return nil, err
	}
	name := (&url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}).String()
	s := &Store{dialect: sqliteDialect{}, location: path}
	if s.read, err = sql.Open("sqlite", name); err != nil {
		return nil, err
	}
	if s.write, err = sql.Open("sqlite", name); err != nil {
		return nil, errors.Join(err, s.read.Close())
	}
	s.read.SetMaxOpenConns(4)
	s.read.SetMaxIdleConns(4)
	s.write.SetMaxOpenConns(1) // writers queue here rather than poll for the lock
	if err := useWAL(ctx, s.write); err != nil {
		return nil, errors.Join(fmt.Errorf("can't open %s: %w", s, err), s.Close())
	}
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
	} else if err != nil {
		return err
	}
	return file.Close()
}

// useWAL lets readers run beside the writer. Two processes that switch a new file at once can
// fail without regard to the busy timeout, so it retries.
func useWAL(ctx context.Context, db *sql.DB) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlitecode.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

func (sqliteDialect) beginMigration(context.Context, *sql.Tx) (*strings.Replacer, error) {
	return strings.NewReplacer("{key}", "TEXT", "{time}", "TEXT", "{json}", "TEXT"), nil
}

func (sqliteDialect) insert(ctx context.Context, tx *sql.Tx, batch *Batch, received Time) (stored int64, err error) {
	statement, err := tx.PrepareContext(ctx, insertRecords+`
		VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, nullif(?, ''))
		ON CONFLICT DO NOTHING`)
	if err != nil {
		return 0, err
	}
	defer statement.Close() //nolint:errcheck // the commit reports any failure
	for _, row := range batch.Rows {
		n, err := affected(statement.ExecContext(ctx, batch.From.Org, batch.Dataset, batch.From.ID, string(received),
			row.PartID, row.Client, row.Session, string(row.OccurredAt), row.Doc, row.Original))
		if err != nil {
			return 0, err
		}
		stored += n
	}
	return stored, nil
}
