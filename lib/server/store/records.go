package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/row"
)

// Batch is the rows of one request.
type Batch struct {
	From        Identity
	ID, Dataset string
	Rows        []row.Row
	// LostWith is set if the batch is being sent again, since a restore lost that receipt.
	LostWith Receipt
}

// record is a row on its way into the table records.
type record struct {
	*row.Row
	occurredAt Time
}

func timeOfRow(r *row.Row) Time {
	if r.Time.IsZero() {
		return ""
	}
	return TimeOf(r.Time)
}

const insertRecords = `
	INSERT INTO records (org, dataset, gateway, received_at, part_id, client_name, session_id, occurred_at, doc, original)`

// Add commits the batch, all or nothing, and returns how many rows were new. None is if the gateway
// has sent this batch id before. Rows that a deletion covers are dropped.
func (s *Store) Add(ctx context.Context, batch *Batch) (stored int, receipt Receipt, err error) {
	records := recordsOf(batch)
	err = s.transact(ctx, func(tx *sql.Tx) error {
		received := now()
		added, err := s.addNew(ctx, tx, batch, records, received)
		if err != nil {
			return err
		}
		stored = len(added)
		m := newSummary(batch.From.ID)
		if batch.Dataset == catalog.Messages {
			for _, r := range added {
				m.add(r.Row, r.occurredAt.or(received))
			}
		}
		if err := s.dialect.lock(ctx, tx, commitLock(batch.From.ID)); err != nil {
			return err
		}
		if err := s.save(ctx, tx, m); err != nil {
			return err
		}
		receipt, err = s.addReceipt(ctx, tx, batch.From.ID)
		return err
	})
	return stored, receipt, err
}

// recordsOf returns the first row with each part id, sorted by those. Transactions that take their part
// ids in the same order can't deadlock.
func recordsOf(batch *Batch) []record {
	records := make([]record, len(batch.Rows))
	for i := range batch.Rows {
		records[i] = record{&batch.Rows[i], timeOfRow(&batch.Rows[i])}
	}
	slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.PartID, b.PartID) })
	return slices.CompactFunc(records, func(a, b record) bool { return a.PartID != "" && a.PartID == b.PartID })
}

// addNew returns the records that it stored.
func (s *Store) addNew(
	ctx context.Context, tx *sql.Tx, batch *Batch, records []record, received Time,
) ([]record, error) {
	from := batch.From
	if err := s.dialect.shareLocks(ctx, tx, insertLock(from.Org, ""), insertLock(from.Org, from.ID)); err != nil {
		return nil, err
	}
	// If another server is storing the same batch, this waits to learn whether it commits.
	fresh, err := affected(tx.ExecContext(ctx, `INSERT INTO batches VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		from.ID, batch.ID, received, len(batch.Rows)))
	if err != nil || fresh == 0 {
		return nil, err
	}
	records, err = s.withoutDeleted(ctx, tx, batch, records)
	if err != nil {
		return nil, err
	}
	return s.dialect.insert(ctx, tx, batch, records, received)
}

// Holding counts the rows of one org, dataset and client.
type Holding struct {
	Org      string `json:"org"`
	Dataset  string `json:"dataset"`
	Client   string `json:"client"` // empty for rows that name none
	Rows     int64  `json:"rows"`
	Received Time   `json:"last_received_at"`
}

// Holdings counts the rows of org, or of every org if it is empty. It reads the whole table.
func (s *Store) Holdings(ctx context.Context, org string) ([]Holding, error) {
	return list(ctx, s.read, `
		SELECT org, dataset, coalesce(client_name, ''), count(*), max(received_at)
		FROM records WHERE $1 IN ('', org) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
		func(h *Holding) []any { return []any{&h.Org, &h.Dataset, &h.Client, &h.Rows, &h.Received} }, org)
}
