package server_test

import (
	"fmt"
	"testing"

	"hypkit/lib/server/servertest"
)

func TestViewsSumSessionsAndTokensWhateverARowHolds(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, nameless servertest.Gateway) {
		response := func(at, model, attributes string) string {
			return fmt.Sprintf(`{"session_id":"s","client_name":"claude","message_created_at":%q,"model":%s,`+
				`"attributes":%s}`+"\n", at, model, attributes)
		}
		const monday, tuesday = "2026-11-02T23:59:59Z", "2026-11-02T23:00:00-02:00"
		s.JoinAs("acme", "laptop").Send("proxy", ""+
			response(monday, `"big"`, `{"usage":{"input_tokens":10,"output_tokens":1,"cache_read_tokens":5}}`)+
			response(monday, `"big"`, `{"usage":{"input_tokens":"20","output_tokens":2}}`)+
			response(monday, `"big"`, `{"usage":{"input_tokens":"many","output_tokens":1e99,"cache_read_tokens":-1}}`)+
			response(monday, `"big"`, `{"usage":{"input_tokens":99999999999999999999,"output_tokens":[1]}}`)+
			response(monday, `"big"`, `{"usage":"{"}`)+
			response(monday, `{"odd":1}`, `{"usage":null}`)+
			response(monday, `[]`, `"text"`)+
			response(monday, `7`, `null`)+
			response(tuesday, `"small"`, `{"usage":{"input_tokens":7}}`),
		).Want(t, 202)
		nameless.Send("proxy", response(monday, `"big"`, `{"usage":{"output_tokens":4}}`)).Want(t, 202)

		const usage = `SELECT machine || ' ' || model || ' ' || day || ' ' || input_tokens || ' ' || output_tokens
			|| ' ' || cache_read_tokens FROM token_usage WHERE org = 'acme'`
		wantRows(t, s, usage,
			"laptop big 2026-11-02 30 3 5", "laptop small 2026-11-03 7 0 0", nameless.ID(t)+" big 2026-11-02 0 4 0")
		wantRows(t, s, usage+` AND day >= '2026-11-03'`, "laptop small 2026-11-03 7 0 0")
		wantRows(t, s, `SELECT machine || ' ' || session_id || ' ' || client_name || ' ' || row_count FROM sessions
			WHERE first_at = '2026-11-02T23:59:59.000Z' AND last_at = '2026-11-03T01:00:00.000Z'`, "laptop s claude 9")
	})
}
