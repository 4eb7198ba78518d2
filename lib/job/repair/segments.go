package repair

import (
	"context"
	"errors"
	"syscall"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/sessions"
)

// damagedSegment is one of hypkit's own that can't be read, and not for want of permission.
type damagedSegment struct {
	partition string
	path      string
	unit      uint64
	cause     error
}

// findDamagedSegments reads each segment whole.
func findDamagedSegments(ctx context.Context, state statefile.Dir) (damaged []damagedSegment, failed error) {
	listing, failed := cache.List(state)
	for _, partition := range listing.Partitions {
		if !partition.Own {
			continue
		}
		table, err := partition.Open()
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		files, _ := table.Files(nil) // only HypAware's tables have anything to read for this
		for _, file := range files {
			err := table.Verify(ctx, file)
			_, isOfSystem := errors.AsType[syscall.Errno](err)
			if isOfSystem && !errors.Is(err, syscall.EIO) || errors.Is(err, cache.ErrRewritten) || ctx.Err() != nil {
				failed = errors.Join(failed, err)
			} else if err != nil {
				damaged = append(damaged, damagedSegment{partition.Name, table.Path(file), file.Unit, err})
			}
		}
	}
	return damaged, failed
}

// repairSegments sets each damaged segment aside, since it holds up every other row of its dataset. The
// caller holds the ingest lock.
func repairSegments(ctx context.Context, state statefile.Dir, report *statefile.Repairs) error {
	damaged, failed := findDamagedSegments(ctx, state)
	index, _, _ := sessions.Open(state) // if it is damaged too, it knows no counts
	for _, segment := range damaged {
		count := "Its rows"
		if rows, isKnown := index.RowsOf(segment.partition, segment.unit); isKnown {
			count = "Its " + humanize.Comma(rows) + " rows"
		}
		if err := statefile.Quarantine(segment.path); err != nil {
			return errors.Join(failed, err)
		}
		report.Add(segment.path, "It can't be read, and is set aside. "+count+" are out of the cache. `hyp-import` "+
			"records again those whose transcript is still here, and none goes to a destination that had it. "+
			"Any that came from `hyp-ingest` must be given to it again.")
	}
	return failed
}
