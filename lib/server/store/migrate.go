package store

import (
	"context"
	"database/sql"
	"fmt"

	"hypkit/lib/base/fault"
)

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = []struct {
	statements func(spelling) string
	fill       func(*Store, context.Context, *sql.Tx, Progress) error // what SQL alone can't do, if anything
}{
	{firstTables, nil},
	{fleetTables, nil},
	{tallyTables, (*Store).fillTallies},
}

const selectVersion = `SELECT coalesce(max(version), 0) FROM schema_version`

// schemaVersion returns 0 for a database that hyp-central has not used.
func (s *Store) schemaVersion(ctx context.Context) (int, error) {
	hasSchema, err := s.dialect.hasSchema(ctx, s.read)
	if err != nil || !hasSchema {
		return 0, err
	}
	var version int
	if err := s.read.QueryRowContext(ctx, selectVersion).Scan(&version); err != nil {
		return 0, err
	}
	return version, checkVersion(version)
}

func checkVersion(version int) error {
	if version <= len(migrations) {
		return nil
	}
	err := fmt.Errorf("its schema is version %d, and this hyp-central knows up to %d", version, len(migrations))
	return fault.WithHint(err, "Upgrade hyp-central.")
}

// migrate brings the schema up to date in one transaction, so a kill leaves it as it was. If another
// process is doing the same, it waits for as long as that takes, and then finds nothing left to do.
func (s *Store) migrate(ctx context.Context, progress Progress) error {
	progress(0, 0)
	for {
		err := s.transact(ctx, func(tx *sql.Tx) error { return s.applyMigrations(ctx, tx, progress) })
		if !isBusy(err) {
			return err
		}
	}
}

func (s *Store) applyMigrations(ctx context.Context, tx *sql.Tx, progress Progress) error {
	spell, err := s.dialect.beginMigration(ctx, tx)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY)`)
	if err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, selectVersion).Scan(&version); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		step := migrations[version]
		if _, err := tx.ExecContext(ctx, step.statements(spell)); err != nil {
			return err
		}
		if step.fill != nil {
			if err := step.fill(s, ctx, tx, progress); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO schema_version VALUES ($1)`, version+1); err != nil {
			return err
		}
	}
	return checkVersion(version)
}
