-- What schema version 2 added, as it was released. Never change this file.
INSERT INTO schema_version VALUES (2);
CREATE TABLE machines (
	gateway      TEXT PRIMARY KEY REFERENCES gateways,
	name         TEXT,
	version      TEXT,
	last_seen_at TIMESTAMPTZ NOT NULL
);
CREATE TABLE deleted_sessions (
	org          TEXT COLLATE "C" NOT NULL,
	session_id   TEXT NOT NULL,
	gateway      TEXT NOT NULL,
	cause        TEXT NOT NULL CHECK (cause IN ('recall', 'delete')),
	dated_before TIMESTAMPTZ,
	deleted_at   TIMESTAMPTZ NOT NULL,
	PRIMARY KEY (org, session_id, gateway, cause)
);
CREATE INDEX records_by_session ON records (org, session_id text_pattern_ops) WHERE session_id IS NOT NULL;
CREATE INDEX records_by_gateway_day ON records (gateway, (CAST(coalesce(occurred_at, received_at) AT TIME ZONE 'UTC' AS DATE)));
CREATE INDEX batches_by_time ON batches (gateway, received_at);
CREATE VIEW sessions AS
SELECT r.org, r.session_id, g.id AS gateway, coalesce(m.name, g.id) AS machine,
	min(r.client_name) AS client_name, count(*) AS row_count,
	min(coalesce(occurred_at, received_at)) AS first_at, max(coalesce(occurred_at, received_at)) AS last_at
FROM gateways g LEFT JOIN machines m ON m.gateway = g.id JOIN records r ON r.gateway = g.id
WHERE r.session_id IS NOT NULL AND r.dataset = 'ai_gateway_messages'
GROUP BY r.org, r.session_id, g.id, m.name;
CREATE VIEW token_usage AS
SELECT g.org, g.id AS gateway, coalesce(m.name, g.id) AS machine, part.model AS model,
	CAST(coalesce(occurred_at, received_at) AT TIME ZONE 'UTC' AS DATE) AS day, count(*) AS responses,
	CAST(coalesce(sum(CASE WHEN ((part.attributes -> 'usage') ->> 'input_tokens') ~ '^[0-9]{1,12}$' THEN CAST(((part.attributes -> 'usage') ->> 'input_tokens') AS BIGINT) END), 0) AS BIGINT) AS input_tokens,
	CAST(coalesce(sum(CASE WHEN ((part.attributes -> 'usage') ->> 'output_tokens') ~ '^[0-9]{1,12}$' THEN CAST(((part.attributes -> 'usage') ->> 'output_tokens') AS BIGINT) END), 0) AS BIGINT) AS output_tokens,
	CAST(coalesce(sum(CASE WHEN ((part.attributes -> 'usage') ->> 'cache_read_tokens') ~ '^[0-9]{1,12}$' THEN CAST(((part.attributes -> 'usage') ->> 'cache_read_tokens') AS BIGINT) END), 0) AS BIGINT) AS cache_read_tokens,
	CAST(coalesce(sum(CASE WHEN ((part.attributes -> 'usage') ->> 'cache_write_tokens') ~ '^[0-9]{1,12}$' THEN CAST(((part.attributes -> 'usage') ->> 'cache_write_tokens') AS BIGINT) END), 0) AS BIGINT) AS cache_write_tokens,
	CAST(coalesce(sum(CASE WHEN ((part.attributes -> 'usage') ->> 'reasoning_tokens') ~ '^[0-9]{1,12}$' THEN CAST(((part.attributes -> 'usage') ->> 'reasoning_tokens') AS BIGINT) END), 0) AS BIGINT) AS reasoning_tokens
FROM gateways g LEFT JOIN machines m ON m.gateway = g.id CROSS JOIN records r CROSS JOIN LATERAL json_to_record(r.doc) AS part (model TEXT, attributes JSON)
WHERE r.gateway = g.id AND r.dataset = 'ai_gateway_messages' AND CAST((part.attributes -> 'usage') AS TEXT) LIKE '{%'
GROUP BY 1, 2, 3, 4, 5;
