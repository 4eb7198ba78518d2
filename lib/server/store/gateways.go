package store

import "context"

// GatewayPrefix starts the id of every gateway, and of no token.
const GatewayPrefix = "gw_"

// Identity is who a request comes from.
type Identity struct {
	ID  string `json:"id"`
	Org string `json:"org"`
}

// Gateway describes a machine that joined.
type Gateway struct {
	Identity
	TokenID   string `json:"token_id"`
	State     State  `json:"state"`
	Created   Time   `json:"created_at"`
	LastBatch Time   `json:"last_batch_at,omitempty"`
}

// A token's revocation is looked up, not copied to its gateways, so that one that joins at the
// same instant can't escape it.
const (
	gatewaysWithTokens = `gateways g JOIN tokens t ON t.id = g.token_id`
	gatewayState       = `CASE t.state WHEN 'revoked' THEN t.state ELSE g.state END`
)

// Enrol adds a gateway to the org of an active bootstrap token, or returns ErrNotFound.
func (s *Store) Enrol(ctx context.Context, secret string) (Identity, error) {
	who, tokenID := Identity{ID: GatewayPrefix + randomHex(8)}, ""
	err := s.read.QueryRowContext(ctx, `SELECT id, org FROM tokens WHERE sha256 = $1 AND state = 'active'`, digest(secret)).Scan(&tokenID, &who.Org)
	if err == nil {
		_, err = s.write.ExecContext(ctx, `INSERT INTO gateways VALUES ($1, $2, $3, 'active', $4)`, who.ID, who.Org, tokenID, now())
	}
	return who, found(err)
}

// CheckGateway returns ErrNotFound unless who is an active gateway of its org.
func (s *Store) CheckGateway(ctx context.Context, who Identity) error {
	return found(s.read.QueryRowContext(ctx, `
		SELECT 1 FROM `+gatewaysWithTokens+` WHERE g.id = $1 AND g.org = $2 AND `+gatewayState+` = 'active'`,
		who.ID, who.Org).Scan(new(int)))
}

// Gateways lists the gateways of org, or of every org if it is empty.
func (s *Store) Gateways(ctx context.Context, org string) ([]Gateway, error) {
	return list(ctx, s, `
		SELECT g.id, g.org, t.id, `+gatewayState+`, g.created_at, (SELECT max(received_at) FROM batches WHERE gateway = g.id)
		FROM `+gatewaysWithTokens+` WHERE $1 IN ('', g.org) ORDER BY g.org, g.created_at, g.id`,
		org, func(g *Gateway) []any { return []any{&g.ID, &g.Org, &g.TokenID, &g.State, &g.Created, &g.LastBatch} })
}

// RevokeGateway makes every JWT of the gateway useless. Its rows stay.
func (s *Store) RevokeGateway(ctx context.Context, id string) error {
	return found(s.write.QueryRowContext(ctx, `UPDATE gateways SET state = 'revoked' WHERE id = $1 RETURNING 1`, id).Scan(new(int)))
}
