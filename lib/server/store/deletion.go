package store

import (
	"context"
	"errors"
)

// Every deletion takes three steps, in this order:
//
//  1. It lists the sessions in deleted_sessions, which each insert consults.
//  2. It waits for the inserts that began too early to see that.
//  3. It deletes the rows.
//
// So no batch can slip a row in behind it, and batches wait only during the second step. A deletion
// that is interrupted is finished by running it again.
//
// In deleted_sessions, an empty gateway stands for every gateway. If dated_before is set, only the
// rows dated before it are refused.

// errChoosesAll keeps an empty argument, which a Filter takes for all, from deleting all.
var errChoosesAll = errors.New("a deletion must name a session, a machine or a time")

const insertDeleted = `INSERT INTO deleted_sessions (org, session_id, gateway, cause, dated_before, deleted_at)`

// A session that is listed twice keeps the wider refusal.
const keepWiderRefusal = `
	ON CONFLICT (org, session_id, gateway, cause) DO UPDATE
	SET dated_before = excluded.dated_before, deleted_at = excluded.deleted_at
	WHERE deleted_sessions.dated_before IS NOT NULL
		AND (excluded.dated_before IS NULL OR excluded.dated_before > deleted_sessions.dated_before)`

// notDeleted returns the condition that a row may be stored, for an insert whose $1 is the org and
// whose $3 is the gateway.
func notDeleted(session, occurredAt string) string {
	return `NOT EXISTS (
		SELECT 1 FROM deleted_sessions d
		WHERE d.org = $1 AND d.session_id = ` + session + ` AND (d.gateway = '' OR d.gateway = $3)
			AND (d.dated_before IS NULL OR ` + occurredAt + ` < d.dated_before))`
}

// Recalled is the outcome of a recall.
type Recalled struct {
	Deleted   int64 `json:"deleted"`
	Remaining int64 `json:"remaining"` // rows of the session that other gateways sent
}

// Recall deletes the rows of a session that this gateway sent, and refuses those that it sends later.
// If they were all that the org had, the session was this machine's, and is refused from any gateway:
// the owner's next laptop has the same transcript. Erase should follow it, as it should each Delete method.
func (s *Store) Recall(ctx context.Context, who Identity, session string) (Recalled, error) {
	if session == "" {
		return Recalled{}, errChoosesAll
	}
	whole := Filter{Org: who.Org, Session: session}
	own := Filter{Org: who.Org, Session: session, Gateways: []string{who.ID}}
	deleted, err := s.recallFrom(ctx, own, who.ID)
	if err != nil {
		return Recalled{}, err
	}
	left, err := s.Count(ctx, whole)
	if err != nil || deleted == 0 || left.Rows > 0 {
		return Recalled{Deleted: deleted, Remaining: left.Rows}, err
	}
	late, err := s.recallFrom(ctx, whole, "")
	return Recalled{Deleted: deleted + late}, err
}

// recallFrom takes the three steps for one gateway, or for all if it is empty.
func (s *Store) recallFrom(ctx context.Context, f Filter, gateway string) (int64, error) {
	_, err := s.write.ExecContext(ctx, insertDeleted+` VALUES ($1, $2, $3, 'recall', NULL, $4)`+keepWiderRefusal,
		f.Org, f.Session, gateway, now())
	if err != nil {
		return 0, err
	}
	return s.deleteRows(ctx, f, gateway)
}

// DeleteSession deletes a session's rows, and refuses later ones from any gateway.
func (s *Store) DeleteSession(ctx context.Context, org, session string) (int64, error) {
	_, err := s.write.ExecContext(ctx, insertDeleted+` VALUES ($1, $2, '', 'delete', NULL, $3)`+keepWiderRefusal,
		org, session, now())
	if err != nil {
		return 0, err
	}
	return s.deleteRows(ctx, Filter{Org: org, Session: session}, "")
}

// DeleteMachine deletes a gateway's rows, and refuses later rows of their sessions. If another
// gateway has rows of such a session too, that gateway may go on sending it.
func (s *Store) DeleteMachine(ctx context.Context, who Identity) (int64, error) {
	_, err := s.write.ExecContext(ctx, insertDeleted+`
		SELECT org, session_id,
			CASE WHEN EXISTS (
				SELECT 1 FROM records other
				WHERE other.org = own.org AND other.session_id = own.session_id AND other.gateway <> own.gateway
			) THEN gateway ELSE '' END,
			'delete', NULL, $3
		FROM (SELECT DISTINCT org, session_id, gateway FROM records WHERE org = $1 AND gateway = $2) own
		WHERE session_id IS NOT NULL`+keepWiderRefusal,
		who.Org, who.ID, now())
	if err != nil {
		return 0, err
	}
	return s.deleteRows(ctx, Filter{Org: who.Org, Gateways: []string{who.ID}}, "")
}

// DeleteBefore deletes the rows dated before a time, and refuses such rows of their sessions from
// then on. A session that goes on keeps its newer rows.
func (s *Store) DeleteBefore(ctx context.Context, org string, before Time) (int64, error) {
	filter := Filter{Org: org, Before: before}
	c := s.where(filter)
	listSessions := insertDeleted + `
		SELECT org, session_id, '', 'delete', ` + c.bind(before) + `, ` + c.bind(now()) + `
		FROM (SELECT DISTINCT org, session_id FROM records WHERE ` + c.String() + `) dated
		WHERE session_id IS NOT NULL` + keepWiderRefusal
	if _, err := s.write.ExecContext(ctx, listSessions, c.args...); err != nil {
		return 0, err
	}
	return s.deleteRows(ctx, filter, "")
}

// deleteRows takes the second and third steps. It waits for one gateway's inserts, or for the whole
// org's if gateway is empty.
func (s *Store) deleteRows(ctx context.Context, f Filter, gateway string) (int64, error) {
	if f.Session == "" && len(f.Gateways) == 0 && f.Before == "" {
		return 0, errChoosesAll
	}
	if err := s.dialect.awaitInserts(ctx, s.write, f.Org, gateway); err != nil {
		return 0, err
	}
	c := s.where(f)
	return affected(s.write.ExecContext(ctx, `DELETE FROM records WHERE `+c.String(), c.args...))
}

// Erase removes what is left of deleted rows from a SQLite database's files. It rewrites the whole
// database, and batches wait meanwhile. On PostgreSQL it does nothing.
func (s *Store) Erase(ctx context.Context) error { return s.dialect.erase(ctx, s.write) }
