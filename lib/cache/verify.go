package cache

import (
	"context"
	"path/filepath"
)

// Path returns where a file of the table is.
func (t *Table) Path(file *File) string { return filepath.Join(t.dir, file.path) }

// Verify reads every value of a file, to find damage that would otherwise show only when its row is sent.
func (t *Table) Verify(ctx context.Context, file *File) error {
	return t.Scan(ctx, []*File{file}, Workers(), func(_ int, row *Row) error {
		row.Time()
		for i := range row.Group.Fields {
			row.Group.Fields[i].Values.Bytes(row.Index)
		}
		return nil // the scan has met any fault
	})
}
