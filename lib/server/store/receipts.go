package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Receipt names a commit that a gateway made. A database that has it has all of that gateway's earlier
// commits too, and one that lacks it was restored from an older backup. Its number is the time in
// microseconds, so a restored database never gives the same one again.
type Receipt struct {
	Gateway string
	Number  int64
}

// String gives text that sorts as the gateway's commits did.
func (r Receipt) String() string { return fmt.Sprintf("%019d.%s", r.Number, r.Gateway) }

// ParseReceipt returns the zero Receipt, which no database has, for text that is not one.
func ParseReceipt(text string) Receipt {
	digits, gateway, _ := strings.Cut(text, ".")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !ValidName(gateway) {
		return Receipt{}
	}
	return Receipt{Gateway: gateway, Number: number}
}

// HasReceipt reports whether the database has the commit.
func (s *Store) HasReceipt(ctx context.Context, r Receipt) (has bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM receipts WHERE gateway = $1 AND number = $2)`
	err = s.read.QueryRowContext(ctx, query, r.Gateway, r.Number).Scan(&has)
	return has, err
}

// NewReceipt returns a receipt for all that the gateway has committed so far.
func (s *Store) NewReceipt(ctx context.Context, gateway string) (r Receipt, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.dialect.lock(ctx, tx, commitLock(gateway)); err != nil {
			return err
		}
		r, err = s.addReceipt(ctx, tx, gateway)
		return err
	})
	return r, err
}

// LastReceipt is NewReceipt, but writes nothing unless the gateway has none.
func (s *Store) LastReceipt(ctx context.Context, gateway string) (Receipt, error) {
	r := Receipt{Gateway: gateway}
	const query = `SELECT coalesce(max(number), 0) FROM receipts WHERE gateway = $1`
	if err := s.read.QueryRowContext(ctx, query, gateway).Scan(&r.Number); err != nil || r.Number > 0 {
		return r, err
	}
	return s.NewReceipt(ctx, gateway)
}

// addReceipt needs the gateway's commitLock, so that numbers rise in the order of the commits, whatever
// the servers' clocks say.
func (s *Store) addReceipt(ctx context.Context, tx *sql.Tx, gateway string) (Receipt, error) {
	r := Receipt{Gateway: gateway}
	err := tx.QueryRowContext(ctx, `
		INSERT INTO receipts SELECT $1, `+s.spell.greatest+`($2, coalesce(max(number), 0) + 1)
		FROM receipts WHERE gateway = $3 RETURNING number`, gateway, time.Now().UnixMicro(), gateway).Scan(&r.Number)
	return r, err
}

// MissingBatches returns those of the batch ids that no gateway of the org has sent. Any gateway
// counts, since a machine may have had others before its present one.
func (s *Store) MissingBatches(ctx context.Context, org string, ids []string) ([]string, error) {
	encoded, err := json.Marshal(append([]string{}, ids...))
	if err != nil {
		return nil, err
	}
	return list(ctx, s.read, `
		SELECT value FROM `+s.spell.textList+` WHERE NOT EXISTS (
			SELECT 1 FROM batches b CROSS JOIN gateways g WHERE b.id = value AND g.id = b.gateway AND g.org = $2)`,
		text, string(encoded), org)
}
