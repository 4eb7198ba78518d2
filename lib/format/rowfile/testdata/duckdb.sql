-- Makes the duckdb-*.parquet fixtures: duckdb < duckdb.sql
COPY (FROM (VALUES
  (true, (-8)::TINYINT, 4294967295::UINTEGER, 18446744073709551615::UBIGINT, -9007199254740993, 0.1::FLOAT, 'nan'::DOUBLE,
   -12.5::DECIMAL(4,2), 1234567890.12345::DECIMAL(18,5), -12345678901234567890123.45::DECIMAL(38,2),
   DATE '1969-12-31', TIME '09:08:07.000006', TIMESTAMP_S '2026-11-02 09:00:00', TIMESTAMP_MS '1969-12-31 23:59:59.999',
   TIMESTAMPTZ '2026-11-02 09:00:00.000001+02', TIMESTAMP_NS '2026-11-02 09:00:00.123456789',
   '00112233-4455-6677-8899-aabbccddeeff'::UUID, '{ "a" : [1, null] }'::JSON, 'b'::ENUM('a', 'b'), 'text'::BLOB, '\xFF\x00'::BLOB, 'é"' || chr(10)),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '')
) t(flag, i8, u32, u64, i64, f32, nan, d4, d18, d38, day, clock, s, ms, us, ns, id, doc, choice, blob, binary_blob, text))
TO 'duckdb-scalars.parquet';

COPY (FROM (VALUES
  ([1, NULL, 3], [['a'], [], NULL, ['b', 'c']], {'x': 1, 'y': {'z': ['deep']}}, [{'k': 'v', 'n': [1, 2]}, NULL], MAP {'a': [1], 'b': NULL}, MAP {1: 'one'}),
  ([], [], {'x': NULL, 'y': NULL}, [{'k': NULL, 'n': []}], MAP {}, MAP {}),
  (NULL, NULL, NULL, NULL, NULL, NULL)
) t(list, lists, record, records, by_name, by_number))
TO 'duckdb-nested.parquet' (PARQUET_VERSION v2, COMPRESSION zstd);

COPY (SELECT doc::JSON::VARIANT AS shredded FROM (VALUES
  ('{"a":"x","list":[{"n":true},{"n":"odd"},null]}'), ('{"a":"y","list":[]}'), ('{"a":[1.5],"other":null}'), ('"bare"'), (NULL)
) t(doc))
TO 'duckdb-variant.parquet';
