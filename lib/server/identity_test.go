package server_test

import (
	"encoding/json"
	"net/url"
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
	g.Recall("s").Want(t, 401)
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
		life := time.Until(time.Unix(int64(first.ExpiresAt), 0)).Round(time.Hour)
		if claims["org"] != "acme" || claims["exp"] != first.ExpiresAt || life != server.DefaultJWTLife {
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
			reply := g.Bootstrap(token).Want(t, 401)
			if reply.Body != `{"error":"bad_token"}`+"\n" {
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
			claims[claim] = value
			if value == nil {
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
		admin := servertest.Start(t, location, server.Options{})
		s := servertest.Start(t, location, server.Options{})
		token, id, err := admin.Store.Mint(t.Context(), "acme")
		must(t, err)
		first := servertest.Gateway{URL: s.URL, JWT: servertest.Gateway{URL: admin.URL}.Bootstrap(token).JWT(t)}
		second := servertest.Gateway{URL: s.URL}.Join(t, token)
		bystander := s.Join("acme")
		end := func(state, want store.State) {
			got, err := admin.Store.EndToken(t.Context(), id, state)
			if err != nil || got != want {
				t.Fatalf("the token is %s (error: %v), want %s", got, err, want)
			}
			second.Bootstrap(token).Want(t, 401)
		}

		first.Send("proxy", messages("a")).Want(t, 202)
		must(t, admin.Store.RevokeGateway(t.Context(), first.ID(t)))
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

func TestARejoinKeepsOnlyAnActiveGatewayOfTheTokensOrg(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		keeps := func(g servertest.Gateway, org string) bool { return g.Join(t, s.Mint(org)).ID(t) == g.ID(t) }
		g.Name = "renamed"
		g.Bootstrap("hypt_wrong").Want(t, 401)
		wantRows(t, s, `SELECT name FROM machines WHERE name IS NOT NULL`)
		wantEqual(t, keeps(g, "acme"), true)
		wantRows(t, s, `SELECT name FROM gateways JOIN machines ON gateway = id`, "renamed")

		wantEqual(t, keeps(g, "other"), false)
		badlySigned := g
		badlySigned.JWT = g.JWT[:strings.LastIndex(g.JWT, ".")] + ".c2ln"
		wantEqual(t, keeps(badlySigned, "acme"), false)
		joined, err := s.Store.Gateway(t.Context(), g.ID(t))
		must(t, err)
		_, err = s.Store.EndToken(t.Context(), joined.TokenID, store.Revoked)
		must(t, err)
		wantEqual(t, keeps(g, "acme"), false)
		wantLockedOut(t, g)
	})
}

func TestARevokedMachineComesBackOnlyWithATokenMintedSince(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		for _, life := range []time.Duration{time.Hour, time.Nanosecond} {
			s := servertest.Start(t, location, server.Options{JWTLife: life})
			nightly := s.Mint("acme")
			g := servertest.Gateway{URL: s.URL}.Join(t, nightly)
			must(t, s.Store.RevokeGateway(t.Context(), g.ID(t)))
			wantEqual(t, g.Bootstrap(nightly).Want(t, 403).Body, `{"error":"gateway_revoked"}`+"\n")
			time.Sleep(2 * time.Millisecond)
			back := g.Join(t, s.Mint("acme"))
			wantEqual(t, back.ID(t) != g.ID(t), true)
			wantLockedOut(t, g)
			back.Bootstrap(nightly).Want(t, 200)
		}
	})
}

func TestEveryRequestSaysWhoAndWhen(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		stored := func() store.Gateway {
			gateway, err := s.Store.Gateway(t.Context(), g.ID(t))
			must(t, err)
			return gateway
		}
		joined := stored()
		time.Sleep(2 * time.Millisecond)
		g.Do("GET /v1/config", "").Want(t, 404) // all that an idle tick does
		wantEqual(t, stored().LastSeen > joined.LastSeen && stored().LastBatch == "", true)

		want := store.Machine{Name: "zoë+1@büro 100%", Version: "2.0"}
		g.Send("logs", "{}", "X-Hyp-Machine-Name", url.PathEscape(want.Name), "X-Hyp-Client-Version", "2.0").Want(t, 202)
		wantEqual(t, stored().Machine, want)
		for _, bad := range []string{"", "%zz", "a%00b", "%ff", strings.Repeat("é", 65)} {
			g.Do("GET /v1/config", "", "X-Hyp-Machine-Name", bad, "X-Hyp-Client-Version", strings.Repeat("9", 33)).Want(t, 404)
			wantEqual(t, stored().Machine, want)
		}
	})
}
