package store

import (
	"context"
	"unicode/utf8"

	"hypkit/lib/server/row"
)

// Filter chooses among one org's rows. An empty field chooses all.
type Filter struct {
	Org      string
	Dataset  string
	Session  string // as row.SessionKey gives it
	Gateways []string
	// A row is chosen if it is dated at or after Since, and before Before. One that gives no time
	// counts from its arrival.
	Since, Before Time
}

// where returns the filter as conditions on the table records.
func (s *Store) where(f Filter) *conditions {
	c := &conditions{}
	org := c.bind(f.Org)
	c.add("org = " + org)
	if f.Dataset != "" {
		c.add("dataset = " + c.bind(f.Dataset))
	}
	if f.Session != "" {
		c.add("session_id = " + c.bind(f.Session))
	}
	if len(f.Gateways) > 0 {
		c.add("gateway IN " + c.bindAll(f.Gateways))
	}
	// The conditions on the day and on the org's gateways choose nothing more. They let the
	// database use records_by_gateway_day.
	if f.Since != "" {
		c.add(rowTime + " >= " + c.bind(f.Since))
		c.add(s.spell.day + " >= " + c.bind(f.Since.Day()))
	}
	if f.Before != "" {
		c.add(rowTime + " < " + c.bind(f.Before))
		c.add(s.spell.day + " <= " + c.bind(f.Before.Day()))
	}
	isDated := f.Since != "" || f.Before != ""
	if isDated && len(f.Gateways) == 0 && f.Session == "" {
		c.add("gateway IN (SELECT id FROM gateways WHERE gateways.org = " + c.bind(f.Org) + ")")
	}
	return c
}

// Extent is how much a filter chooses.
type Extent struct {
	Rows     int64 `json:"rows"`
	Sessions int64 `json:"sessions"`
	Machines int64 `json:"machines"`
}

// Count counts what the filter chooses.
func (s *Store) Count(ctx context.Context, f Filter) (Extent, error) {
	var t Extent
	c := s.where(f)
	query := `SELECT count(*), count(DISTINCT session_id), count(DISTINCT gateway) FROM records WHERE ` + c.String()
	err := s.read.QueryRowContext(ctx, query, c.args...).Scan(&t.Rows, &t.Sessions, &t.Machines)
	return t, err
}

// FindSessions returns the keys of up to limit sessions of the org whose ids start with prefix, which
// is UTF-8 without NUL. A whole id matches only itself, even once its session is deleted: otherwise,
// deleting "s-1" a second time would delete "s-10".
func (s *Store) FindSessions(ctx context.Context, org, prefix string, limit int) ([]string, error) {
	key := row.SessionKey(prefix)
	var isWhole bool
	err := s.read.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM records WHERE org = $1 AND session_id = $2)
			OR EXISTS (SELECT 1 FROM deleted_sessions WHERE org = $1 AND session_id = $2)`, org, key).Scan(&isWhole)
	if err != nil {
		return nil, err
	}
	if isWhole {
		return []string{key}, nil
	}
	startsSo := `org = $1 AND session_id ` + s.spell.atLeast + ` $2 AND session_id ` + s.spell.below + ` $3`
	return list(ctx, s.read, `
		SELECT session_id FROM records WHERE `+startsSo+`
		UNION SELECT session_id FROM deleted_sessions WHERE `+startsSo+` ORDER BY 1 LIMIT $4`,
		text, org, key, key+string(utf8.MaxRune), limit)
}
