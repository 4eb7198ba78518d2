package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"hypkit/lib/base/sorted"
)

// The table deleted_sessions keeps deleted rows from coming back: each insert consults it. An empty
// gateway there stands for every gateway. If dated_before is set, only the rows dated before it are refused.

// refuse lists a session. One that is listed twice keeps the wider refusal.
func refuse(ctx context.Context, tx *sql.Tx, d *Deletion, session, gateway string) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO deleted_sessions (org, session_id, gateway, cause, dated_before, deleted_at)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (org, session_id, gateway, cause) DO UPDATE
		SET dated_before = excluded.dated_before, deleted_at = excluded.deleted_at
		WHERE deleted_sessions.dated_before IS NOT NULL
			AND (excluded.dated_before IS NULL OR excluded.dated_before > deleted_sessions.dated_before)`,
		d.Org, session, gateway, d.cause, d.Before.orNull(), now())
	return err
}

// refuseFound lists a session of which a deletion by machine or by date has found rows. After one by
// machine, another gateway that has rows of the session too may go on sending it.
func refuseFound(ctx context.Context, tx *sql.Tx, d *Deletion, session string) error {
	var isShared bool
	if d.Gateway != "" {
		const query = `SELECT EXISTS (SELECT 1 FROM records WHERE org = $1 AND session_id = $2 AND gateway <> $3)`
		if err := tx.QueryRowContext(ctx, query, d.Org, session, d.Gateway).Scan(&isShared); err != nil {
			return err
		}
	}
	if isShared {
		return refuse(ctx, tx, d, session, d.Gateway)
	}
	return refuse(ctx, tx, d, session, "")
}

// refusal covers the rows dated before a time, or all rows if that is empty. Its session is empty for all.
type refusal struct {
	session string
	before  Time
}

func (r *refusal) fields() []any { return []any{&r.session, &r.before} }

// withoutDeleted returns the records that no deletion covers.
func (s *Store) withoutDeleted(ctx context.Context, tx *sql.Tx, batch *Batch, records []record) ([]record, error) {
	refusals, err := s.refusalsOf(ctx, tx, batch)
	if err != nil || len(refusals) == 0 {
		return records, err
	}
	bySession := map[string][]Time{}
	for _, r := range refusals {
		bySession[r.session] = append(bySession[r.session], r.before)
	}
	return slices.DeleteFunc(records, func(r record) bool {
		covers := func(before Time) bool { return before == "" || r.occurredAt != "" && r.occurredAt < before }
		return slices.ContainsFunc(bySession[r.Session], covers) || slices.ContainsFunc(bySession[""], covers)
	}), nil
}

func (s *Store) refusalsOf(ctx context.Context, tx *sql.Tx, batch *Batch) ([]refusal, error) {
	sessions := map[string]bool{"": true} // so that the list is never null
	for i := range batch.Rows {
		sessions[batch.Rows[i].Session] = true
	}
	encoded, err := json.Marshal(sorted.Keys(sessions))
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, tx, `
		SELECT d.session_id, d.dated_before FROM `+s.spell.textList+` CROSS JOIN deleted_sessions d
		WHERE d.org = $2 AND d.session_id = value AND d.gateway IN ('', $3)`,
		(*refusal).fields, string(encoded), batch.From.Org, batch.From.ID)
	if err != nil || batch.LostWith == (Receipt{}) {
		return listed, err
	}
	// A deletion by machine or by date lists the sessions that it finds. One that was made while this
	// batch was lost couldn't find the batch's, so it is applied now.
	missed, err := list(ctx, tx, `
		SELECT session_id, dated_before FROM deletions
		WHERE org = $1 AND session_id = '' AND gateway IN ('', $2, $3) AND started_at >= $4`,
		(*refusal).fields, batch.From.Org, batch.From.ID, batch.LostWith.Gateway,
		TimeOf(time.UnixMicro(batch.LostWith.Number)).or(now()))
	return append(listed, missed...), err
}
