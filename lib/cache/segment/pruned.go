package segment

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
)

// prunedPath is the index of the part ids of all the messages that were ever pruned.
func prunedPath(state statefile.Dir) string { return state.HypkitPath("pruned-part-ids") }

// rememberMakingRoom is rememberPartIDs for a disk that may be full. Until there is room, it carries out
// the plans that remove a whole segment, and holds their part ids in memory. It returns the other plans.
func (p *pruner) rememberMakingRoom(ctx context.Context, plans []prunePlan) ([]prunePlan, error) {
	var gone []xxh3.Uint128
	for {
		err := p.rememberPartIDs(ctx, plans, gone)
		if !errors.Is(err, syscall.ENOSPC) || len(plans) == 0 || plans[0].kept() > 0 {
			return plans, err
		}
		err = p.listOld(ctx, plans[:1], func(key xxh3.Uint128) { gone = append(gone, key) })
		if err == nil {
			err = p.apply(ctx, catalog.Messages, plans[0])
		}
		if err != nil {
			return nil, err
		}
		plans = plans[1:]
	}
}

// rememberPartIDs adds the rows that are about to go to the index of pruned ones. Their transcripts
// may be read again, after a fork or a rewrite, and must not bring them back.
func (p *pruner) rememberPartIDs(ctx context.Context, plans []prunePlan, gone []xxh3.Uint128) error {
	var shrinking []prunePlan
	for _, plan := range plans {
		if !plan.old.IsEmpty() {
			shrinking = append(shrinking, plan)
		}
	}
	if len(shrinking)+len(gone) == 0 {
		return nil
	}
	built, err := buildIndex(p.space, func(add func(xxh3.Uint128)) error {
		for _, key := range gone {
			add(key)
		}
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

// PrunedSize returns a number that grows whenever a prune removes messages.
func PrunedSize(state statefile.Dir) int64 {
	info, err := os.Stat(prunedPath(state))
	if err != nil {
		return 0
	}
	return info.Size()
}
