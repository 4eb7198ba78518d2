package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"hypkit/lib/server/row"
)

// Question chooses among an org's messages. An empty field chooses all.
type Question struct {
	Org           string
	Gateways      []string
	Session       string
	Since, Before Time // as in a Filter
	Client        string
	Repo          string // a repository, or an owner of some
	// PromptSizes, unless nil, gives sizes that matter for a model. Each tally's prompts are then all above
	// such a size, or none is, so its LongestPrompt tells.
	PromptSizes func(model string) []int64
}

// Chooses reports whether the question is about rows of this client and repository.
func (q *Question) Chooses(client, repo string) bool {
	isInRepo := q.Repo == "" || repo == q.Repo || strings.HasPrefix(repo, q.Repo+"/")
	return isInRepo && (q.Client == "" || strings.EqualFold(client, q.Client))
}

func (q *Question) isInTime(at Time) bool { return at >= q.Since && (q.Before == "" || at < q.Before) }

// splits reports whether the question treats some of a tally's rows otherwise than the rest.
func (q *Question) splits(t *Tally) bool {
	if !q.isInTime(t.First) || !q.isInTime(t.Last) {
		return true
	}
	isBetween := func(size int64) bool { return t.PromptsAbove < size && size < t.LongestPrompt }
	return q.PromptSizes != nil && t.Responses > 1 && slices.ContainsFunc(q.PromptSizes(t.Model), isBetween)
}

// where returns the conditions that tallies and titles share.
func (q *Question) where() *conditions {
	c := &conditions{}
	c.add("gateway IN (SELECT id FROM gateways WHERE org = " + c.bind(q.Org) + ")")
	if len(q.Gateways) > 0 {
		c.add("gateway IN " + c.bindAll(q.Gateways))
	}
	if q.Session != "" {
		c.add("session_id = " + c.bind(q.Session))
	}
	return c
}

// Tallies gives visit tallies that sum to exactly the chosen messages. It must not keep them. Several
// may have one Key, since a stored tally that the question splits is given row by row.
func (s *Store) Tallies(ctx context.Context, q *Question, visit func(*Tally)) error {
	c := q.where()
	if q.Since != "" {
		c.add("last_at >= " + c.bind(q.Since))
	}
	if q.Before != "" {
		c.add("first_at < " + c.bind(q.Before))
	}
	split := map[Key]bool{}
	var t Tally
	fields := t.fields()
	query := `SELECT ` + tallyColumns + ` FROM tallies WHERE ` + c.String()
	err := eachRow(ctx, s.read, query, c.args, func(rows *sql.Rows) error {
		err := rows.Scan(fields...)
		switch {
		case err != nil || !q.Chooses(t.Client, t.Repo):
		case q.splits(&t):
			split[t.Key] = true
		default:
			visit(&t)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.rowByRow(ctx, q, split, visit)
}

// rowByRow gives visit a tally for each chosen message of the tallies with these keys.
func (s *Store) rowByRow(ctx context.Context, q *Question, keys map[Key]bool, visit func(*Tally)) error {
	sessionDays := map[Key]bool{}
	for key := range keys {
		sessionDays[Key{Gateway: key.Gateway, Session: key.Session, Day: key.Day}] = true
	}
	for of := range sessionDays {
		err := s.eachMessage(ctx, s.read, of, func(message *row.Row, at Time) {
			t := tallyOf(of.Gateway, message, at)
			if t.Session == of.Session && keys[t.Key] && q.isInTime(at) {
				visit(&t)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Titles gives visit what each session of the question's org, gateways and session could be called.
func (s *Store) Titles(ctx context.Context, q *Question, visit func(gateway, session string, title row.Title)) error {
	c := q.where()
	query := `SELECT gateway, session_id, precedence, title FROM titles WHERE ` + c.String()
	return eachRow(ctx, s.read, query, c.args, func(rows *sql.Rows) error {
		var gateway, session string
		var title row.Title
		if err := rows.Scan(&gateway, &session, &title.Precedence, &title.Text); err != nil {
			return err
		}
		visit(gateway, session, title)
		return nil
	})
}

const ofOrg = `gateway IN (SELECT id FROM gateways WHERE org = $1)`

// SessionIDs returns the keys of the sessions of which the org has a message, or has deleted any row.
func (s *Store) SessionIDs(ctx context.Context, org string) ([]string, error) {
	return list(ctx, s.read, `
		SELECT session_id`+s.spell.asText+` FROM tallies WHERE `+ofOrg+`
		UNION SELECT session_id FROM deleted_sessions WHERE org = $1`, text, org)
}

// Clients returns those that the org's messages name.
func (s *Store) Clients(ctx context.Context, org string) ([]string, error) {
	return list(ctx, s.read, `SELECT DISTINCT client_name FROM tallies WHERE client_name <> '' AND `+ofOrg, text, org)
}
