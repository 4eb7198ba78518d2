package segment

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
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
	if partition.Dataset.Name == catalog.Messages && !p.DryRun {
		if err := p.rememberPartIDs(ctx, plans); err != nil {
			return errors.Join(faults, err)
		}
	}
	for _, plan := range plans {
		err := p.apply(ctx, plan)
		if err == nil && p.Removed != nil {
			p.Removed(partition.Dataset.Name, plan.old)
		}
		faults = errors.Join(faults, err)
	}
	return faults
}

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

func (p *pruner) apply(ctx context.Context, plan prunePlan) error {
	if !p.DryRun && !plan.old.IsEmpty() {
		if err := p.removeOld(ctx, plan); err != nil {
			return err
		}
	}
	p.result.Removed += int64(plan.old.GetCardinality())
	p.result.Pending += plan.pending
	p.result.Recent += plan.recent
	return nil
}

func (p *pruner) removeOld(ctx context.Context, plan prunePlan) error {
	segments := []cache.Segment{plan.segment}
	if plan.pending+plan.recent == 0 {
		return remove(segments)
	}
	return replace(ctx, p.space, segments, plan.old.Contains)
}

// prunedPath is the index of the part ids of all the messages that were ever pruned.
func prunedPath(state statefile.Dir) string { return state.HypkitPath("pruned-part-ids") }

// rememberPartIDs adds the rows that are about to go to the index of pruned ones. Their transcripts
// may be read again, after a fork or a rewrite, and must not bring them back.
func (p *pruner) rememberPartIDs(ctx context.Context, plans []prunePlan) error {
	var shrinking []prunePlan
	for _, plan := range plans {
		if !plan.old.IsEmpty() {
			shrinking = append(shrinking, plan)
		}
	}
	if len(shrinking) == 0 {
		return nil
	}
	built, err := buildIndex(p.space, func(add func(xxh3.Uint128)) error {
		if err := p.listPruned(add); err != nil {
			return err
		}
		return p.listOld(ctx, shrinking, add)
	})
	if err != nil {
		return err
	}
	defer built.file.close()
	if err := built.file.Sync(); err != nil {
		return err
	}
	return built.file.publish(prunedPath(p.State))
}

func (p *pruner) listPruned(add func(xxh3.Uint128)) error {
	earlier, err := openIndex(prunedPath(p.State))
	if err != nil {
		return nil // there is none, or none worth keeping
	}
	defer earlier.file.Close() //nolint:errcheck // only read
	return earlier.each(add)
}

func (p *pruner) listOld(ctx context.Context, plans []prunePlan, add func(xxh3.Uint128)) error {
	for _, plan := range plans {
		err := p.reader.scan(ctx, plan.segment, []string{partIDColumn}, func(number uint64, values [][]byte) error {
			if plan.old.Contains(number) {
				add(xxh3.Hash128(values[0]))
			}
			return nil
		})
		if _, damaged := errors.AsType[unreadableError](err); err != nil && !damaged {
			return err // a damaged segment doesn't stop the others from being pruned
		}
	}
	return nil
}
