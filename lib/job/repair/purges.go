package repair

import (
	"context"
	"errors"
	"path/filepath"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// repairPurges finds a damaged marker's session from the hash that is its name.
func repairPurges(ctx context.Context, state statefile.Dir, listing *cache.Listing, report *statefile.Repairs) error {
	paths, err := policy.PurgeMarkers(state)
	damaged := map[string]string{} // paths, by name
	for _, path := range paths {
		if _, err := statefile.Read(path, &policy.Purge{}); statefile.IsDamage(err) {
			damaged[filepath.Base(path)] = path
		}
	}
	if err != nil || len(damaged) == 0 {
		return err
	}
	markers, err := cachedMarkers(ctx, listing)
	for name, path := range damaged {
		marker, isCached := markers[name]
		switch {
		case isCached:
			report.Add(path, "Written again for the cached session that its name stands for, which stays withheld.")
			err = errors.Join(err, statefile.Replace(path, marker))
		case err == nil:
			report.Add(path, "Put aside, since no cached row is of the session that its name stands for.")
			err = statefile.Quarantine(path)
		}
	}
	return err
}

// cachedMarkers returns the marker that each cached session would have, by its name.
func cachedMarkers(ctx context.Context, listing *cache.Listing) (markers map[string]policy.Purge, err error) {
	markers = map[string]policy.Purge{}
	var marker policy.Purge
	for _, partition := range listing.Partitions {
		err = errors.Join(err, partition.Visit(ctx, func(row *cache.Row) {
			if row.Origin.Session != marker.Session {
				marker.Session = row.Origin.Session
				markers[marker.Name()] = marker
			}
		}))
	}
	return markers, err
}
