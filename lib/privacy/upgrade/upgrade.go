// Package upgrade brings state that an earlier release wrote into the present form. Nothing that it held
// back may leave. It is the one step between reading the state and judging by it, so no other package
// knows an old format.
//
// Every command converts in memory. A writing one then saves the history last, so a kill before that
// leaves the old state in force, and a kill after it leaves only files that nothing reads.
package upgrade

import (
	"context"
	"errors"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/sessions"
)

// State is what has been read of a state directory.
type State struct {
	Dir        statefile.Dir
	Machine    *enrol.Machine
	History    *cutoff.History
	HistoryErr error // why it couldn't be read in its present form
	Memory     *dirs.Memory
	Index      *sessions.Index
}

// Upgrade converts the state in place, and reports whether it must then be saved whole and RemoveOldFiles
// called. Its error is HistoryErr, unless age was all that was wrong. isRepairing lets a list of rows be damaged.
func (s State) Upgrade(ctx context.Context, isRepairing bool) (isChanged bool, err error) {
	if s.HistoryErr != nil {
		var file HistoryFile
		if _, err := statefile.Load(cutoff.Path(s.Dir), &file); err != nil || file.Old == nil {
			return false, s.HistoryErr
		}
		return true, s.upgradeHistory(ctx, file.Old, isRepairing)
	}
	if s.Memory.Version.Version < dirs.MemoryVersion {
		s.upgradeMemory()
		return true, nil
	}
	return HasOldFiles(s.Dir), nil
}

func (s State) upgradeHistory(ctx context.Context, old *History, isRepairing bool) error {
	*s.History = *old.convert(s.Machine)
	s.Memory.Add(old.Last.Marks.memory())
	s.upgradeMemory()
	listing, listErr := cache.List(s.Dir)
	rows := carrier{State: s.Dir, Listing: listing, Index: s.Index, Now: time.Now(), Repairing: isRepairing}
	cutoffs, err := rows.carryRows(ctx, old, s.History.Cutoffs)
	s.History.Cutoffs = cutoffs
	return errors.Join(listErr, err)
}

// upgradeMemory finds what is now remembered of a mark when it is made: the checkouts below it, their
// worktrees, and their names. It also takes the device's number out of the identities of directories.
func (s State) upgradeMemory() {
	withoutDevice(s.Memory.Identities)
	withoutDevice(s.Memory.Moved)
	disk := dirs.NewResolver(s.Memory, s.History.Last.Marks)
	disk.LookBelowAllMarks()
	disk.Finish()
	s.Memory.Version.Version = dirs.MemoryVersion
}

func withoutDevice[V any](byIdentity map[string]V) {
	for identity, value := range byIdentity {
		if fields := strings.Fields(identity); len(fields) == 3 {
			delete(byIdentity, identity)
			byIdentity[fields[1]+" "+fields[2]] = value
		}
	}
}
