package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// State says what a token or a gateway may still do.
type State string

// The states. Only a token can be retired.
const (
	Active  State = "active"
	Retired State = "retired" // admits no more gateways
	Revoked State = "revoked" // nor do those it admitted work
)

// TokenPrefix starts the id of every token.
const TokenPrefix = "tok_"

// Token describes a bootstrap token. The token itself is not kept.
type Token struct {
	ID      string `json:"id"`
	Org     string `json:"org"`
	State   State  `json:"state"`
	Created Time   `json:"created_at"`
}

const selectTokens = `SELECT id, org, state, created_at FROM tokens`

func (t *Token) fields() []any { return []any{&t.ID, &t.Org, &t.State, &t.Created} }

// Mint makes a bootstrap token, with which any number of machines can join org.
func (s *Store) Mint(ctx context.Context, org string) (secret, id string, err error) {
	secret = "hypt_" + randomHex(32)
	id = TokenPrefix + randomHex(6)
	_, err = s.write.ExecContext(ctx, `INSERT INTO tokens VALUES ($1, $2, $3, 'active', $4)`,
		id, org, digest(secret), now())
	if err != nil {
		return "", "", err
	}
	return secret, id, nil
}

// Tokens lists the tokens of org, or of every org if it is empty.
func (s *Store) Tokens(ctx context.Context, org string) ([]Token, error) {
	return list(ctx, s.read, selectTokens+` WHERE $1 IN ('', org) ORDER BY org, created_at, id`, (*Token).fields, org)
}

// Token returns the token with this id, in whatever state, or ErrNotFound.
func (s *Store) Token(ctx context.Context, id string) (Token, error) {
	return s.tokenWhere(ctx, `id = $1`, id)
}

// ActiveToken returns the token that a machine offers, or ErrNotFound if it admits nobody.
func (s *Store) ActiveToken(ctx context.Context, secret string) (Token, error) {
	return s.tokenWhere(ctx, `sha256 = $1 AND state = 'active'`, digest(secret))
}

func (s *Store) tokenWhere(ctx context.Context, condition, arg string) (Token, error) {
	var token Token
	err := s.read.QueryRowContext(ctx, selectTokens+" WHERE "+condition, arg).Scan(token.fields()...)
	return token, found(err)
}

// EndToken makes a token Retired or Revoked, and returns its state. A revoked one stays so.
func (s *Store) EndToken(ctx context.Context, id string, state State) (State, error) {
	err := s.write.QueryRowContext(ctx, `
		UPDATE tokens SET state = CASE state WHEN 'revoked' THEN state ELSE $1 END WHERE id = $2 RETURNING state`,
		state, id).Scan(&state)
	return state, found(err)
}

// SigningKey returns the key of the JWTs, which every server on this database shares.
func (s *Store) SigningKey() []byte { return s.signingKey }

func (s *Store) loadSigningKey(ctx context.Context) error {
	load := func() error {
		return found(s.read.QueryRowContext(ctx, `SELECT secret FROM signing_key WHERE id = 1`).Scan(&s.signingKey))
	}
	if err := load(); !errors.Is(err, ErrNotFound) {
		return err
	}
	_, err := s.write.ExecContext(ctx, `INSERT INTO signing_key VALUES (1, $1) ON CONFLICT DO NOTHING`, randomHex(32))
	if err != nil {
		return err
	}
	return load()
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // never fails
	return hex.EncodeToString(random)
}

// digest needs no salt or stretching for tokens, which are 256 random bits.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
