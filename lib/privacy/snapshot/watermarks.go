package snapshot

import (
	"maps"
	"math"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/watermark"
)

// passedRows says that HypAware's exporter has passed a partition's rows up to a number.
type passedRows struct {
	key       string // of the watermark in the history
	partition string
	upTo      uint64
}

// readWatermarks also returns, by partition, why one can't be read.
func readWatermarks(state statefile.Dir, past remembered, listing *cache.Listing) ([]passedRows, map[string]error) {
	var passed []passedRows
	errs := map[string]error{}
	sets, listErr := watermark.All(past.machine, past.history.ID)
	for _, partition := range listing.Partitions {
		if partition.Own {
			continue
		}
		errs[partition.Name] = listErr
		for _, set := range sets {
			mark, err := set.Read(partition)
			if err != nil {
				errs[partition.Name] = err
			} else if mark.LastByHypAware != nil {
				passed = append(passed, passedRows{set.Sink + " " + partition.Name, partition.Name, *mark.LastByHypAware})
			}
		}
		if startsFromNow(state, past, partition.Dataset, sets) {
			passed = append(passed, passedRows{"start " + partition.Name, partition.Name, math.MaxUint64})
		}
	}
	return passed, errs
}

// startsFromNow reports whether this is an open dataset that HypAware, while it was the exporter, never
// began to send, and hypkit has yet to take over.
func startsFromNow(state statefile.Dir, past remembered, dataset *catalog.Dataset, sets []*watermark.Set) bool {
	if !dataset.Open {
		return false
	}
	if shared := watermark.Shared(past.machine, past.history.ID); shared != nil {
		key := keyOf(enrol.Destination{Name: enrol.Central, URL: past.machine.URL}, past.history)
		return !shared.HasAny(dataset.Name) && !statefile.Exists(cursorPath(state, key))
	}
	hasBegun := slices.ContainsFunc(sets, func(set *watermark.Set) bool { return set.HasAny(dataset.Name) })
	return len(sets) > 0 && !hasBegun && !hasExported(state) // `hyp leave` left those
}

// newlyPassed returns a rule for each value that HypAware has given a watermark since the last look, and
// the values to remember.
func newlyPassed(all []passedRows, last map[string]uint64) (rules []*policy.Rule, seen map[string]uint64) {
	seen = maps.Clone(last)
	for _, passed := range all {
		if value, known := last[passed.key]; known && value == passed.upTo {
			continue
		}
		if seen == nil {
			seen = map[string]uint64{}
		}
		seen[passed.key] = passed.upTo
		rules = append(rules, &policy.Rule{Kind: policy.PassedByHypAware, Partition: passed.partition, UpTo: passed.upTo})
	}
	return rules, seen
}
