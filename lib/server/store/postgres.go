package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"hypkit/lib/base/fault"
)

const migrationLock = 0x6879706b6974 // "hypkit"

// A stray @, /, ? or # in a password would move part of it to the host or the database's name,
// which errors do show.
var unambiguousURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

var postgresSpelling = spelling{
	key:           `TEXT COLLATE "C"`,
	time:          "TIMESTAMPTZ",
	json:          "JSON", // not jsonb, which reorders keys and refuses some numbers
	day:           `CAST(` + rowTime + ` AT TIME ZONE 'UTC' AS DATE)`,
	sessionDigest: `encode(sha256(convert_to(session_id, 'UTF8')), 'hex')`,
	bytewise:      "text_pattern_ops",
	atLeast:       "~>=~",
	below:         "~<~",
	field:         func(object, name string) string { return fmt.Sprintf("(%s ->> '%s')", object, name) },
	isCount:       func(text string) string { return text + ` ~ '^[0-9]{1,12}$'` },
	// Each operator on doc would parse the whole row again. This parses it once.
	usageJoin: `CROSS JOIN LATERAL json_to_record(r.doc) AS part (model TEXT, attributes JSON)`,
	usage:     `(part.attributes -> 'usage')`,
	model:     "part.model",
}

type postgresDialect struct{}

func connectPostgres(url string, mode Mode) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !unambiguousURL.MatchString(url) {
		return nil, fault.WithHint(
			fault.New(fault.Usage, "the database is neither a file nor a usable PostgreSQL URL"),
			"Write postgres://USER:PASSWORD@HOST/NAME, percent-encode any @ / ? # %% in the password, and check the options.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	if mode == ReadOnly {
		config.RuntimeParams["default_transaction_read_only"] = "on"
	}
	return &Store{
		dialect:  postgresDialect{},
		spell:    postgresSpelling,
		read:     postgresPool(config, 4),
		write:    postgresPool(config, 8),
		location: fmt.Sprintf("PostgreSQL database %s on %s", config.Database, config.Host),
	}, nil
}

func postgresPool(config *pgx.ConnConfig, size int) *sql.DB {
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return db
}

func (postgresDialect) hasSchema(ctx context.Context, db *sql.DB) (bool, error) {
	var exists bool
	err := db.QueryRowContext(ctx, `SELECT to_regclass('schema_version') IS NOT NULL`).Scan(&exists)
	return exists, err
}

func (postgresDialect) prepareToWrite(context.Context, *sql.DB) error { return nil }

func (postgresDialect) beginMigration(ctx context.Context, tx *sql.Tx) (spelling, error) {
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
		return spelling{}, err
	}
	var isUTF8, hasLZ4 bool
	err := tx.QueryRowContext(ctx, `
		SELECT current_setting('server_encoding') = 'UTF8',
			EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals))`,
	).Scan(&isUTF8, &hasLZ4)
	if err != nil {
		return spelling{}, err
	}
	if !isUTF8 {
		return spelling{}, errors.New("its encoding is not UTF8, so it can't hold every row")
	}
	spell := postgresSpelling
	if hasLZ4 {
		spell.json += " COMPRESSION lz4" // the default method would take much of an insert's time
	}
	return spell, nil
}

// insert sends the rows as one array a column, in one round trip.
func (postgresDialect) insert(ctx context.Context, tx *sql.Tx, batch *Batch, received Time) (int64, error) {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock_shared($1), pg_advisory_xact_lock_shared($2)`,
		insertLock(batch.From.Org, ""), insertLock(batch.From.Org, batch.From.ID))
	if err != nil {
		return 0, err
	}
	var columns [6][]string
	for _, row := range batch.Rows {
		values := [...]string{row.PartID, row.Client, row.Session, string(row.OccurredAt), row.Doc, row.Original}
		for i, value := range values {
			columns[i] = append(columns[i], value)
		}
	}
	return affected(tx.ExecContext(ctx, insertRecords+`
		SELECT $1::text, $2, $3::text, $4, nullif(part_id, ''), nullif(client, ''), nullif(session, ''),
			nullif(occurred_at, '')::timestamptz, doc::json, nullif(original, '')
		FROM unnest($5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[])
			AS given (part_id, client, session, occurred_at, doc, original)
		WHERE `+notDeleted("given.session", "nullif(given.occurred_at, '')::timestamptz")+`
		ON CONFLICT DO NOTHING`,
		batch.From.Org, batch.Dataset, batch.From.ID, string(received),
		columns[0], columns[1], columns[2], columns[3], columns[4], columns[5]))
}

// awaitInserts takes, and at once releases, the lock that each insert shares until it commits.
func (postgresDialect) awaitInserts(ctx context.Context, db *sql.DB, org, gateway string) error {
	_, err := db.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, insertLock(org, gateway))
	return err
}

// insertLock returns the advisory lock of a gateway, or of the whole org if gateway is empty.
func insertLock(org, gateway string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(org + "/" + gateway)) // never fails
	return int64(hash.Sum64())
}

// erase leaves the work to PostgreSQL's own vacuum.
func (postgresDialect) erase(context.Context, *sql.DB) error { return nil }
