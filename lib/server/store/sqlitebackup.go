package store

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// Backup is a SQLite database that is open to be copied. Its schema is left as it is, so that a
// backup can be taken before an upgrade.
type Backup struct {
	source *Store
	target string
}

// PrepareBackup checks that the database can be copied to the new file target, and changes nothing.
func PrepareBackup(ctx context.Context, location, target string) (*Backup, error) {
	if !IsFile(location) {
		return nil, fault.WithHint(fault.New(fault.Usage, "only a SQLite database can be copied"),
			"Back up PostgreSQL with `pg_dump --format custom`.")
	}
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	if err := checkIsNew(target); err != nil {
		return nil, err
	}
	source, err := connectSQLite(location, Existing)
	if err != nil {
		return nil, err
	}
	version, err := source.schemaVersion(ctx)
	if err == nil && version == 0 {
		err = ErrNoDatabase
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("can't open %s: %w", source, err), source.Close())
	}
	return &Backup{source: source, target: target}, nil
}

// checkIsNew keeps a slip from replacing the live database or an earlier backup.
func checkIsNew(target string) error {
	_, err := os.Lstat(target)
	if err == nil {
		return fault.WithHint(fault.New(fault.BadInput, "%s already exists", target), "Give the backup a new name.")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err = os.Stat(filepath.Dir(target))
	return err
}

// Run copies the database as it is at one instant, beside any server, and returns the copy's size.
// The copy gets its name only once it is whole and synced. Until then it has none, so a kill leaves
// nothing. Where that can't be, its name ends in ".partial".
func (b *Backup) Run(ctx context.Context, progress func(bytes int64)) (size int64, err error) {
	partial := b.target + ".partial"
	if err := os.Remove(partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	defer os.Remove(partial) //nolint:errcheck // it is gone after the rename
	file, link, err := openNameless(filepath.Dir(b.target))
	if err != nil {
		file, err = os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		link = func(string) error { return nil }
	}
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // Sync reports any failure
	size, err = b.copyPages(ctx, file, progress)
	if err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = link(partial)
	}
	if err != nil {
		return 0, fmt.Errorf("can't write %s: %w", b.target, err)
	}
	return size, statefile.Rename(partial, b.target)
}

// copyPages reads in one query, and so at one instant. VACUUM INTO would too, but needs a file with a name.
func (b *Backup) copyPages(ctx context.Context, file *os.File, progress func(int64)) (size int64, err error) {
	out := bufio.NewWriterSize(file, 1<<20)
	err = eachRow(ctx, b.source.read, `SELECT data FROM sqlite_dbpage ORDER BY pgno`, nil, func(rows *sql.Rows) error {
		var page []byte
		if err := rows.Scan(&page); err != nil {
			return err
		}
		if size == 0 {
			page[18], page[19] = 1, 1 // no write-ahead log, so that the copy can be read where nothing can be written
		}
		size += int64(len(page))
		progress(size)
		_, err := out.Write(page)
		return err
	})
	return size, cmp.Or(err, out.Flush())
}

// Close closes the database.
func (b *Backup) Close() error { return b.source.Close() }
