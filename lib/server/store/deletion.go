package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"hypkit/lib/base/sorted"
)

// A deletion is first written to the table deletions, so that whoever finds it unfinished can finish it.
// Then, one gateway after another, it takes the rows in small transactions, between which batches get
// their turn. Each of these has the gateway's inserts to itself, and lists the sessions that it takes
// (refusals.go), so no batch can slip a row in behind it. The last also mends the gateway's tallies.

// rowsAtOnce bounds how long a batch waits for a deletion, and how much free disk a deletion needs.
const rowsAtOnce = 500

// Deletion says what to delete: a session, what a gateway sent, or the rows dated before a time.
type Deletion struct {
	Org              string
	Session, Gateway string
	Before           Time

	id, cause, stage string
	rows             int64 // deleted so far, also by runs that were interrupted
}

// The causes and stages.
const (
	byAdmin  = "delete"
	byRecall = "recall"

	deleting = "deleting"
	erasing  = "erasing" // the rows have gone, and SQLite's log may still have their text
	done     = "done"
)

var (
	// errChoosesAll keeps an empty argument, which a Filter takes for all, from deleting all.
	errChoosesAll = errors.New("a deletion must name a session, a machine or a time")
	// ErrStillRead means that the rows are deleted, and that a long query delays erasing their text.
	ErrStillRead = errors.New("another program is still reading the database")
)

// Filter chooses the rows that the deletion takes.
func (d *Deletion) Filter() Filter {
	f := Filter{Org: d.Org, Session: d.Session, Before: d.Before}
	if d.Gateway != "" {
		f.Gateways = []string{d.Gateway}
	}
	return f
}

// Delete deletes rows, erases their text from a SQLite database's files, and drops later rows of their
// sessions. It returns how many rows it deleted, also if it fails.
func (s *Store) Delete(ctx context.Context, d Deletion, progress func(rows int64)) (int64, error) {
	d.cause = byAdmin
	return s.start(ctx, &d, progress)
}

// Recalled is the outcome of a recall.
type Recalled struct {
	Deleted   int64 `json:"deleted"`
	Remaining int64 `json:"remaining"` // rows of the session that other gateways sent
}

// Recall is Delete for the rows of a session that this gateway sent. If they were all that the org had,
// the session was this machine's, and is refused from any gateway: the owner's next laptop has the same
// transcript. With ErrStillRead the counts hold.
func (s *Store) Recall(ctx context.Context, who Identity, session string) (Recalled, error) {
	if session == "" {
		return Recalled{}, errChoosesAll
	}
	deleted, failed := s.start(ctx, &Deletion{Org: who.Org, Session: session, Gateway: who.ID, cause: byRecall}, nil)
	left, err := s.Count(ctx, Filter{Org: who.Org, Session: session})
	if err != nil {
		return Recalled{}, err
	}
	return Recalled{Deleted: deleted, Remaining: left.Rows}, failed
}

// unfinished lists the deletions that were interrupted, or are under way, and began before a time.
func (s *Store) unfinished(ctx context.Context, before Time) ([]Deletion, error) {
	return list(ctx, s.read, `
		SELECT id, org, cause, gateway, session_id, dated_before, row_count, stage FROM deletions
		WHERE stage <> 'done' AND started_at <= $1 ORDER BY started_at`,
		func(d *Deletion) []any {
			return []any{&d.id, &d.Org, &d.cause, &d.Gateway, &d.Session, &d.Before, &d.rows, &d.stage}
		}, before)
}

// FinishDeletions finishes those that began before a time. It is safe beside a process that is at one.
func (s *Store) FinishDeletions(ctx context.Context, before Time) error {
	unfinished, err := s.unfinished(ctx, before)
	for _, d := range unfinished {
		err = errors.Join(err, s.finish(ctx, d))
	}
	return err
}

func (s *Store) finish(ctx context.Context, d Deletion) error {
	if d.stage == deleting {
		if err := s.deleteRows(ctx, &d, nil); err != nil {
			return err
		}
		if err := s.dialect.scrubAfterInterruption(ctx); err != nil {
			return err
		}
	}
	return s.erase(ctx, &d)
}

// start also finishes any earlier try at the same deletion, so that success means that nothing is left.
// An admin's finishes all.
func (s *Store) start(ctx context.Context, d *Deletion, progress func(int64)) (deleted int64, err error) {
	if d.Session == "" && d.Gateway == "" && d.Before == "" {
		return 0, errChoosesAll
	}
	unfinished, err := s.unfinished(ctx, now())
	if err != nil {
		return 0, err
	}
	if err := s.log(ctx, d); err != nil {
		return 0, err
	}
	if err := s.deleteRows(ctx, d, progress); err != nil {
		return d.rows, err
	}
	failed := s.conclude(ctx, d)
	for _, earlier := range unfinished {
		isRelated := d.cause == byAdmin || earlier.Org == d.Org && earlier.Session == d.Session
		if isRelated && failed == nil {
			failed = s.finish(ctx, earlier)
		}
	}
	return d.rows, failed
}

