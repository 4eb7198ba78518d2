package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"hypkit/lib/base/fault"
)

const migrationLock = 0x6879706b6974 // "hypkit"

// A stray @, /, ? or # in a password would move part of it to the host or the database's name,
// which errors do show.
var unambiguousURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

type postgresDialect struct{}

func openPostgres(_ context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !unambiguousURL.MatchString(url) {
		return nil, fault.New(fault.Usage, "the database is neither a file nor a usable PostgreSQL URL\n"+
			"Write postgres://USER:PASSWORD@HOST/NAME, percent-encode any @ / ? # %% in the password, and check the options.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		db.SetConnMaxIdleTime(5 * time.Minute)
		return db
	}
	location := fmt.Sprintf("PostgreSQL database %s on %s", config.Database, config.Host)
	return &Store{dialect: postgresDialect{}, read: pool(4), write: pool(8), location: location}, nil
}

func (postgresDialect) beginMigration(ctx context.Context, tx *sql.Tx) (*strings.Replacer, error) {
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
		return nil, err
	}
	var isUTF8, hasLZ4 bool
	err := tx.QueryRowContext(ctx, `
		SELECT current_setting('server_encoding') = 'UTF8',
			EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals))`).Scan(&isUTF8, &hasLZ4)
	if err != nil {
		return nil, err
	}
	if !isUTF8 {
		return nil, errors.New("its encoding is not UTF8, so it can't hold every row")
	}
	json := "JSON" // not jsonb, which reorders keys and refuses some numbers
	if hasLZ4 {
		json += " COMPRESSION lz4" // the default method would take much of an insert's time
	}
	return strings.NewReplacer("{key}", `TEXT COLLATE "C"`, "{time}", "TIMESTAMPTZ", "{json}", json), nil
}

// insert sends the rows as one array a column, in one round trip.
func (postgresDialect) insert(ctx context.Context, tx *sql.Tx, batch *Batch, received Time) (int64, error) {
	var columns [6][]string
	for _, row := range batch.Rows {
		for i, value := range [...]string{row.PartID, row.Client, row.Session, string(row.OccurredAt), row.Doc, row.Original} {
			columns[i] = append(columns[i], value)
		}
	}
	return affected(tx.ExecContext(ctx, insertRecords+`
		SELECT $1, $2, $3, $4, nullif(part_id, ''), nullif(client, ''), nullif(session, ''),
			nullif(occurred_at, '')::timestamptz, doc::json, nullif(original, '')
		FROM unnest($5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[])
			AS given (part_id, client, session, occurred_at, doc, original)
		ON CONFLICT DO NOTHING`,
		batch.From.Org, batch.Dataset, batch.From.ID, string(received),
		columns[0], columns[1], columns[2], columns[3], columns[4], columns[5]))
}
