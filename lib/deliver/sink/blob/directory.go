package blob

import (
	"context"
	"path/filepath"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/seam"
)

type directory string

// put writes under a hidden name first, which query engines skip and a rerun reuses.
func (d directory) put(ctx context.Context, name string, data []byte, batch *seam.Batch) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := batch.Check(); err != nil {
		return err
	}
	return statefile.Write(filepath.Join(string(d), name), data)
}
