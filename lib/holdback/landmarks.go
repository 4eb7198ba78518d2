package holdback

import (
	"context"
	"slices"

	"hypkit/lib/cache"
)

// isRebuilt reports whether a partition has lost all its landmarks or has other rows in their place.
// Rows that were cached during a period could then have come back unrecognised.
func (h *History) isRebuilt(ctx context.Context, listing *cache.Listing) bool {
	for name, landmarks := range h.Landmarks {
		i := slices.IndexFunc(listing.Partitions, func(p *cache.Partition) bool { return p.Name == name })
		if i < 0 {
			return true
		}
		sampler := cache.Sampler{Watched: landmarks}
		err := listing.Partitions[i].Visit(ctx, sampler.See)
		if confirmed, contradicted := landmarks.Compare(sampler.Found); contradicted || !confirmed && err == nil || ctx.Err() != nil {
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

// renewLandmarks takes away every beginning if the cache was rebuilt, and makes way for fresh
// landmarks, which retention won't remove so soon.
func (h *History) renewLandmarks(ctx context.Context, listing *cache.Listing) {
	if h.isRebuilt(ctx, listing) {
		h.Since = nil
		for _, period := range h.Periods {
			period.Since = nil
		}
	}
	h.Landmarks = nil
}
