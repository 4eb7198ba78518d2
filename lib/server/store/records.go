package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// Row is one line of a batch. Its text is UTF-8 without NUL, and an empty field is stored as NULL.
type Row struct {
	PartID          string // unique in the org, unless empty
	Client, Session string
	OccurredAt      Time
	Doc             string // a JSON object that both databases can query
	Original        string // the line as it came, if Doc differs
}

// MaxKey is the length of the longest part id or session id that is stored as it is. PostgreSQL
// can't index much longer ones.
const MaxKey = 1024

// SessionKey returns what the column session_id holds for a session: its id, or a digest of a long one.
func SessionKey(id string) string {
	if len(id) <= MaxKey {
		return id
	}
	return "sha256:" + digest(id)
}

// Batch is the rows of one request.
type Batch struct {
	From        Identity
	ID, Dataset string
	Rows        []Row
}

const insertRecords = `
	INSERT INTO records (org, dataset, gateway, received_at, part_id, client_name, session_id, occurred_at, doc, original)`

// Add commits the batch, all or nothing, and returns how many rows were new. None is if the gateway
// has sent this batch id before. Rows of deleted sessions are dropped. It reorders batch.Rows.
func (s *Store) Add(ctx context.Context, batch *Batch) (stored int64, err error) {
	// Transactions that take their part ids in the same order can't deadlock.
	slices.SortStableFunc(batch.Rows, func(a, b Row) int { return strings.Compare(a.PartID, b.PartID) })
	err = s.transact(ctx, func(tx *sql.Tx) error {
		// If another server is storing the same batch, this waits to learn whether it commits.
		received := now()
		fresh, err := affected(tx.ExecContext(ctx, `INSERT INTO batches VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			batch.From.ID, batch.ID, received))
		if err != nil || fresh == 0 {
			return err
		}
		stored, err = s.dialect.insert(ctx, tx, batch, received)
		return err
	})
	return stored, err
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
	return list(ctx, s, `
		SELECT org, dataset, coalesce(client_name, ''), count(*), max(received_at)
		FROM records WHERE $1 IN ('', org) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
		func(h *Holding) []any { return []any{&h.Org, &h.Dataset, &h.Client, &h.Rows, &h.Received} }, org)
}
