package server

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"hypkit/lib/server/store"
)

const maxBootstrapBody = 16 << 10

var (
	errUnauthorized = refuse(http.StatusUnauthorized, "unauthorized")
	errRevoked      = refuse(http.StatusUnauthorized, "revoked")
)

type claims struct {
	jwt.RegisteredClaims
	Org string `json:"org"`
}

// A gatewayHandler is a handler for a request whose sender is known.
type gatewayHandler func(http.ResponseWriter, *http.Request, store.Identity) error

// authenticated admits only an active gateway, in its turn, and records that it was seen.
func (s *Server) authenticated(handle gatewayHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		gateway, err := s.bearer(r)
		if err != nil {
			return err
		}
		release, err := s.turns.take(r.Context(), gateway.ID)
		if err != nil {
			return err
		}
		defer release()
		s.markSeen(r, gateway)
		return handle(w, r, gateway.Identity)
	}
}

// bearer returns the active gateway whose unexpired JWT the request bears. It asks the database each
// time, so a revocation takes effect at once on every server.
func (s *Server) bearer(r *http.Request) (store.Gateway, error) {
	scheme, signed, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return store.Gateway{}, errUnauthorized
	}
	var claimed claims
	key := func(*jwt.Token) (any, error) { return s.store.SigningKey(), nil }
	_, err := jwt.ParseWithClaims(signed, &claimed, key,
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired())
	if err != nil {
		return store.Gateway{}, errUnauthorized
	}
	gateway, err := s.store.Gateway(r.Context(), claimed.Subject)
	if errors.Is(err, store.ErrNotFound) {
		return store.Gateway{}, errRevoked
	}
	if err != nil {
		return store.Gateway{}, err
	}
	if gateway.Org != claimed.Org || gateway.State != store.Active {
		return store.Gateway{}, errRevoked
	}
	return gateway, nil
}

// bootstrap trades a token for a JWT.
func (s *Server) bootstrap(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		Token string `json:"bootstrap_token"`
	}
	if _, err := readObject(r, maxBootstrapBody, &request, errBadRequest); err != nil {
		return err
	}
	token, err := s.store.ActiveToken(r.Context(), request.Token)
	if err != nil {
		return ifAbsent(err, http.StatusUnauthorized, "bad_token")
	}
	gateway, err := s.gatewayFor(r, token)
	if err != nil {
		return err
	}
	s.markSeen(r, gateway)
	return s.issueJWT(w, gateway.Identity)
}

// gatewayFor returns the gateway that a machine already has in the token's org, or else a new one.
func (s *Server) gatewayFor(r *http.Request, token store.Token) (store.Gateway, error) {
	gateway, err := s.bearer(r)
	if err == nil && gateway.Org == token.Org {
		return gateway, nil
	}
	if err != nil && !errors.Is(err, errUnauthorized) && !errors.Is(err, errRevoked) {
		return store.Gateway{}, err // a failing database must not split one machine in two
	}
	who, err := s.store.Enrol(r.Context(), token)
	return store.Gateway{Identity: who}, err
}

func (s *Server) refresh(w http.ResponseWriter, _ *http.Request, who store.Identity) error {
	return s.issueJWT(w, who)
}

func (s *Server) issueJWT(w http.ResponseWriter, who store.Identity) error {
	now := time.Now()
	expiry := jwt.NewNumericDate(now.Add(s.options.JWTLife))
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
