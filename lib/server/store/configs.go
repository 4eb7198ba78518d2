package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// MaxConfig is the size of the largest document that HypAware's client reads.
const MaxConfig = 1 << 20

// Config is an org's central config layer, byte for byte as it was set.
type Config string

// ETag names this content, the same on every server.
func (c Config) ETag() string { return `"` + digest(string(c))[:32] + `"` }

// check refuses what would stop every machine of the org, since a client takes it for damage.
func (c Config) check() error {
	if len(c) > MaxConfig {
		return errors.New("it is over 1 MiB")
	}
	type plugin struct{ Name string }
	var layer struct {
		Version   int
		Plugins   []plugin
		Sinks     map[string]struct{ Plugin string }
		Hold      bool     `json:"first_sync_hold"`
		Repos     []string `json:"sync_repos"`
		Redaction struct {
			Patterns []struct{ Pattern, Flags string } `json:"custom_patterns"`
		}
	}
	// The decoder's own messages may quote the document, which may hold a token.
	err := json.Unmarshal([]byte(c), &layer)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON at byte %d", syntax.Offset)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("the value that ends near byte %d, under %s, has the wrong type", wrong.Offset, wrong.Field)
	}
	switch {
	case !utf8.ValidString(string(c)):
		return errors.New("it is not UTF-8")
	case err != nil || layer.Version != 2:
		return errors.New(`it must be a JSON object with "version": 2`)
	case slices.Contains(layer.Plugins, plugin{}):
		return errors.New(`each of its plugins needs a "name"`)
	}
	return nil
}

// SetConfig replaces the document that the org's gateways get.
func (s *Store) SetConfig(ctx context.Context, org string, config Config) error {
	if err := checkOrg(org); err != nil {
		return err
	}
	if err := config.check(); err != nil {
		return fmt.Errorf("the config was not set: %w", err)
	}
	_, err := s.write.ExecContext(ctx, `
		INSERT INTO configs VALUES ($1, $2) ON CONFLICT (org) DO UPDATE SET document = excluded.document`, org, config)
	return err
}

// Config returns the org's document, or ErrNotFound.
func (s *Store) Config(ctx context.Context, org string) (config Config, err error) {
	if err := checkOrg(org); err != nil {
		return "", err
	}
	err = s.read.QueryRowContext(ctx, `SELECT document FROM configs WHERE org = $1`, org).Scan(&config)
	return config, found(err)
}
