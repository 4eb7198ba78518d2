// Package repair puts back the last good state. Where that is not known, it keeps more local.
package repair

import (
	"context"
	"errors"
	"path/filepath"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Run repairs what it can. Its error names what is still damaged.
func Run(ctx context.Context, state statefile.Dir, notify func(notes []string)) (statefile.Repairs, error) {
	report := statefile.Repairs{}
	err := locked(ctx, state, statefile.PolicyLock, func() error { return repairPolicy(ctx, state, &report) })
	var view *seam.View
	if err == nil {
		view, err = seam.Open(ctx, state, seam.Writing)
	}
	if err == nil {
		notify(view.Notes)
		err = errors.Join(
			locked(ctx, state, statefile.ExportLock, func() error { return cursor.Repair(ctx, view, &report) }),
			locked(ctx, state, statefile.ReplayLock, func() error {
				return statefile.RestoreAll[ledger.File](&report, ledger.ReplayDir(state), "A replay will start from its first row, and status won't know which rows were replayed.")
			}),
			view.Verify(),
		)
	}
	for _, repair := range report {
		err = errors.Join(err, journal.Append(ctx, state, journal.Changes("repaired "+repair.Path)...))
	}
	return report, err
}

func locked(ctx context.Context, state statefile.Dir, lock statefile.Lock, do func() error) error {
	unlock, err := state.Lock(ctx, lock)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

func repairPolicy(ctx context.Context, state statefile.Dir, report *statefile.Repairs) error {
	listing, err := cache.List(state)
	if err = errors.Join(err, enrol.Repair(state, report)); err != nil {
		return err
	}
	machine, _ := enrol.Load(state, nil) // what is left is HypAware's, and shows later
	history, known, err := holdback.Repair(ctx, state, listing, holdback.IsExpected(state, machine), report)
	if err != nil {
		return err
	}
	s := stores{state, history.Last, known, report}
	return errors.Join(s.repairClients(ctx, machine), s.repairDirs(), s.repairReview(), repairPurges(ctx, state, listing, report))
}

// repairPurges finds a damaged marker's session from the hash that is its name.
func repairPurges(ctx context.Context, state statefile.Dir, listing *cache.Listing, report *statefile.Repairs) error {
	paths, err := policy.PurgeMarkers(state)
	damaged := map[string]string{}
	for _, path := range paths {
		if _, err := statefile.Read(path, &policy.Purge{}); err != nil {
			damaged[filepath.Base(path)] = path
		}
	}
	for _, partition := range listing.Partitions {
		if err != nil || len(damaged) == 0 {
			return err
		}
		var marker policy.Purge
		failed := partition.Visit(ctx, func(row *cache.Row) {
			if session := row.Origin().Session; session != marker.Session {
				marker.Session = session
				if path, ok := damaged[marker.Name()]; ok {
					delete(damaged, marker.Name())
					report.Add(path, "Written again for the cached session that its name stands for, which stays withheld.")
					err = errors.Join(err, statefile.Replace(path, marker))
				}
			}
		})
		err = errors.Join(err, failed)
	}
	for _, path := range damaged {
		if err == nil {
			report.Add(path, "Set aside, since no cached row is of the session that its name stands for.")
			err = statefile.SetAside(path)
		}
	}
	return err
}
