package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = []string{`
	CREATE TABLE signing_key (
		id     INTEGER PRIMARY KEY,
		secret TEXT NOT NULL
	);
	CREATE TABLE tokens (
		id         TEXT PRIMARY KEY,
		org        TEXT NOT NULL,
		sha256     TEXT NOT NULL UNIQUE,
		state      TEXT NOT NULL CHECK (state IN ('active', 'retired', 'revoked')),
		created_at {time} NOT NULL
	);
	CREATE TABLE gateways (
		id         TEXT PRIMARY KEY,
		org        TEXT NOT NULL,
		token_id   TEXT NOT NULL REFERENCES tokens,
		state      TEXT NOT NULL CHECK (state IN ('active', 'revoked')),
		created_at {time} NOT NULL
	);
	CREATE TABLE configs (
		org      TEXT PRIMARY KEY,
		document TEXT NOT NULL
	);
	CREATE TABLE datasets (
		org         TEXT NOT NULL,
		name        TEXT NOT NULL,
		time_column TEXT NOT NULL,
		definition  {json} NOT NULL,
		PRIMARY KEY (org, name)
	);
	CREATE TABLE batches (
		gateway     {key} NOT NULL,
		id          {key} NOT NULL,
		received_at {time} NOT NULL,
		PRIMARY KEY (gateway, id)
	);
	CREATE TABLE records (
		org         {key} NOT NULL,
		dataset     TEXT NOT NULL,
		gateway     TEXT NOT NULL,
		received_at {time} NOT NULL,
		part_id     {key},
		client_name TEXT,
		session_id  TEXT,
		occurred_at {time},
		doc         {json} NOT NULL,
		original    TEXT
	);
	CREATE UNIQUE INDEX records_part_id ON records (org, part_id) WHERE part_id IS NOT NULL`,
}

const selectVersion = `SELECT coalesce(max(version), 0) FROM schema_version`

func (s *Store) migrate(ctx context.Context) error {
	var version int
	if s.read.QueryRowContext(ctx, selectVersion).Scan(&version) == nil && version == len(migrations) {
		return nil // the usual case needs no lock
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		types, err := s.beginMigration(ctx, tx)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY)`); err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, selectVersion).Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return fmt.Errorf("its schema is version %d, and this hyp-central knows up to %d; upgrade hyp-central", version, len(migrations))
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.ExecContext(ctx, types.Replace(migrations[version])); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO schema_version VALUES ($1)`, version+1); err != nil {
				return err
			}
		}
		return nil
	})
}
