package server

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"hypkit/lib/server/store"
)

const maxBootstrapBody = 16 << 10

type claims struct {
	jwt.RegisteredClaims
	Org string `json:"org"`
}

func (s *server) bootstrap(w http.ResponseWriter, r *http.Request) error {
	body, err := readDocument(r, maxBootstrapBody)
	if err != nil {
		return err
	}
	var request struct {
		Token string `json:"bootstrap_token"`
	}
	if json.Unmarshal(body, &request) != nil {
		return refuse(http.StatusBadRequest, "bad_request")
	}
	who, err := s.store.Enrol(r.Context(), request.Token)
	if err != nil {
		return ifAbsent(err, http.StatusUnauthorized, "bad_token")
	}
	return s.issue(w, r, who)
}

// issue answers with a fresh JWT.
func (s *server) issue(w http.ResponseWriter, _ *http.Request, who store.Identity) error {
	now := time.Now()
	expiry := jwt.NewNumericDate(now.Add(s.JWTLife))
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{Subject: who.ID, IssuedAt: jwt.NewNumericDate(now), ExpiresAt: expiry},
		Org:              who.Org,
	}).SignedString(s.store.SigningKey())
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]any{"jwt": signed, "expires_at": expiry.Unix()})
	return nil
}

// authenticated admits only the bearer of a JWT that is ours and unexpired. It asks the database
// each time, so a revocation takes effect at once on every server.
func (s *server) authenticated(handle func(http.ResponseWriter, *http.Request, store.Identity) error) handler {
	parser := jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired())
	key := func(*jwt.Token) (any, error) { return s.store.SigningKey(), nil }
	return func(w http.ResponseWriter, r *http.Request) error {
		var bearer claims
		scheme, signed, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if _, err := parser.ParseWithClaims(signed, &bearer, key); err != nil || !strings.EqualFold(scheme, "Bearer") {
			return refuse(http.StatusUnauthorized, "unauthorized")
		}
		who := store.Identity{ID: bearer.Subject, Org: bearer.Org}
		if err := s.store.CheckGateway(r.Context(), who); err != nil {
			return ifAbsent(err, http.StatusUnauthorized, "revoked")
		}
		return handle(w, r, who)
	}
}
