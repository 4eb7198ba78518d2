package store

import (
	"context"
	"regexp"
)

// Identity is who a request comes from.
type Identity struct {
	ID  string `json:"id"`
	Org string `json:"org"`
}

// Machine is what a gateway says of itself. Either field may be empty, and neither is proof of anything.
type Machine struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Gateway describes a machine that joined.
type Gateway struct {
	Identity
	Machine
	TokenID   string `json:"token_id"`
	State     State  `json:"state"`
	Created   Time   `json:"created_at"`
	LastSeen  Time   `json:"last_seen_at"`
	LastBatch Time   `json:"last_batch_at,omitempty"`
	// Revoked is when it was revoked by its own id, and not through its token.
	Revoked Time `json:"revoked_at,omitempty"`
}

// Label returns the machine's name, or the gateway's id if it has none.
func (g Gateway) Label() string {
	if g.Name == "" {
		return g.ID
	}
	return g.Name
}

// A token's revocation is looked up, not copied to its gateways, so that one that joins at the
// same instant can't escape it.
const selectGateways = `
	SELECT g.id, g.org, coalesce(m.name, ''), coalesce(m.version, ''), t.id,
		CASE t.state WHEN 'revoked' THEN t.state ELSE g.state END, g.created_at,
		coalesce(m.last_seen_at, g.created_at), (SELECT max(received_at) FROM batches WHERE gateway = g.id),
		g.revoked_at
	FROM gateways g JOIN tokens t ON t.id = g.token_id LEFT JOIN machines m ON m.gateway = g.id`

func (s *Store) gatewaysWhere(ctx context.Context, clauses, arg string) ([]Gateway, error) {
	gateways, err := list(ctx, s.read, selectGateways+" WHERE "+clauses, func(g *Gateway) []any {
		return []any{
			&g.ID, &g.Org, &g.Name, &g.Version, &g.TokenID, &g.State, &g.Created, &g.LastSeen, &g.LastBatch, &g.Revoked,
		}
	}, arg)
	for i, g := range gateways {
		gateways[i].LastSeen = max(g.LastSeen, g.LastBatch)
	}
	return gateways, err
}

// Gateways lists the gateways of org, or of every org if it is empty.
func (s *Store) Gateways(ctx context.Context, org string) ([]Gateway, error) {
	return s.gatewaysWhere(ctx, `$1 IN ('', g.org) ORDER BY g.org, g.created_at, g.id`, org)
}

// Gateway returns the gateway with this id, in whatever state, or ErrNotFound.
func (s *Store) Gateway(ctx context.Context, id string) (Gateway, error) {
	gateways, err := s.gatewaysWhere(ctx, `g.id = $1`, id)
	if err != nil {
		return Gateway{}, err
	}
	if len(gateways) == 0 {
		return Gateway{}, ErrNotFound
	}
	return gateways[0], nil
}

// NewGatewayID returns an id that no gateway has.
func NewGatewayID() string { return "gw_" + randomHex(8) }

var gatewayID = regexp.MustCompile(`^gw_[0-9a-f]{16}$`)

// IsGatewayID reports whether NewGatewayID could have returned the text.
func IsGatewayID(text string) bool { return gatewayID.MatchString(text) }

// Enrol adds a gateway to the token's org, unless it is there.
func (s *Store) Enrol(ctx context.Context, token Token, id string) (Identity, error) {
	const insert = `INSERT INTO gateways VALUES ($1, $2, $3, 'active', $4, NULL) ON CONFLICT DO NOTHING`
	_, err := s.write.ExecContext(ctx, insert, id, token.Org, token.ID, now())
	return Identity{ID: id, Org: token.Org}, err
}

// MarkSeen records that the gateway has just made a request. An empty field leaves the stored one alone.
func (s *Store) MarkSeen(ctx context.Context, gateway string, machine Machine) error {
	_, err := s.write.ExecContext(ctx, `
		INSERT INTO machines VALUES ($1, nullif($2, ''), nullif($3, ''), $4)
		ON CONFLICT (gateway) DO UPDATE SET name = coalesce(excluded.name, machines.name),
			version = coalesce(excluded.version, machines.version), last_seen_at = excluded.last_seen_at`,
		gateway, machine.Name, machine.Version, now())
	return err
}

// RevokeGateway makes every JWT of the gateway useless. Its rows stay.
func (s *Store) RevokeGateway(ctx context.Context, id string) error {
	const revoke = `UPDATE gateways SET state = 'revoked', revoked_at = $1 WHERE id = $2 RETURNING 1`
	return found(s.write.QueryRowContext(ctx, revoke, now(), id).Scan(new(int)))
}
