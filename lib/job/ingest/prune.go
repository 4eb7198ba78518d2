package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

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
	// under the ingest lock, so that it sees every row that the prune does.
	Pending func(context.Context) (map[string]*roaring64.Bitmap, error)
}

// PruneResult counts rows.
type PruneResult struct {
	Removed int64 `json:"removed"`
	Pending int64 `json:"pending"` // old, but kept
	Recent  int64 `json:"recent"`
	DryRun  bool  `json:"dry_run"`
}

var agePattern = regexp.MustCompile(`^([0-9]{1,9})([smhdw])$`)

// ParseAge reads an age such as 30d, 12h or 2w.
func ParseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
	if match := agePattern.FindStringSubmatch(text); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64)
		if unit := units[match[2]]; time.Duration(count) <= 200*365*day/unit {
			return time.Duration(count) * unit, nil
		}
	}
	return 0, fault.New(fault.Usage, "an age is a whole number and a unit, such as 30d: s, m (minutes), h, d or w, up to 200 years")
}

// Prune removes old rows from hyp-ingest's own segments. An unreadable segment fails alone.
func Prune(ctx context.Context, request PruneRequest) (PruneResult, error) {
	p := pruner{PruneRequest: request, result: PruneResult{DryRun: request.DryRun}}
	listing, err := cache.List(request.State)
	if err != nil {
		return p.result, err
	}
	var own []*cache.Partition
	for _, partition := range listing.Partitions {
		if partition.Own && (request.Dataset == "" || request.Dataset == partition.Dataset.Name) {
			own = append(own, partition)
		}
	}
	if !request.DryRun {
		sweepStaging(request.State)
	}
	if len(own) == 0 {
		return p.result, nil
	}
	unlock, err := request.State.Lock(ctx, statefile.IngestLock)
	if err != nil {
		return p.result, err
	}
	defer unlock()
	pending, err := request.Pending(ctx)
	if err != nil {
		return p.result, err
	}
	for _, partition := range own {
		err = errors.Join(err, p.pruneDataset(ctx, partition.Dir, pending[partition.Dataset.Name]))
		if ctx.Err() != nil {
			return p.result, context.Cause(ctx)
		}
	}
	return p.result, err
}

type pruner struct {
	PruneRequest
	result PruneResult
	reader segmentReader
}

func (p *pruner) pruneDataset(ctx context.Context, dir string, pending *roaring64.Bitmap) error {
	live, superseded, err := cache.ListSegments(dir)
	if err == nil && !p.DryRun {
		err = remove(superseded) // or deleting the segment that covers them would bring them back
	}
	if err != nil {
		return err
	}
	for _, segment := range live {
		err = errors.Join(err, p.pruneSegment(ctx, segment, pending))
	}
	return err
}

func (p *pruner) pruneSegment(ctx context.Context, segment cache.Segment, pending *roaring64.Bitmap) error {
	old, cutoff := roaring64.New(), p.Before.UnixMicro()
	var awaited, recent int64
	err := p.reader.scan(ctx, segment, cache.TimeColumn, func(number uint64, values [][]byte) error {
		switch {
		case int64(binary.LittleEndian.Uint64(values[0])) > cutoff:
			recent++
		case pending != nil && pending.Contains(number):
			awaited++
		default:
			old.Add(number)
		}
		return nil
	})
	switch {
	case err != nil, p.DryRun, old.IsEmpty():
	case awaited+recent == 0:
		err = remove([]cache.Segment{segment})
	default:
		err = replace(ctx, p.State, []cache.Segment{segment}, old.Contains)
	}
	if err == nil {
		p.result.Removed += int64(old.GetCardinality())
		p.result.Pending += awaited
		p.result.Recent += recent
	}
	return err
}
