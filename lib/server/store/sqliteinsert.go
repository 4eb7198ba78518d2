package store

import (
	"context"
	"database/sql"
)

// insert takes deleted sessions' rows out first. An INSERT with a condition of its own would have
// SQLite journal every page that it touches, for each row.
func (sqliteDialect) insert(ctx context.Context, tx *sql.Tx, batch *Batch, received Time) (int64, error) {
	rows, err := withoutDeleted(ctx, tx, batch)
	if err != nil {
		return 0, err
	}
	statement, err := tx.PrepareContext(ctx, insertRecords+`
		VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, nullif(?, ''))
		ON CONFLICT DO NOTHING`)
	if err != nil {
		return 0, err
	}
	defer statement.Close() //nolint:errcheck // the commit reports any failure
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still can be.
	ctx = context.WithoutCancel(ctx)
	var stored int64
	for _, row := range rows {
		n, err := affected(statement.ExecContext(ctx, batch.From.Org, batch.Dataset, batch.From.ID, string(received),
			row.PartID, row.Client, row.Session, string(row.OccurredAt), row.Doc, row.Original))
		if err != nil {
			return 0, err
		}
		stored += n
	}
	return stored, nil
}

// withoutDeleted returns the batch's rows that may be stored. It asks once about each session, and
// about each row only where its session has a deletion.
func withoutDeleted(ctx context.Context, tx *sql.Tx, batch *Batch) ([]Row, error) {
	const earliest = Time("0001-01-01T00:00:00.000Z") // any deletion refuses a row so old
	statement, err := tx.PrepareContext(ctx, `SELECT `+notDeleted("$2", "nullif($4, '')"))
	if err != nil {
		return nil, err
	}
	defer statement.Close() //nolint:errcheck // only read
	mayStore := func(session string, at Time) (may bool, err error) {
		err = statement.QueryRowContext(ctx, batch.From.Org, session, batch.From.ID, string(at)).Scan(&may)
		return may, err
	}
	untouched := map[string]bool{"": true}
	rows := make([]Row, 0, len(batch.Rows))
	for _, row := range batch.Rows {
		keep, asked := untouched[row.Session]
		if !asked {
			keep, err = mayStore(row.Session, earliest)
			untouched[row.Session] = keep
		}
		if err == nil && !keep {
			keep, err = mayStore(row.Session, row.OccurredAt)
		}
		if err != nil {
			return nil, err
		}
		if keep {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
