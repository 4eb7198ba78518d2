package segment

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// PruneRequest describes a prune.
type PruneRequest struct {
	State   statefile.Dir
	Dataset string    // "" for all
	Before  time.Time // rows dated up to this are old
	DryRun  bool
	// Pending returns, by dataset, the numbers of the rows that a destination awaits. It is called
	// under the ingest lock, so that it sees every row that the prune does. A dry run takes no lock.
	Pending func(context.Context) (map[string]*roaring64.Bitmap, error)
	// Removed is told of each segment's rows that were removed, or would be. It may be nil.
	Removed func(dataset string, rows *roaring64.Bitmap)
}

// PruneResult counts rows.
type PruneResult struct {
	Removed int64 `json:"removed"`
	Pending int64 `json:"pending"` // old, but kept
	Recent  int64 `json:"recent"`
	DryRun  bool  `json:"dry_run"`
}

// Prune removes old rows from hypkit's own segments. An unreadable segment fails alone.
func Prune(ctx context.Context, request PruneRequest) (PruneResult, error) {
	p := pruner{
		PruneRequest: request,
		space:        workspace{state: request.State, dryRun: request.DryRun},
		result:       PruneResult{DryRun: request.DryRun},
	}
	err := p.run(ctx)
	if errors.Is(err, syscall.ENOSPC) {
		err = fault.WithHint(err, "A segment that also has rows to keep must be written again, which takes room. "+
			"Free as much as the largest one holds, or give a shorter age, so that whole segments go.")
	}
	return p.result, err
}

type pruner struct {
	PruneRequest
	space  workspace
	result PruneResult
	reader reader
}

func (p *pruner) run(ctx context.Context) error {
	listing, err := cache.List(p.State)
	if err != nil {
		return err
	}
	var own []*cache.Partition
	for _, partition := range listing.Partitions {
		if partition.Own && (p.Dataset == "" || p.Dataset == partition.Dataset.Name) {
			own = append(own, partition)
		}
	}
	p.space.sweep()
	if len(own) == 0 {
		return nil
	}
	if !p.DryRun {
		unlock, err := p.State.Lock(ctx, statefile.IngestLock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	pending, err := p.Pending(ctx)
	if err != nil {
		return err
	}
	var faults error
	for _, partition := range own {
		err := p.pruneDataset(ctx, partition, pending[partition.Dataset.Name])
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		faults = errors.Join(faults, err)
	}
	return faults
}

// prunePlan says what becomes of one segment's rows.
type prunePlan struct {
	segment         cache.Segment
	old             *roaring64.Bitmap // the rows to remove
	pending, recent int64
}

func (p *pruner) pruneDataset(ctx context.Context, partition *cache.Partition, pending *roaring64.Bitmap) error {
	live, superseded, err := cache.ListSegments(partition.Dir)
	if err == nil && !p.DryRun {
		err = remove(superseded) // or deleting the segment that covers them would bring them back
	}
	if err != nil {
		return err
	}
	var plans []prunePlan
	var faults error
	for _, segment := range live {
		plan, err := p.plan(ctx, segment, pending)
		if err == nil {
			plans = append(plans, plan)
		}
		faults = errors.Join(faults, err)
	}
	// Segments that go whole come first. They make the room in which the others are written again.
	slices.SortStableFunc(plans, func(a, b prunePlan) int { return cmp.Compare(a.kept(), b.kept()) })
	if partition.Dataset.Name == catalog.Messages && !p.DryRun {
		plans, err = p.rememberMakingRoom(ctx, plans)
		if err != nil {
			return errors.Join(faults, err)
		}
	}
	for _, plan := range plans {
		faults = errors.Join(faults, p.apply(ctx, partition.Dataset.Name, plan))
	}
	return faults
}

func (p prunePlan) kept() int64 { return p.pending + p.recent }

func (p *pruner) plan(ctx context.Context, segment cache.Segment, pending *roaring64.Bitmap) (prunePlan, error) {
	plan := prunePlan{segment: segment, old: roaring64.New()}
	before := p.Before.UnixMicro()
	err := p.reader.scan(ctx, segment, []string{cache.TimeColumn}, func(number uint64, values [][]byte) error {
		switch {
		case len(values[0]) != 8: // every row has a time
			return unreadableError{segment.Path, errForeign}
		case int64(binary.LittleEndian.Uint64(values[0])) > before:
			plan.recent++
		case pending != nil && pending.Contains(number):
			plan.pending++
		default:
			plan.old.Add(number)
		}
		return nil
	})
	return plan, err
}

func (p *pruner) apply(ctx context.Context, dataset string, plan prunePlan) error {
	if !p.DryRun && !plan.old.IsEmpty() {
		if err := p.removeOld(ctx, plan); err != nil {
			return err
		}
	}
	p.result.Removed += int64(plan.old.GetCardinality())
	p.result.Pending += plan.pending
	p.result.Recent += plan.recent
	if p.Removed != nil {
		p.Removed(dataset, plan.old)
	}
	return nil
}

func (p *pruner) removeOld(ctx context.Context, plan prunePlan) error {
	segments := []cache.Segment{plan.segment}
	if plan.kept() == 0 {
		return remove(segments)
	}
	return replace(ctx, p.space, segments, plan.old.Contains)
}
