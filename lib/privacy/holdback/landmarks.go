package holdback

import (
	"context"
	"maps"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

// isRebuilt reports whether a partition has other rows in its landmarks' places, or has lost them all.
// Rows that were cached during a period could then have come back unrecognised. A lesser dataset
// may simply have been dropped, so its loss counts only where there are no messages to go by.
func (h *History) isRebuilt(ctx context.Context, listing *cache.Listing) bool {
	isMessages := func(name string) bool { return strings.Contains(name+"/", "/"+catalog.Messages+"/") }
	hasMessages := slices.ContainsFunc(slices.Collect(maps.Keys(h.Landmarks)), isMessages)
	for name, landmarks := range h.Landmarks {
		var err error
		sampler := cache.Sampler{Watched: landmarks}
		if i := slices.IndexFunc(listing.Partitions, func(p *cache.Partition) bool { return p.Name == name }); i >= 0 {
			err = listing.Partitions[i].Visit(ctx, sampler.See)
		}
		confirmed, contradicted := landmarks.Compare(sampler.Found)
		if lost := !confirmed && err == nil; contradicted || lost && (isMessages(name) || !hasMessages) || ctx.Err() != nil {
			return true
		}
	}
	return false
}

// AddLandmarks samples each partition that has none, while anything has a beginning to lose.
func (h *History) AddLandmarks(ctx context.Context, listing *cache.Listing) {
	if len(h.Since) == 0 && !slices.ContainsFunc(h.Periods, func(p *Period) bool { return len(p.Since) > 0 }) {
		h.Landmarks = nil
		return
	}
	for _, partition := range listing.Partitions {
		var sampler cache.Sampler
		if h.Landmarks[partition.Name] == nil && partition.Sample(ctx, &sampler) == nil && sampler.Sample() != nil {
			if h.Landmarks == nil {
				h.Landmarks = map[string]cache.Witnesses{}
			}
			h.Landmarks[partition.Name] = sampler.Sample()
		}
	}
}

// DropLandmarks makes way for fresh ones, which retention won't remove so soon. With check, it first
// takes away every beginning if they show that the cache was rebuilt.
func (h *History) DropLandmarks(ctx context.Context, listing *cache.Listing, check bool) {
	if check && h.isRebuilt(ctx, listing) {
		h.Since = nil
		for _, period := range h.Periods {
			period.Since = nil
		}
	}
	h.Landmarks = nil
}
