package server_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

func TestRowsAreStoredAsSentAndQueryable(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		const line = `{"z":{"part_id":"inner"}, "part_id":"p'); DROP TABLE records;--",` +
			`"client_name":"c\u00f6dex","session_id":"s",` +
			`"message_created_at":"2026-11-02T10:00:00.123+01:00","big":1e999999,"content_text":"😀\ud83d\ude00"}`
		reply := g.Send("proxy", "\n"+line+"\r\n").Want(t, 202)
		if reply.Body != "" || reply.Header.Get("Accept-Encoding") != "zstd, gzip" {
			t.Fatalf("got %q with %v", reply.Body, reply.Header)
		}
		wantRows(t, s, `SELECT doc FROM records WHERE original IS NULL AND occurred_at = '2026-11-02T09:00:00.123Z'`, line)
		wantRows(t, s, `SELECT org || ' ' || dataset || ' ' || client_name || ' ' || session_id || ' ' || part_id
			|| ' ' || (doc ->> 'content_text') FROM records`,
			"acme ai_gateway_messages cödex s p'); DROP TABLE records;-- 😀😀")
	})
}

func TestOddFieldsBecomeNullColumns(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		g.Send("proxy", `{}
			{"part_id":null,"client_name":7,"message_created_at":"yesterday"}
			{"part_id":"","message_created_at":"0000-01-01T00:00:00Z"}
			{"part_id":"","message_created_at":"9999-12-31T23:59:59-10:00"}`).Want(t, 202)
		g.Send("proxy", "").Want(t, 202)
		wantRows(t, s, `SELECT count(*) FROM records WHERE coalesce(part_id, client_name) IS NULL
			AND occurred_at IS NULL`, "4")
	})
}

func TestNULAndLoneSurrogatesStoreWithoutSpoilingQueries(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		lines := []string{
			`{"part_id":"a\u0000","client_name":"x\u0000y","text":"1\u00002"}`,
			`{"part_id":"a\ud800","client_name":"x\ud800y","text":"\udc00\ud800\u0041","\u0000":0}`,
			`{"part_id":"a\ufffd","client_name":"x","text":"\\u0000"}`,
		}
		g.Send("proxy", strings.Join(lines, "\n")).Want(t, 202)
		g.Send("proxy", strings.Join(lines, "\n")).Want(t, 202)
		wantRows(t, s, `SELECT coalesce(original, CAST(doc AS TEXT)) FROM records`, lines...)
		wantRows(t, s, `SELECT client_name || ' ' || (doc ->> 'text') FROM records`, "x�y 1�2", "x�y ��A", `x \u0000`)
	})
}

func TestBatchIDsAreRememberedPerGateway(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		id := servertest.BatchID()
		g.Send("logs", `{"n":1}`, "X-Hyp-Batch-Id", id).Want(t, 202)
		g.Send("logs", `{"n":2}`, "X-Hyp-Batch-Id", strings.ToUpper(id)).Want(t, 202)
		s.Join("acme").Send("logs", `{"n":3}`, "X-Hyp-Batch-Id", id).Want(t, 202)
		for _, bad := range []string{"", id[1:], id + "0", "g" + id[1:]} {
			g.Send("logs", `{"n":4}`, "X-Hyp-Batch-Id", bad).Want(t, 400)
		}
		wantRows(t, s, `SELECT doc ->> 'n' FROM records`, "1", "3")
	})
}

func TestPartIDsAreUniquePerOrgForMessagesOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		var long string // too long and too random for an index
		for range 200 {
			long += servertest.BatchID()
		}
		g.Send("proxy", `{"part_id":"b","n":"first"}`+"\n"+messages("a", "b", long)).Want(t, 202)
		s.Join("acme").Send("proxy", messages("b", "c", long, long+"x")+`{"part_id":"\u0061"}`).Want(t, 202)
		s.Join("other").Send("proxy", messages("a")).Want(t, 202)
		g.Send("logs", messages("a", "a")).Want(t, 202)
		wantRows(t, s, `SELECT org || ' ' || dataset || ' ' || count(*) FROM records GROUP BY org, dataset`,
			"acme ai_gateway_messages 5", "other ai_gateway_messages 1", "acme logs 2")
		wantRows(t, s, `SELECT doc ->> 'n' FROM records WHERE part_id = 'b'`, "first")
	})
}

func TestMalformedLineStoresNothingOfItsBatch(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		id := servertest.BatchID()
		nested := func(depth int) string {
			return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
		}
		for _, bad := range []string{
			`{"secret":`, `[]`, `"text"`, `{} {}`, `{"a":01}`, `{"a":NaN}`, "{\"a\":\"\xff\"}", "{\"a\":\"\x00\"}", "\ufeff{}",
			nested(1001), `{"a":` + strings.Repeat("[", 20<<20),
		} {
			reply := g.Send("proxy", messages("a")+bad+"\n"+messages("b"), "X-Hyp-Batch-Id", id).Want(t, 422)
			if reply.Body != `{"error":"malformed_row","line":2}`+"\n" {
				t.Fatalf("%.40q: %s", bad, reply.Body)
			}
		}
		wantRows(t, s, `SELECT part_id FROM records`)
		g.Send("proxy", nested(1000), "X-Hyp-Batch-Id", id).Want(t, 202)
		wantRows(t, s, `SELECT substr(doc ->> 'a', 1, 2) FROM records`, "[[")
	})
}