// log records the deletion. A session that it names is refused from now on.
func (s *Store) log(ctx context.Context, d *Deletion) error {
	d.id = randomHex(8)
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO deletions VALUES ($1, $2, $3, $4, $5, $6, $7, 0, $8)`,
			d.id, d.Org, d.cause, d.Gateway, d.Session, d.Before.orNull(), now(), deleting)
		if err != nil || d.Session == "" {
			return err
		}
		return refuse(ctx, tx, d, d.Session, d.Gateway)
	})
}

func (s *Store) deleteRows(ctx context.Context, d *Deletion, progress func(int64)) error {
	gateways, err := s.gatewaysWithRows(ctx, d)
	if err != nil {
		return err
	}
	for _, gateway := range gateways {
		listed := map[string]bool{"": true, d.Session: true}
		for isLast := false; !isLast; {
			err := s.dialect.scrubbing(ctx, func() (err error) {
				isLast, err = s.deleteSome(ctx, d, gateway, listed)
				return err
			})
			if err != nil {
				return err
			}
			if progress != nil {
				progress(d.rows)
			}
		}
	}
	// Another process may have taken some of them.
	err = s.read.QueryRowContext(ctx, `SELECT row_count FROM deletions WHERE id = $1`, d.id).Scan(&d.rows)
	if err != nil || d.cause != byRecall || d.Gateway == "" {
		return err
	}
	return s.widen(ctx, d)
}

// gatewaysWithRows first waits for the inserts that began too early to see the deletion's refusal. It also
// asks the tallies, in case a run was interrupted between a gateway's last rows and their tallies.
func (s *Store) gatewaysWithRows(ctx context.Context, d *Deletion) ([]string, error) {
	if d.Gateway != "" {
		return []string{d.Gateway}, nil
	}
	err := s.transact(ctx, func(tx *sql.Tx) error { return s.dialect.lock(ctx, tx, insertLock(d.Org, "")) })
	if err != nil {
		return nil, err
	}
	c := s.where(d.Filter())
	var tallied string
	if d.Session != "" {
		tallied = "session_id = " + c.bind(d.Session)
	} else {
		tallied = "first_at < " + c.bind(d.Before)
	}
	return list(ctx, s.read, `
		SELECT gateway FROM records WHERE `+c.String()+` UNION SELECT gateway FROM tallies
		WHERE gateway IN (SELECT id FROM gateways WHERE org = `+c.bind(d.Org)+`) AND `+tallied,
		text, c.args...)
}

// deleteSome is one transaction. listed has the sessions that are already refused.
func (s *Store) deleteSome(ctx context.Context, d *Deletion, gateway string, listed map[string]bool) (bool, error) {
	f := d.Filter()
	f.Gateways = []string{gateway}
	c := s.where(f)
	statement := fmt.Sprintf(`DELETE FROM records WHERE %[1]s IN (SELECT %[1]s FROM records WHERE %[2]s LIMIT %[3]d)
		RETURNING coalesce(session_id, '')`, s.spell.rowID, c, rowsAtOnce)
	var sessions []string // one for each row
	err := s.transact(ctx, func(tx *sql.Tx) (err error) {
		if err := s.dialect.lock(ctx, tx, insertLock(d.Org, gateway)); err != nil {
			return err
		}
		sessions, err = list(ctx, tx, statement, text, c.args...)
		if err != nil {
			return err
		}
		for _, session := range sorted.Union(sessions) {
			if listed[session] {
				continue
			}
			if err := refuseFound(ctx, tx, d, session); err != nil {
				return err
			}
			listed[session] = true
		}
		_, err = tx.ExecContext(ctx, `UPDATE deletions SET row_count = row_count + $1 WHERE id = $2`, len(sessions), d.id)
		if err != nil || len(sessions) == rowsAtOnce {
			return err
		}
		return s.mendTallies(ctx, tx, d, gateway)
	})
	if err != nil {
		return false, err
	}
	d.rows += int64(len(sessions))
	return len(sessions) < rowsAtOnce, nil
}

// mendTallies follows a deletion, once the gateway has none of its rows left.
func (s *Store) mendTallies(ctx context.Context, tx *sql.Tx, d *Deletion, gateway string) error {
	c := &conditions{}
	c.add("gateway = " + c.bind(gateway))
	if d.Session != "" {
		c.add("session_id = " + c.bind(d.Session))
	}
	if d.Before != "" {
		c.add("day <= " + c.bind(d.Before.Day()))
	}
	for _, table := range []string{"tallies", "titles"} {
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE `+c.String(), c.args...); err != nil {
			return err
		}
	}
	if d.Before == "" {
		return nil
	}
	return s.recount(ctx, tx, gateway, d.Before.Day())
}

// widen makes a recall that has deleted a row and left none bind every gateway.
func (s *Store) widen(ctx context.Context, d *Deletion) error {
	left, err := s.Count(ctx, Filter{Org: d.Org, Session: d.Session})
	if err != nil || d.rows == 0 || left.Rows > 0 {
		return err
	}
	d.Gateway = ""
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE deletions SET gateway = '' WHERE id = $1`, d.id); err != nil {
			return err
		}
		return refuse(ctx, tx, d, d.Session, "")
	})
	if err != nil {
		return err
	}
	return s.deleteRows(ctx, d, nil) // those that were on their way meanwhile
}

// conclude is erase, except that a deletion which found nothing has no text to wait for. An admin's still
// empties the log if it can, and a recall, which any machine may repeat, doesn't try.
func (s *Store) conclude(ctx context.Context, d *Deletion) error {
	if d.rows > 0 || d.cause == byAdmin {
		if err := s.erase(ctx, d); d.rows > 0 || !errors.Is(err, ErrStillRead) {
			return err
		}
	}
	return s.setStage(ctx, d, done)
}

// erase takes the last stage.
func (s *Store) erase(ctx context.Context, d *Deletion) error {
	err := s.setStage(ctx, d, erasing)
	if err == nil {
		err = s.dialect.emptyLog(ctx)
	}
	if err != nil {
		return fmt.Errorf("the rows are deleted, but their text may still be in the database's files: %w", err)
	}
	return s.setStage(ctx, d, done)
}

func (s *Store) setStage(ctx context.Context, d *Deletion, stage string) error {
	_, err := s.write.ExecContext(ctx, `UPDATE deletions SET stage = $1 WHERE id = $2`, stage, d.id)
	return err
}
