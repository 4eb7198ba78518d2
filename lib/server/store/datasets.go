package store

import "context"

// Register lets the org's gateways send an open dataset. The latest definition wins.
func (s *Store) Register(ctx context.Context, org, name, timeColumn, definition string) error {
	_, err := s.write.ExecContext(ctx, `
		INSERT INTO datasets VALUES ($1, $2, $3, $4)
		ON CONFLICT (org, name) DO UPDATE SET time_column = excluded.time_column, definition = excluded.definition`,
		org, name, timeColumn, definition)
	return err
}

// TimeColumn returns the time column of a dataset that org has registered, or ErrNotFound.
func (s *Store) TimeColumn(ctx context.Context, org, name string) (column string, err error) {
	row := s.read.QueryRowContext(ctx, `SELECT time_column FROM datasets WHERE org = $1 AND name = $2`, org, name)
	err = row.Scan(&column)
	return column, found(err)
}
