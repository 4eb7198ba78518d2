package server_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

func claimsOf(t *testing.T, signed string) jwt.MapClaims {
	claims := jwt.MapClaims{}
	_, _, err := jwt.NewParser().ParseUnverified(signed, claims)
	must(t, err)
	return claims
}

func wantLockedOut(t *testing.T, g servertest.Gateway) {
	t.Helper()
	g.Do("POST /v1/identity/refresh", "").Want(t, 401)
	g.Do("GET /v1/config", "").Want(t, 401)
	g.Do("PUT /v1/datasets/evals", `{"schema":{}}`).Want(t, 401)
	g.Send("proxy", messages("intruder")).Want(t, 401)
}

func TestBootstrapMakesAGatewayThatRefreshKeeps(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		token := s.Mint("acme")
		var first struct {
			JWT       string
			ExpiresAt float64 `json:"expires_at"`
		}
		must(t, json.Unmarshal([]byte(servertest.Gateway{URL: s.URL}.Bootstrap(token).Want(t, 200).Body), &first))
		claims := claimsOf(t, first.JWT)
		if life := time.Until(time.Unix(int64(first.ExpiresAt), 0)); claims["org"] != "acme" || claims["exp"] != first.ExpiresAt || life.Round(time.Hour) != server.DefaultJWTLife {
			t.Fatalf("claims %v, expires_at %v", claims, first.ExpiresAt)
		}
		second := claimsOf(t, servertest.Gateway{URL: s.URL}.Join(t, token).JWT)
		if second["sub"] == claims["sub"] {
			t.Fatal("two machines share a gateway")
		}
		g.JWT = first.JWT
		g.JWT = g.Do("POST /v1/identity/refresh", "").JWT(t)
		g.Send("proxy", messages("a")).Want(t, 202)
		wantRows(t, s, `SELECT gateway FROM records`, claims["sub"].(string))
	})
}

func TestBadBootstrapAdmitsNobody(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		stored := servertest.Query(t, s.Store, `SELECT sha256 FROM tokens UNION SELECT id FROM tokens`)
		for _, token := range append(stored, "", "' OR '1'='1", g.JWT) {
			if reply := g.Bootstrap(token).Want(t, 401); reply.Body != `{"error":"bad_token"}`+"\n" {
				t.Fatal(reply.Body)
			}
		}
		g.Do("POST /v1/identity/bootstrap", `{"bootstrap_token":7}`).Want(t, 400)
		g.Bootstrap(strings.Repeat("x", 1<<20)).Want(t, 413)
		wantRows(t, s, `SELECT count(*) FROM gateways`, "1")
	})
}

func TestOnlyOurUnexpiredJWTsWork(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		s.Join("other")
		key := s.Store.SigningKey()
		sign := func(method jwt.SigningMethod, key any, claim string, value any) string {
			claims := claimsOf(t, g.JWT)
			if claims[claim] = value; value == nil {
				delete(claims, claim)
			}
			signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
			must(t, err)
			return signed
		}
		with := func(signed string) servertest.Gateway { return servertest.Gateway{URL: s.URL, JWT: signed} }
		with(sign(jwt.SigningMethodHS256, key, "org", "acme")).Do("POST /v1/identity/refresh", "").Want(t, 200)
		for name, signed := range map[string]string{
			"absent":          "",
			"bootstrap token": s.Mint("acme"),
			"another key":     sign(jwt.SigningMethodHS256, []byte("guess"), "org", "acme"),
			"unsigned":        sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "org", "acme"),
			"another method":  sign(jwt.SigningMethodHS512, key, "org", "acme"),
			"expired":         sign(jwt.SigningMethodHS256, key, "exp", time.Now().Unix()-1),
			"never expires":   sign(jwt.SigningMethodHS256, key, "exp", nil),
			"another org":     sign(jwt.SigningMethodHS256, key, "org", "other"),
			"no such gateway": sign(jwt.SigningMethodHS256, key, "sub", "gw_0"),
			"another server":  servertest.Start(t, servertest.SQLite(t), server.Options{}).Join("acme").JWT,
		} {
			t.Run(name, func(t *testing.T) { wantLockedOut(t, with(signed)) })
		}
		wantRows(t, s, `SELECT part_id FROM records`)
	})
}

func TestRevocationReachesEveryServerAtOnce(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		admin, s := servertest.Start(t, location, server.Options{}), servertest.Start(t, location, server.Options{})
		token, id, err := admin.Store.Mint(t.Context(), "acme")
		must(t, err)
		first, second := servertest.Gateway{URL: admin.URL}.Join(t, token), servertest.Gateway{URL: admin.URL}.Join(t, token)
		first.URL, second.URL = s.URL, s.URL
		bystander := s.Join("acme")
		end := func(state, want store.State) {
			if got, err := admin.Store.EndToken(t.Context(), id, state); err != nil || got != want {
				t.Fatalf("the token is %s (error: %v), want %s", got, err, want)
			}
			second.Bootstrap(token).Want(t, 401)
		}

		first.Send("proxy", messages("a")).Want(t, 202)
		must(t, admin.Store.RevokeGateway(t.Context(), claimsOf(t, first.JWT)["sub"].(string)))
		wantLockedOut(t, first)
		end(store.Retired, store.Retired)
		second.Send("proxy", messages("b")).Want(t, 202)
		end(store.Revoked, store.Revoked)
		end(store.Retired, store.Revoked)
		wantLockedOut(t, second)
		bystander.Send("proxy", messages("c")).Want(t, 202)
		wantRows(t, s, `SELECT part_id FROM records`, "a", "b", "c")
	})
}

func TestConfigIsTheOrgsOwnAndHonoursETags(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		g.Do("GET /v1/config", "").Want(t, 404)
		const document = "{ \"version\": 2, \"note\": \"'\\u0000\" }\n"
		must(t, s.Store.SetConfig(t.Context(), "acme", document))
		reply := g.Do("GET /v1/config", "").Want(t, 200)
		etag := reply.Header.Get("ETag")
		if reply.Body != document || etag == "" {
			t.Fatalf("got %q with ETag %q", reply.Body, etag)
		}
		g.Do("GET /v1/config", "", "If-None-Match", etag).Want(t, 304)
		g.Do("GET /v1/config", "", "If-None-Match", `"old", W/`+etag).Want(t, 304)
		s.Join("other").Do("GET /v1/config", "", "If-None-Match", etag).Want(t, 404)
		must(t, s.Store.SetConfig(t.Context(), "acme", `{"version":2}`))
		g.Do("GET /v1/config", "", "If-None-Match", etag).Want(t, 200)
	})
}
