package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"hypkit/lib/base/fault"
)

const migrationLock lockID = 0x6879706b6974 // "hypkit"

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
	date:          "DATE",
	asKey:         ` COLLATE "C"`,
	asText:        ` COLLATE "default"`,
	least:         "least",
	greatest:      "greatest",
	rowID:         "ctid",
	list:          "jsonb_array_elements(CAST($1 AS JSONB))",
	textList:      "jsonb_array_elements_text(CAST($1 AS JSONB))",
	replaceView:   func(name string) string { return "CREATE OR REPLACE VIEW " + name + " AS" },

	dropRowCountDefault: "ALTER TABLE batches ALTER COLUMN row_count DROP DEFAULT;",
}

type postgresDialect struct{}

func connectPostgres(url string, _ Mode) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !unambiguousURL.MatchString(url) {
		return nil, fault.WithHint(
			fault.New(fault.Usage, "the database is neither a file nor a usable PostgreSQL URL"),
			"Write postgres://USER:PASSWORD@HOST/NAME, percent-encode any @ / ? # %% in the password, and check the options.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	// Nothing may outlast a transaction on the server's side, a prepared statement included: a pooler such as
	// PgBouncer gives the next transaction another connection.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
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

func (d postgresDialect) beginMigration(ctx context.Context, tx *sql.Tx) (spelling, error) {
	if err := d.lock(ctx, tx, migrationLock); err != nil {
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

// insert sends the rows as one array a column, in one round trip. With unnest in FROM, PostgreSQL
// would first copy them all, to disk if need be.
func (postgresDialect) insert(
	ctx context.Context, tx *sql.Tx, batch *Batch, records []record, received Time,
) ([]record, error) {
	var columns [6][]string
	for _, r := range records {
		for i, value := range [...]string{r.PartID, r.Client, r.Session, string(r.occurredAt), r.Doc, r.Original} {
			columns[i] = append(columns[i], value)
		}
	}
	stored := map[string]bool{}
	err := eachRow(ctx, tx, insertRecords+`
		SELECT $1::text, $2, $3::text, $4, nullif(part_id, ''), nullif(client, ''), nullif(session, ''),
			nullif(occurred_at, '')::timestamptz, doc::json, nullif(original, '')
		FROM (
			SELECT unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[]),
				unnest($10::text[])
		) AS given (part_id, client, session, occurred_at, doc, original)
		ON CONFLICT DO NOTHING RETURNING coalesce(part_id, '')`,
		[]any{
			batch.From.Org, batch.Dataset, batch.From.ID, string(received),
			columns[0], columns[1], columns[2], columns[3], columns[4], columns[5],
		},
		func(rows *sql.Rows) error {
			var partID string
			err := rows.Scan(&partID)
			stored[partID] = true
			return err
		})
	return slices.DeleteFunc(records, func(r record) bool { return !stored[r.PartID] }), err
}

func (postgresDialect) lock(ctx context.Context, tx *sql.Tx, id lockID) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, id)
	return err
}

func (postgresDialect) shareLocks(ctx context.Context, tx *sql.Tx, first, second lockID) error {
	const share = `SELECT pg_advisory_xact_lock_shared($1), pg_advisory_xact_lock_shared($2)`
	_, err := tx.ExecContext(ctx, share, first, second)
	return err
}

// Erasing is left to PostgreSQL's own vacuum.

func (postgresDialect) scrubbing(_ context.Context, transaction func() error) error {
	return transaction()
}
func (postgresDialect) scrubAfterInterruption(context.Context) error { return nil }
func (postgresDialect) scrubAll(context.Context, *sql.Tx) error      { return nil }
func (postgresDialect) emptyLog(context.Context) error               { return nil }
