package seam

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// Configured returns the sources that either config layer names.
func (v *View) Configured() []string {
	return policy.SortedSet(append(v.Machine.Local.Sources(), v.Managed...))
}

// Sources returns the configured sources and the cached ones. An unreadable partition might hold any.
func (v *View) Sources(ctx context.Context) []string {
	var mu sync.Mutex
	sources := v.Configured()
	for _, partition := range v.Listing.Partitions {
		err := partition.Read(nil, func(t *cache.Table) error {
			return t.Scan(ctx, cache.Pieces(t.Files), cache.Workers(), func(rows iter.Seq[*cache.Row]) error {
				seen := map[string]bool{}
				for row := range rows {
					seen[row.Origin().Source] = true
				}
				mu.Lock()
				defer mu.Unlock()
				for source := range seen {
					sources = append(sources, Answerable(partition.Dataset, source)...)
				}
				return nil
			})
		})
		if err != nil {
			sources = append(sources, catalog.Sources...)
			if _, named, ok := strings.Cut(partition.Name, "/source="); ok && !strings.Contains(named, "/") {
				sources = append(sources, catalog.ClientID(named))
			}
		}
	}
	return policy.SortedSet(sources)
}

// Answerable returns the sources whose opt-out would withhold a row from the given one.
func Answerable(dataset *catalog.Dataset, source string) []string {
	if source == "" {
		return dataset.Owners
	}
	return []string{source}
}

// Client returns the id that a user's word stands for. An unknown one is refused, since opting it
// out would protect nothing.
func (v *View) Client(ctx context.Context, word string) (string, error) {
	id := catalog.ClientID(word)
	if id == "" {
		return "", fault.New(fault.Usage, "the client is empty\n`hyp-policy client` lists the clients.")
	}
	known := slices.Concat(catalog.Sources, v.Stored)
	if !slices.Contains(known, id) {
		known = append(known, v.Sources(ctx)...)
	}
	if slices.Contains(known, id) {
		return id, nil
	}
	distance := func(source string) int {
		if strings.HasPrefix(id, source) || strings.HasPrefix(source, id) {
			return 1
		}
		return levenshtein.ComputeDistance(id[:min(len(id), 64)], source[:min(len(source), 64)])
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return "", fault.New(fault.Usage, "unknown client %.64q; did you mean %q?\n`hyp-policy client` lists the clients.", word, nearest)
}
