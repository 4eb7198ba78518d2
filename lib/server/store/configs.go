package store

import "context"

// Config is an org's central config layer, byte for byte as it was set.
type Config string

// ETag names this content, the same on every server.
func (c Config) ETag() string { return `"` + digest(string(c))[:32] + `"` }

// SetConfig replaces the document that the org's gateways get. The caller has checked it.
func (s *Store) SetConfig(ctx context.Context, org string, config Config) error {
	_, err := s.write.ExecContext(ctx, `
		INSERT INTO configs VALUES ($1, $2) ON CONFLICT (org) DO UPDATE SET document = excluded.document`, org, config)
	return err
}

// Config returns the org's document, or ErrNotFound.
func (s *Store) Config(ctx context.Context, org string) (Config, error) {
	var config Config
	err := s.read.QueryRowContext(ctx, `SELECT document FROM configs WHERE org = $1`, org).Scan(&config)
	return config, found(err)
}
