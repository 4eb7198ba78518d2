package store

import (
	"context"
	"database/sql"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/row"
)

// tallyTables adds tallies and titles, receipts, the log of deletions, and when a gateway was revoked.
// The new column of batches has a second purpose: an older server that is left running can't fill it,
// so it stores no row that the tallies would miss.
func tallyTables(spell spelling) string {
	return spell.withTypes(`
	ALTER TABLE batches ADD COLUMN row_count INTEGER NOT NULL DEFAULT 0;
	`+spell.dropRowCountDefault+`
	CREATE INDEX batches_by_id ON batches (id);
	ALTER TABLE gateways ADD COLUMN revoked_at {time};
	CREATE TABLE receipts (
		gateway {key} NOT NULL,
		number  BIGINT NOT NULL,
		PRIMARY KEY (gateway, number)
	);
	CREATE TABLE deletions (
		id           TEXT PRIMARY KEY,
		org          TEXT NOT NULL,
		cause        TEXT NOT NULL CHECK (cause IN ('recall', 'delete')),
		gateway      TEXT NOT NULL,
		session_id   TEXT NOT NULL,
		dated_before {time},
		started_at   {time} NOT NULL,
		row_count    BIGINT NOT NULL,
		stage        TEXT NOT NULL CHECK (stage IN ('deleting', 'erasing', 'done'))
	);
	CREATE INDEX deletions_unfinished ON deletions (started_at) WHERE stage <> 'done';
	CREATE TABLE tallies (
		gateway               {key} NOT NULL,
		session_id            {key} NOT NULL,
		day                   {key} NOT NULL,
		client_name           {key} NOT NULL,
		model                 {key} NOT NULL,
		repo                  {key} NOT NULL,
		prompts_above         BIGINT NOT NULL,
		longest_prompt        BIGINT NOT NULL,
		first_at              {time} NOT NULL,
		last_at               {time} NOT NULL,
		masks                 TEXT NOT NULL,
		row_count             BIGINT NOT NULL,
		responses             BIGINT NOT NULL,
		input_tokens          BIGINT NOT NULL,
		output_tokens         BIGINT NOT NULL,
		cache_read_tokens     BIGINT NOT NULL,
		cache_write_tokens    BIGINT NOT NULL,
		cache_write_1h_tokens BIGINT NOT NULL,
		reasoning_tokens      BIGINT NOT NULL,
		PRIMARY KEY (gateway, session_id, day, client_name, model, repo, prompts_above)
	);
	CREATE TABLE titles (
		gateway    {key} NOT NULL,
		session_id {key} NOT NULL,
		day        {key} NOT NULL,
		precedence {key} NOT NULL,
		title      TEXT NOT NULL
	);
	CREATE INDEX titles_by_session ON titles (gateway, session_id, day, precedence);`) + tallyViews(spell)
}

