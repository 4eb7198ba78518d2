package store

import (
	"fmt"
	"strings"
)

// migrations[n] returns the SQL that takes the schema from version n to n+1. A released one never
// changes.
var migrations = []func(spelling) string{firstTables, fleetTables}

// spelling is the SQL that differs between the databases.
type spelling struct {
	key, time, json string // column types

	// day is the UTC date of rowTime. Queries must spell it as the index records_by_gateway_day does.
	day string
	// sessionDigest is the SHA-256 of session_id, in hex.
	sessionDigest string
	// bytewise makes an index compare text by its bytes, as the operators atLeast and below do.
	bytewise, atLeast, below string
	// field returns the text of a field of a JSON object.
	field func(object, name string) string
	// isCount returns the condition that text is a whole number of up to 12 digits.
	isCount func(text string) string
	// usageJoin follows "FROM records r", and lets usage and model stand for those parts of r.doc.
	usageJoin, usage, model string
}

// rowTime dates a record. One that gives no time counts from its arrival.
const rowTime = `coalesce(occurred_at, received_at)`

// count returns a field as a number, or NULL if it is not a count, so that one odd row can't fail a query.
func (s spelling) count(object, name string) string {
	text := s.field(object, name)
	return fmt.Sprintf("CASE WHEN %s THEN CAST(%s AS BIGINT) END", s.isCount(text), text)
}

// withTypes fills in the column types.
func (s spelling) withTypes(statements string) string {
	return strings.NewReplacer("{key}", s.key, "{time}", s.time, "{json}", s.json).Replace(statements)
}

func firstTables(spell spelling) string {
	return spell.withTypes(`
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
	CREATE UNIQUE INDEX records_part_id ON records (org, part_id) WHERE part_id IS NOT NULL`)
}

// fleetTables adds machines' names, deletions, indexes and views. It first bounds the fields that
// version 1 copied whole, since PostgreSQL can't index a long one.
func fleetTables(spell spelling) string {
	return spell.withTypes(`
	CREATE TABLE machines (
		gateway      TEXT PRIMARY KEY REFERENCES gateways,
		name         TEXT,
		version      TEXT,
		last_seen_at {time} NOT NULL
	);
	CREATE TABLE deleted_sessions (
		org          {key} NOT NULL,
		session_id   TEXT NOT NULL,
		gateway      TEXT NOT NULL,
		cause        TEXT NOT NULL CHECK (cause IN ('recall', 'delete')),
		dated_before {time},
		deleted_at   {time} NOT NULL,
		PRIMARY KEY (org, session_id, gateway, cause)
	);
	UPDATE records SET session_id = 'sha256:' || `+spell.sessionDigest+` WHERE octet_length(session_id) > 1024;
	UPDATE records SET client_name = substr(client_name, 1, 256) WHERE octet_length(client_name) > 256;
	UPDATE datasets SET time_column = '' WHERE octet_length(time_column) > 256;
	CREATE INDEX records_by_session ON records (org, session_id `+spell.bytewise+`) WHERE session_id IS NOT NULL;
	CREATE INDEX records_by_gateway_day ON records (gateway, (`+spell.day+`));
	CREATE INDEX batches_by_time ON batches (gateway, received_at);`) + sessionsView + tokenUsageView(spell)
}

const sessionsView = `
	CREATE VIEW sessions AS
	SELECT r.org, r.session_id, g.id AS gateway, coalesce(m.name, g.id) AS machine,
		min(r.client_name) AS client_name, count(*) AS row_count,
		min(` + rowTime + `) AS first_at, max(` + rowTime + `) AS last_at
	FROM gateways g LEFT JOIN machines m ON m.gateway = g.id JOIN records r ON r.gateway = g.id
	WHERE r.session_id IS NOT NULL AND r.dataset = 'ai_gateway_messages'
	GROUP BY r.org, r.session_id, g.id, m.name;`

// tokenUsageView starts from the gateways, so that a condition on the day can use records_by_gateway_day.
func tokenUsageView(spell spelling) string {
	var sums strings.Builder
	for _, kind := range []string{"input", "output", "cache_read", "cache_write", "reasoning"} {
		name := kind + "_tokens"
		fmt.Fprintf(&sums, ",\n\t\tCAST(coalesce(sum(%s), 0) AS BIGINT) AS %s", spell.count(spell.usage, name), name)
	}
	return `
	CREATE VIEW token_usage AS
	SELECT g.org, g.id AS gateway, coalesce(m.name, g.id) AS machine, ` + spell.model + ` AS model,
		` + spell.day + ` AS day, count(*) AS responses` + sums.String() + `
	FROM gateways g LEFT JOIN machines m ON m.gateway = g.id CROSS JOIN records r ` + spell.usageJoin + `
	WHERE r.gateway = g.id AND r.dataset = 'ai_gateway_messages' AND CAST(` + spell.usage + ` AS TEXT) LIKE '{%'
	GROUP BY 1, 2, 3, 4, 5`
}
