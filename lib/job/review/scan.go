package review

import (
	"context"
	"errors"

	"hypkit/lib/cache"
)

// scan visits every row of the partitions, in up to cache.Workers goroutines. One that fails doesn't
// stop the others.
func scan(ctx context.Context, partitions []*cache.Partition, visit cache.Visitor) (failed error) {
	for _, partition := range partitions {
		if err := scanPartition(ctx, partition, visit); err != nil {
			failed = errors.Join(failed, partition.Failed(err))
		}
	}
	return failed
}

func scanPartition(ctx context.Context, partition *cache.Partition, visit cache.Visitor) error {
	table, err := partition.Open()
	if err != nil {
		return err
	}
	files, err := table.Files(nil)
	if err != nil {
		return err
	}
	return table.Scan(ctx, files, cache.Workers(), visit)
}

// stored returns a column of the row as it is stored, or nil if the dataset has no such column.
func stored(row *cache.Row, name string) []byte {
	field := row.Group.Field(name)
	if field == nil {
		return nil
	}
	return field.Values.Bytes(row.Index)
}

func isTrue(row *cache.Row, name string) bool {
	value := stored(row, name)
	return len(value) == 1 && value[0] != 0
}
