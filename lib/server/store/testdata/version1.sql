-- Schema version 1, as it was released. Never change this file.
CREATE TABLE schema_version (version INTEGER PRIMARY KEY);
INSERT INTO schema_version VALUES (1);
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
CREATE UNIQUE INDEX records_part_id ON records (org, part_id) WHERE part_id IS NOT NULL;
