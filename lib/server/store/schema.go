package store

import "strings"

// spelling is the SQL that differs between the databases.
type spelling struct {
	key, time, json, date string // column types
	asKey, asText         string // follow a value, to give it the collation of a key or of plain text
	least, greatest       string // functions of two values
	rowID                 string // the hidden column that tells a table's rows apart

	// day is the UTC date of rowTime. Queries must spell it as the index records_by_gateway_day does.
	day string
	// sessionDigest is the SHA-256 of session_id, in hex.
	sessionDigest string
	// bytewise makes an index compare text by its bytes, as the operators atLeast and below do.
	bytewise, atLeast, below string
	// list and textList are tables with a column "value", made of the JSON array in $1: of arrays, and of strings.
	list, textList string
	// replaceView starts the statement that makes a view, which may exist.
	replaceView func(name string) string
	// dropRowCountDefault is empty for SQLite, which refuses an INSERT with too few values anyway.
	dropRowCountDefault string
}

// rowTime dates a record. One that gives no time counts from its arrival.
const rowTime = `coalesce(occurred_at, received_at)`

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

// fleetTables adds machines' names, deletions and indexes. It first bounds the fields that version 1
// copied whole, since PostgreSQL can't index a long one. The version's views are left to the next, which replaces them.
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
	UPDATE records SET session_id = 'sha256:' || ` + spell.sessionDigest + ` WHERE octet_length(session_id) > 1024;
	UPDATE records SET client_name = substr(client_name, 1, 256) WHERE octet_length(client_name) > 256;
	UPDATE datasets SET time_column = '' WHERE octet_length(time_column) > 256;
	CREATE INDEX records_by_session ON records (org, session_id ` + spell.bytewise + `) WHERE session_id IS NOT NULL;
	CREATE INDEX records_by_gateway_day ON records (gateway, (` + spell.day + `));
	CREATE INDEX batches_by_time ON batches (gateway, received_at);`)
}
