package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/tidwall/gjson"
)

// Record is a stored row.
type Record struct {
	Gateway, Dataset, Session string
	Line                      string // as it was sent
	Time                      Time
}

// Dump gives visit each chosen row. One session's rows come in the order of the conversation. Others
// come in no order, so that none is held back to be sorted.
func (s *Store) Dump(ctx context.Context, f Filter, visit func(Record) error) error {
	if f.Session == "" {
		return s.eachRecord(ctx, f, "", visit)
	}
	// Rows of the same instant are sorted here, since PostgreSQL would parse every row to do it.
	var instant []Record
	err := s.eachRecord(ctx, f, " ORDER BY 3", func(record Record) error {
		if len(instant) > 0 && instant[0].Time != record.Time {
			if err := visitByPosition(instant, visit); err != nil {
				return err
			}
			instant = nil
		}
		instant = append(instant, record)
		return nil
	})
	if err != nil {
		return err
	}
	return visitByPosition(instant, visit)
}

func (s *Store) eachRecord(ctx context.Context, f Filter, order string, visit func(Record) error) error {
	c := s.where(f)
	const columns = `gateway, coalesce(original, CAST(doc AS TEXT)), ` + rowTime + `, dataset, coalesce(session_id, '')`
	query := `SELECT ` + columns + ` FROM records WHERE ` + c.String() + order
	return eachRow(ctx, s.read, query, c.args, func(rows *sql.Rows) error {
		var record Record
		if err := rows.Scan(&record.Gateway, &record.Line, &record.Time, &record.Dataset, &record.Session); err != nil {
			return err
		}
		return visit(record)
	})
}

// visitByPosition visits rows by their place in the conversation.
func visitByPosition(records []Record, visit func(Record) error) error {
	type placed struct {
		Record
		message, part int64
	}
	all := make([]placed, len(records))
	for i, record := range records {
		all[i] = placed{record, gjson.Get(record.Line, "message_index").Int(), gjson.Get(record.Line, "part_index").Int()}
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.message, b.message), cmp.Compare(a.part, b.part))
	})
	for _, one := range all {
		if err := visit(one.Record); err != nil {
			return err
		}
	}
	return nil
}