func TestOpenDatasetsAreRegisteredPerOrg(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		const row = `{"at":"2026-11-02T09:00:00.000Z"}`
		const definition = `{"schema":{"columns":[{"name":"at","type":"TIMESTAMP","nullable":true}]},` +
			`"sourceSignal":"evals","primaryTimestampColumn":"at"}`
		g.Send("evals", row).Want(t, 404)
		g.Do("PUT /v1/datasets/evals", `{"schema":{"columns":null},"primaryTimestampColumn":"\u0000"}`).Want(t, 200)
		g.Do("PUT /v1/datasets/evals", definition).Want(t, 200)
		g.Send("evals", row).Want(t, 202)
		s.Join("other").Send("evals", row).Want(t, 404)
		g.Send("a%00b", row).Want(t, 404)
		g.Do("PUT /v1/datasets/a%00b", definition).Want(t, 400)
		g.Do("PUT /v1/datasets/proxy", definition).Want(t, 409)
		g.Do("PUT /v1/datasets/ai_gateway_messages", definition).Want(t, 409)
		for _, bad := range []string{"", "{}", "null", `{"schema":{"columns":[1]}}`} {
			g.Do("PUT /v1/datasets/evals", bad).Want(t, 400)
		}
		wantRows(t, s, `SELECT definition FROM datasets`, definition)
		wantRows(t, s, `SELECT dataset FROM records WHERE occurred_at = '2026-11-02T09:00:00.000Z'`, "evals")
	})
}

func TestFailedWriteIsNeitherAcknowledgedNorRemembered(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		var log bytes.Buffer
		s := servertest.Start(t, location, server.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		g, id := s.Join("acme"), servertest.BatchID()
		alter := func(change string) {
			_, err := s.Store.SQL().Exec(`ALTER TABLE records ` + change)
			must(t, err)
		}
		alter(`ADD COLUMN trap TEXT CHECK (trap IS NOT NULL OR part_id <> 'private')`)
		reply := g.Send("proxy", messages("a", "private"), "X-Hyp-Batch-Id", id).Want(t, 503)
		wantRows(t, s, `SELECT part_id FROM records`)
		alter(`DROP COLUMN trap`)
		g.Send("proxy", messages("a", "private"), "X-Hyp-Batch-Id", id).Want(t, 202)
		wantRows(t, s, `SELECT part_id FROM records`, "a", "private")
		said := log.String()
		leaks := strings.Contains(said, "claude") || strings.Contains(said, g.JWT)
		if reply.Header.Get("Retry-After") == "" || !strings.Contains(said, "database failed") || leaks {
			t.Fatalf("headers %v, log %q", reply.Header, said)
		}
	})
}

func TestHealthFollowsTheDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, _ servertest.Gateway) {
		anyone := servertest.Gateway{URL: s.URL}
		anyone.Do("GET /healthz", "").Want(t, 200)
		anyone.Do("GET /", "").Want(t, 404)
		must(t, s.Store.Close())
		anyone.Do("GET /healthz", "").Want(t, 503)
	})
}

func TestConcurrentFirstOpensAgreeOnOneKey(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		keys := make(chan string)
		for range 6 {
			go func() {
				db, err := store.Open(t.Context(), location, store.Create, nil)
				if err != nil {
					keys <- err.Error()
					return
				}
				keys <- fmt.Sprintf("%s %v", db.SigningKey(), db.Close())
			}()
		}
		got := []string{<-keys, <-keys, <-keys, <-keys, <-keys, <-keys}
		want := fmt.Sprintf("%s <nil>", servertest.Open(t, location).SigningKey())
		for _, key := range got {
			if key != want {
				t.Errorf("got %s, want %s", key, want)
			}
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		_, err := servertest.Open(t, location).SQL().Exec(`INSERT INTO schema_version VALUES (99)`)
		must(t, err)
		_, err = store.Open(t.Context(), location, store.Create, nil)
		if err == nil || !strings.Contains(err.Error(), "version 99") {
			t.Fatal(err)
		}
	})
}

func TestEveryFieldThatIsCopiedIsBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		long := strings.Repeat("é", 10_000)
		row := fmt.Sprintf(`{"client_name":%[1]q,"session_id":%[1]q,"part_id":%[1]q,`+
			`"message_created_at":"2026-11-02T09:00:00.%[2]sZ"}`, long, strings.Repeat("0", 10_000))
		g.Send("proxy", row).Want(t, 202)
		wantRows(t, s, `SELECT doc FROM records`, row)
		wantRows(t, s, `SELECT length(client_name) || ' ' || length(session_id) || ' ' || length(part_id) FROM records`,
			"128 71 71")
		wantEqual(t, g.Recall(long).Want(t, 200).Body, `{"deleted":1,"remaining":0}`+"\n")

		const definition = `{"schema":{"columns":[]},"primaryTimestampColumn":%q}`
		g.Do("PUT /v1/datasets/evals", fmt.Sprintf(definition, strings.Repeat("*", 257))).Want(t, 400)
		column := strings.Repeat("*", 256)
		g.Do("PUT /v1/datasets/evals", fmt.Sprintf(definition, column)).Want(t, 200)
		g.Send("evals", fmt.Sprintf(`{"not in the schema":1,%q:"2026-11-02T09:00:00Z"}`, column)).Want(t, 202)
		wantRows(t, s, `SELECT dataset FROM records WHERE occurred_at = '2026-11-02T09:00:00.000Z'`, "evals")
	})
}
