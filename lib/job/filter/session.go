package filter

import (
	"context"
	"errors"
	"strings"
	"sync"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// ErrNoSession means that no known session has an id that begins so.
var ErrNoSession = errors.New("no session here has an id that begins with")

// FindSession returns the id of the one session that a prefix stands for, among those that are cached or
// marked, or else among those that have been pruned.
func FindSession(ctx context.Context, snap *snapshot.Snapshot, prefix string) (string, error) {
	if strings.TrimSpace(prefix) == "" {
		return "", fault.New(fault.Usage, "the session id is empty")
	}
	family, err := snap.Index.Family(policy.KeyOf(prefix))
	if err != nil {
		return "", err
	}
	if len(family.Places) > 0 {
		return prefix, nil
	}
	ids, unreadable := knownSessions(ctx, snap)
	id, err := ChooseSession(ids, prefix)
	if id != prefix && unreadable != nil {
		return "", fault.WithHint(unreadable, "While a part of the cache can't be read, give a session's whole id.")
	}
	if !errors.Is(err, ErrNoSession) {
		return id, err
	}
	ids, err = snap.Index.IDs()
	if err != nil {
		return "", err
	}
	return ChooseSession(ids, prefix)
}

// ChooseSession returns the id that is the prefix, or else the only one that begins with it in any case.
func ChooseSession(ids []string, prefix string) (string, error) {
	const hint = "`hyp-status sessions` lists the sessions."
	var matches []string
	for _, id := range ids {
		if id == prefix {
			return id, nil
		}
		if id != "" && strings.HasPrefix(strings.ToLower(id), strings.ToLower(strings.TrimSpace(prefix))) {
			matches = append(matches, id)
		}
	}
	matches = sorted.Union(matches)
	switch len(matches) {
	case 0:
		return "", fault.WithHint(fault.New(fault.UnknownID, "%w %.80q", ErrNoSession, prefix), hint)
	case 1:
		return matches[0], nil
	}
	err := fault.New(fault.Ambiguous, "%d sessions have an id that begins with %.80q, such as %.80q and %.80q",
		len(matches), prefix, matches[0], matches[1])
	return "", fault.WithHint(err, "Give more of the id. "+hint)
}

func knownSessions(ctx context.Context, snap *snapshot.Snapshot) (ids []string, failed error) {
	settings := snap.Policy
	var mu sync.Mutex
	ids = sorted.Union(settings.Sessions, settings.Recalled)
	for _, partition := range snap.Listing.Partitions {
		err := partition.Read(func(table *cache.Table) error {
			files, err := table.Files(nil)
			if err != nil {
				return err
			}
			last := make([]*cache.Origin, cache.Workers())
			return table.Scan(ctx, files, len(last), func(worker int, row *cache.Row) error {
				if row.Origin != last[worker] {
					last[worker] = row.Origin
					mu.Lock()
					defer mu.Unlock()
					ids = append(ids, row.Origin.Session)
				}
				return nil
			})
		})
		if err != nil {
			failed = errors.Join(failed, partition.Failed(err))
		}
	}
	return ids, failed
}
