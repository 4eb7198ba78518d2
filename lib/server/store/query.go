package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
)

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	return transact(ctx, s.write, work)
}

// transact commits what work did, unless it fails. Each statement sees all that was committed
// before it began, whatever the database's default is: deletion relies on that.
func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// found turns the absence of a row into ErrNotFound.
func found(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// affected counts the rows that a statement changed.
func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// eachRow calls visit for each row of a query, and stops at its first error.
func eachRow(ctx context.Context, db querier, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // Err reports it
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// list scans each row of a query into the fields of a T.
func list[T any](ctx context.Context, db querier, query string, fields func(*T) []any, args ...any) ([]T, error) {
	all := []T{}
	err := eachRow(ctx, db, query, args, func(rows *sql.Rows) error {
		var one T
		err := rows.Scan(fields(&one)...)
		all = append(all, one)
		return err
	})
	return all, err
}

// text is list's fields for a query of one column.
func text(value *string) []any { return []any{value} }

// conditions builds a WHERE clause whose values are all parameters.
type conditions struct {
	terms []string
	args  []any
}

// bind returns the placeholder of a new parameter.
func (c *conditions) bind(value any) string {
	c.args = append(c.args, value)
	return "$" + strconv.Itoa(len(c.args))
}

// bindAll returns a list of placeholders in brackets.
func (c *conditions) bindAll(values []string) string {
	var placeholders []string
	for _, value := range values {
		placeholders = append(placeholders, c.bind(value))
	}
	return "(" + strings.Join(placeholders, ", ") + ")"
}

func (c *conditions) add(term string) { c.terms = append(c.terms, term) }

func (c *conditions) String() string { return strings.Join(c.terms, " AND ") }
