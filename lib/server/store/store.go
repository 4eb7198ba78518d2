// Package store keeps the server's orgs, credentials and rows in SQLite or PostgreSQL.
// Only sqlite.go and postgres.go know which; every other statement runs on both.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"hypkit/lib/base/fault"
)

// ErrNotFound means that what was asked for is absent, or has been revoked.
var ErrNotFound = errors.New("not found")

// Store is an open database. It is safe for concurrent use, also beside other processes.
type Store struct {
	dialect
	// Two pools, so that checking a credential never queues behind batches.
	read, write *sql.DB
	location    string
	signingKey  []byte
}

// dialect is what differs between the databases.
type dialect interface {
	// beginMigration keeps other processes from migrating until tx ends, and returns the
	// column types that stand for the schema's {placeholders}.
	beginMigration(ctx context.Context, tx *sql.Tx) (*strings.Replacer, error)
	// insert adds those of the batch's rows whose part id is new, in order, and counts them.
	insert(ctx context.Context, tx *sql.Tx, batch *Batch, received Time) (int64, error)
}

// Open opens a postgres:// URL or a SQLite file, and creates or upgrades the tables.
// No error repeats a URL, which may hold a password.
func Open(ctx context.Context, location string) (*Store, error) {
	open := openPostgres
	if IsFile(location) {
		open = openSQLite
	}
	s, err := open(ctx, location)
	if err != nil {
		return nil, err
	}
	if err = s.migrate(ctx); err == nil {
		err = s.loadSigningKey(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("can't open %s: %w", s, err), s.Close())
	}
	return s, nil
}

var connectionString = regexp.MustCompile(`(?i)://|^\s*postgres(ql)?:|:.*@|\b(host|dbname|password)\s*=`)

// IsFile reports whether location names a SQLite file. A mistyped URL doesn't, so that its
// password never becomes a file's name.
func IsFile(location string) bool { return !connectionString.MatchString(location) }

// String says where the data is, without any password.
func (s *Store) String() string { return s.location }

// SQL returns a pool of connections for queries of the caller's own.
func (s *Store) SQL() *sql.DB { return s.read }

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.read.Close(), s.write.Close()) }

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// ValidName reports whether name can be that of an org or a dataset.
func ValidName(name string) bool { return namePattern.MatchString(name) }

func checkOrg(org string) error {
	if !ValidName(org) {
		return fault.New(fault.Usage, "an org's name is up to 128 letters, digits, dots, _ and -, and starts with a letter or digit")
	}
	return nil
}

// transact commits what work did, unless it fails.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.write.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// found turns the absence of a row into ErrNotFound.
func found(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// affected counts the rows that a statement changed.
func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// list scans each row of a query on one org, or on all if org is empty, into the fields of a T.
func list[T any](ctx context.Context, s *Store, query, org string, fields func(*T) []any) ([]T, error) {
	if org != "" {
		if err := checkOrg(org); err != nil {
			return nil, err
		}
	}
	rows, err := s.read.QueryContext(ctx, query, org)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // Err reports it
	all := []T{}
	for rows.Next() {
		var one T
		if err := rows.Scan(fields(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
