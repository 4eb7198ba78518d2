package cursor

import (
	"context"
	"errors"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/internal/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/privacy/watermark"
)

// Repair restores the cursors. The caller holds the export lock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const lost = "The destination will be sent every eligible row again, and a directory or S3 will then hold some " +
		"twice. Held-back history stays held back."
	if err := statefile.RestoreAll[ledger.File](report, state.CursorsDir(), lost); err != nil {
		return err
	}
	paths, err := statefile.SavedFiles(state.CursorsDir())
	for _, path := range paths {
		err = errors.Join(err, ledger.RepairArchive(path, lost, report))
	}
	return err
}

// RepairWatermarks replaces those of HypAware's watermarks that are damaged. The caller holds the export lock.
func RepairWatermarks(ctx context.Context, snap *snapshot.Snapshot, report *statefile.Repairs) error {
	c, err := Open(snap, enrol.Destination{Name: enrol.Central, URL: snap.Machine.URL})
	if err != nil {
		return err
	}
	sets, err := watermark.All(snap.Machine, snap.History.ID)
	for _, marks := range sets {
		for _, partition := range snap.Listing.Partitions {
			if _, damage := marks.Read(partition); statefile.IsDamage(damage) && !partition.Own {
				err = errors.Join(err, c.repairWatermark(ctx, marks, partition, report))
			}
		}
	}
	return err
}

// repairWatermark never starts from zero, which would send what HypAware passed over as local-only.
func (c *Cursor) repairWatermark(
	ctx context.Context, marks *watermark.Set, partition *cache.Partition, report *statefile.Repairs,
) error {
	if highest := highestDealtWith(c.ledger.Record(partition.Name)); highest > 0 {
		report.Add(marks.Path(partition), "Restored from hypkit's cursor.")
		return marks.Replace(partition, watermark.Value{Seq: highest})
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
	report.Add(marks.Path(partition),
		"Its value was never seen, so the partition starts from now. `hyp-replay` can send earlier rows.")
	return marks.Replace(partition, watermark.Value{Seq: highest, LastByHypAware: &highest})
}
