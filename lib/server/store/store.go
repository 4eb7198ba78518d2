// Package store keeps the server's orgs, credentials and rows in SQLite or PostgreSQL.
// Only the sqlite and postgres files know which; every other statement runs on both.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"hypkit/lib/base/fault"
)

var (
	// ErrNotFound means that what was asked for is absent, or has been revoked.
	ErrNotFound = errors.New("not found")
	// ErrNoDatabase means that there is no such file, or that hyp-central has never used the database.
	ErrNoDatabase = fault.New(fault.NotFound, "there is no database of hyp-central's there")
	// ErrOldSchema means that the database can't be read until it is upgraded, which ReadOnly forbids.
	ErrOldSchema = errors.New("its schema must first be upgraded")
)

// Store is an open database. It is safe for concurrent use, also beside other processes.
type Store struct {
	dialect dialect
	spell   spelling
	// Two pools, so that checking a credential never queues behind batches.
	read, write *sql.DB
	location    string
	created     bool
	signingKey  []byte
}

// dialect is the behaviour that differs between the databases.
type dialect interface {
	// hasSchema reports whether the table schema_version exists.
	hasSchema(ctx context.Context, db *sql.DB) (bool, error)
	// prepareToWrite sets what the database itself must remember before its first write.
	prepareToWrite(ctx context.Context, db *sql.DB) error
	// beginMigration keeps other processes from migrating until tx ends, and returns how this
	// database spells the schema.
	beginMigration(ctx context.Context, tx *sql.Tx) (spelling, error)
	// insert adds the records in order, and returns those whose part id was not known.
	insert(ctx context.Context, tx *sql.Tx, batch *Batch, records []record, received Time) ([]record, error)
	lock(ctx context.Context, tx *sql.Tx, id lockID) error
	shareLocks(ctx context.Context, tx *sql.Tx, first, second lockID) error
	eraser
}

// eraser removes what is left of deleted rows from the database's files. See sqliteerase.go.
type eraser interface {
	scrubbing(ctx context.Context, transaction func() error) error
	scrubAfterInterruption(ctx context.Context) error
	scrubAll(ctx context.Context, tx *sql.Tx) error
	emptyLog(ctx context.Context) error
}

// Mode says what Open may change.
type Mode int

// The modes.
const (
	Create   Mode = iota // make the database if there is none, and upgrade its schema
	Existing             // upgrade its schema, but fail with ErrNoDatabase if there is none
	ReadOnly             // change nothing, now or later; fail with ErrNoDatabase or ErrOldSchema
)

// Progress hears how many of the stored rows an upgrade has read. It is first called with 0 and 0.
type Progress func(done, of int64)

// Open opens a postgres:// URL or a SQLite file. No error repeats a URL, which may hold a password.
func Open(ctx context.Context, location string, mode Mode, progress Progress) (*Store, error) {
	connect := connectPostgres
	if IsFile(location) {
		connect = connectSQLite
	}
	s, err := connect(location, mode)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, mode, progress); err != nil {
		return nil, errors.Join(fmt.Errorf("can't open %s: %w", s, err), s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, mode Mode, progress Progress) error {
	version, err := s.schemaVersion(ctx)
	switch {
	case err != nil:
		return err
	case version == 0 && mode != Create:
		return ErrNoDatabase
	case version < len(migrations) && mode == ReadOnly:
		return ErrOldSchema
	case mode == ReadOnly:
		return s.write.Close() // through which every change goes
	}
	s.created = version == 0
	if s.created || progress == nil {
		progress = func(_, _ int64) {}
	}
	if err := s.dialect.prepareToWrite(ctx, s.write); err != nil {
		return err
	}
	if version < len(migrations) {
		if err := s.migrate(ctx, progress); err != nil {
			return err
		}
	}
	return s.loadSigningKey(ctx)
}

var connectionString = regexp.MustCompile(`(?i)://|^\s*postgres(ql)?:|:.*@|\b(host|dbname|password)\s*=`)

// IsFile reports whether location names a SQLite file. A mistyped URL doesn't, so that its
// password never becomes a file's name.
func IsFile(location string) bool { return !connectionString.MatchString(location) }

// String says where the data is, without any password.
func (s *Store) String() string { return s.location }

// Created reports whether Open found no database, and so made one.
func (s *Store) Created() bool { return s.created }

// SQL returns a pool of connections for queries of the caller's own.
func (s *Store) SQL() *sql.DB { return s.read }

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.read.Close(), s.write.Close()) }

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// ValidName reports whether name can be that of an org or a dataset.
func ValidName(name string) bool { return namePattern.MatchString(name) }

// ValidText reports whether both databases can hold text: it is UTF-8 without NUL.
func ValidText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

// CheckOrg returns a usage error unless org can be an org's name.
func CheckOrg(org string) error {
	if !ValidName(org) {
		return fault.New(fault.Usage,
			"an org's name is up to 128 letters, digits, dots, _ and -, and starts with a letter or digit")
	}
	return nil
}