// tallyViews keeps the columns that the views had, in their order and with their types. PostgreSQL can
// then replace them, and keep their grants and the views that were built on them.
func tallyViews(spell spelling) string {
	const from = `FROM tallies t JOIN gateways g ON g.id = t.gateway LEFT JOIN machines m ON m.gateway = g.id`
	atFirst := func(column string) string {
		return `(SELECT f.` + column + spell.asText + ` FROM tallies f
			WHERE f.gateway = t.gateway AND f.session_id = t.session_id AND f.` + column + ` <> ''
			ORDER BY f.first_at, 1 LIMIT 1)`
	}
	views := spell.replaceView("sessions") + `
	SELECT g.org{as key} AS org, t.session_id{as text} AS session_id, g.id AS gateway,
		coalesce(m.name, g.id) AS machine, ` + atFirst("client_name") + ` AS client_name,
		CAST(sum(t.row_count) AS BIGINT) AS row_count, min(t.first_at) AS first_at, max(t.last_at) AS last_at,
		` + atFirst("repo") + ` AS repo
	` + from + `
	WHERE t.session_id <> ''
	GROUP BY g.org, t.session_id, t.gateway, g.id, m.name;
	` + spell.replaceView("token_usage") + `
	SELECT g.org, g.id AS gateway, coalesce(m.name, g.id) AS machine, nullif(t.model, ''){as text} AS model,
		CAST(t.day AS {date}) AS day, CAST(sum(t.responses) AS BIGINT) AS responses,
		CAST(sum(t.input_tokens) AS BIGINT) AS input_tokens,
		CAST(sum(t.output_tokens) AS BIGINT) AS output_tokens,
		CAST(sum(t.cache_read_tokens) AS BIGINT) AS cache_read_tokens,
		CAST(sum(t.cache_write_tokens) AS BIGINT) AS cache_write_tokens,
		CAST(sum(t.reasoning_tokens) AS BIGINT) AS reasoning_tokens,
		CAST(sum(t.cache_write_1h_tokens) AS BIGINT) AS cache_write_1h_tokens,
		nullif(t.client_name, ''){as text} AS client_name, nullif(t.repo, ''){as text} AS repo
	` + from + `
	WHERE t.responses > 0
	GROUP BY g.org, g.id, m.name, t.model, t.day, t.client_name, t.repo`
	return strings.NewReplacer("{as key}", spell.asKey, "{as text}", spell.asText, "{date}", spell.date).Replace(views)
}

// fillTallies does for the rows that are already stored what Add now does for new ones.
func (s *Store) fillTallies(ctx context.Context, tx *sql.Tx, progress Progress) error {
	// When they were revoked is not known, so only a token that is minted from now on lets them back.
	if _, err := tx.ExecContext(ctx, `UPDATE gateways SET revoked_at = $1 WHERE state = 'revoked'`, now()); err != nil {
		return err
	}
	if err := s.dateOpenDatasets(ctx, tx); err != nil {
		return err
	}
	type machineDay struct {
		gateway, day string
		rows         int64
	}
	days, err := list(ctx, tx, `SELECT gateway, `+s.spell.day+`, count(*) FROM records GROUP BY 1, 2`,
		func(d *machineDay) []any { return []any{&d.gateway, &d.day, &d.rows} })
	if err != nil {
		return err
	}
	var done, total int64
	for _, d := range days {
		total += d.rows
	}
	for _, d := range days {
		progress(done, total)
		if err := s.recount(ctx, tx, d.gateway, Time(d.day).Day()); err != nil {
			return err
		}
		done += d.rows
	}
	return s.dialect.scrubAll(ctx, tx)
}

// dateOpenDatasets gives a time to the rows of datasets that were registered with no time column.
func (s *Store) dateOpenDatasets(ctx context.Context, tx *sql.Tx) error {
	type dated struct {
		id string
		at Time
	}
	var found []dated
	parsers := map[string]*row.Parser{}
	err := eachRow(ctx, tx, `
		SELECT CAST(r.`+s.spell.rowID+` AS TEXT), r.dataset, CAST(r.doc AS TEXT)
		FROM datasets d CROSS JOIN records r
		WHERE d.time_column = '' AND r.org = d.org AND r.dataset = d.name AND r.occurred_at IS NULL`, nil,
		func(rows *sql.Rows) error {
			var id, name, doc string
			if err := rows.Scan(&id, &name, &doc); err != nil {
				return err
			}
			if parsers[name] == nil {
				dataset, _ := catalog.Lookup(name)
				parsers[name] = row.NewParser(dataset)
			}
			parsed, _ := parsers[name].Parse(doc)
			if at := timeOfRow(&parsed); at != "" {
				found = append(found, dated{id, at})
			}
			return nil
		})
	if err != nil {
		return err
	}
	for _, one := range found {
		_, err := tx.ExecContext(ctx, `UPDATE records SET occurred_at = $1 WHERE `+s.spell.rowID+` = $2`, one.at, one.id)
		if err != nil {
			return err
		}
	}
	return nil
}
