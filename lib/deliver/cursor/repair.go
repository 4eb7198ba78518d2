package cursor

import (
	"context"
	"errors"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

// Repair mends the cursors, and HypAware's watermarks. The caller holds the export lock.
func Repair(ctx context.Context, view *seam.View, report *statefile.Repairs) error {
	const lost = "The destination will be sent every eligible row again, and a blob store will then hold some twice. Held-back history stays held back."
	err := statefile.RestoreAll[ledger.File](report, Dir(view.State), lost)
	if err != nil || view.Machine.URL == "" {
		return err
	}
	c, err := Open(view, enrol.Destination{Name: enrol.Central, URL: view.Machine.URL})
	if err != nil || c.theirs == nil {
		return err
	}
	for _, partition := range view.Listing.Partitions {
		if _, _, damage := c.theirs.read(partition); damage != nil && !partition.Own {
			err = errors.Join(err, c.repairWatermark(ctx, partition, report))
		}
	}
	return err
}

// repairWatermark never starts from zero, which would send what HypAware passed over as local-only.
func (c *Cursor) repairWatermark(ctx context.Context, partition *cache.Partition, report *statefile.Repairs) error {
	path, record := c.theirs.path(partition), c.Of(partition.Name)
	if known := record.Watermark; known != nil && highestPassed(record) > 0 {
		report.Add(path, "Restored from hypkit's cursor.")
		return statefile.Replace(path, c.theirs.signed(highestPassed(record), 0, known.Seen))
	}
	var highest uint64
	err := partition.Visit(ctx, func(row *cache.Row) {
		if row.Key < cache.Unnumbered {
			highest = max(highest, row.Key)
		}
	})
	if err != nil {
		return err
	}
	report.Add(path, "Its value was never seen, so the partition starts from now. `hyp-replay` can send earlier rows.")
	return statefile.Replace(path, newWatermark(highest, 0))
}
