package store

import (
	"context"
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
// The copy has its name only once it is whole and synced.
func (b *Backup) Run(ctx context.Context) (size int64, err error) {
	partial, err := os.CreateTemp(filepath.Dir(b.target), ".hyp-central-backup-*")
	if err != nil {
		return 0, err
	}
	defer os.Remove(partial.Name()) //nolint:errcheck // it is gone after the rename
	defer partial.Close()           //nolint:errcheck // Sync reports any failure
	if _, err := b.source.read.ExecContext(ctx, `VACUUM INTO $1`, partial.Name()); err != nil {
		return 0, fmt.Errorf("can't write %s: %w", b.target, err)
	}
	if err := partial.Sync(); err != nil {
		return 0, err
	}
	info, err := partial.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), statefile.Rename(partial.Name(), b.target)
}

// Close closes the database.
func (b *Backup) Close() error { return b.source.Close() }
