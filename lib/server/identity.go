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
	// The gateway joined after the backup that was restored.
	errUnknownGateway = refuse(http.StatusUnauthorized, "unknown_gateway")
	// Not 401, after which a machine asks again without its JWT.
	errStillRevoked = refuse(http.StatusForbidden, "gateway_revoked")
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
		if err := s.checkReceipt(w, r); err != nil {
			return err
		}
		return handle(w, r, gateway.Identity)
	}
}

// signedClaims returns what the request's JWT says, if this server signed it. It may have expired.
func (s *Server) signedClaims(r *http.Request) (claimed claims, isSigned bool) {
	scheme, signed, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	key := func(*jwt.Token) (any, error) { return s.store.SigningKey(), nil }
	_, err := jwt.ParseWithClaims(signed, &claimed, key,
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithoutClaimsValidation())
	return claimed, err == nil && strings.EqualFold(scheme, "Bearer")
}

func (c *claims) hasExpired() bool { return c.ExpiresAt == nil || !time.Now().Before(c.ExpiresAt.Time) }

// bearer returns the active gateway whose unexpired JWT the request bears. It asks the database each
// time, so a revocation takes effect at once on every server.
func (s *Server) bearer(r *http.Request) (store.Gateway, error) {
	claimed, isSigned := s.signedClaims(r)
	if !isSigned || claimed.hasExpired() {
		return store.Gateway{}, errUnauthorized
	}
	gateway, err := s.store.Gateway(r.Context(), claimed.Subject)
	if errors.Is(err, store.ErrNotFound) {
		return store.Gateway{}, errUnknownGateway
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
	enrol := func(id string) (store.Gateway, error) {
		who, err := s.store.Enrol(r.Context(), token, id)
		return store.Gateway{Identity: who}, err
	}
	claimed, isSigned := s.signedClaims(r)
	if !isSigned || claimed.Org != token.Org {
		return enrol(store.NewGatewayID())
	}
	gateway, err := s.store.Gateway(r.Context(), claimed.Subject)
	isLost := errors.Is(err, store.ErrNotFound) // it joined after the backup that was restored
	switch {
	case err != nil && !isLost:
		return store.Gateway{}, err // a failing database must not split one machine in two
	case gateway.Revoked != "" && token.Created <= gateway.Revoked:
		return store.Gateway{}, errStillRevoked
	case claimed.hasExpired(), gateway.State == store.Revoked:
		return enrol(store.NewGatewayID()) // so that no copy of the old JWT works again
	case isLost:
		return enrol(claimed.Subject)
	}
	return gateway, nil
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
