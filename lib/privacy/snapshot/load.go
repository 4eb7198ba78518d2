package snapshot

import (
	"context"
	"errors"
	"slices"
	"time"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
)

// load reads everything and notices what has changed, in memory. edit is what hyp-policy has just
// changed, or nil. Where a file can't be read, its last good value stands, and Damage says so.
//
// Writers write in the opposite order, so a reader with no lock errs toward sending too little.
func load(ctx context.Context, state statefile.Dir, mode Mode, edit *draft) (*Snapshot, *unsaved) {
	watch := &statefile.Watch{}
	past, pastErr := readRemembered(ctx, state, mode, watch)
	joins := edit.assume(past.machine)
	owned, settingsErr := readSettings(state, watch, past.machine, past.history.Last)
	if !mode.writes() {
		owned = edit.preview(owned, past.memory)
	}
	imported, importsErr := added.Load(state)
	listing, listErr := cache.List(state)
	taken := time.Now()

	// The watermarks come before the index reads the cache, which then has seen every row that they pass.
	passed, watermarkErrs := readWatermarks(state, past, listing)
	disk := dirs.NewResolver(past.memory, owned.Marks)
	followUnlisted(disk, past.history.Last.Marks, owned.Marks)
	options := sessions.CatchUpOptions{Now: taken, SkipCalls: mode == Counting}
	cacheErr := past.index.CatchUp(ctx, listing, disk, options)
	lookErr := lookForMarks(disk, past, owned.Marks, mode)

	now, notices, storeErr := owned.settle(state, past, imported, importsErr)
	s := &Snapshot{
		State: state, Taken: taken, Policy: now, History: past.history, Machine: past.machine,
		Clients: clientsOf(past, now, imported), Listing: listing, Index: past.index,
		Damage:        errors.Join(pastErr, settingsErr, listErr, cacheErr, lookErr, storeErr),
		WatermarkErrs: watermarkErrs, Notices: notices, disk: disk, watch: watch, joins: joins,
	}
	changes := &unsaved{
		historyOnDisk: past.historyOnDisk, isUpgraded: past.isUpgraded, memory: !past.hasMemory || past.isUpgraded,
		store: owned.lacksStore, forgets: edit.forgets(),
	}
	if s.Damage == nil {
		changes.log = describeChanges(past.history.Last, now)
		s = withCutoffs(*s, edit, passed, mode)
	}
	return s, changes
}

// followUnlisted keeps a directory marked that was renamed before its old name was taken off the list.
func followUnlisted(disk *dirs.Resolver, before, now []policy.Mark) {
	if slices.Equal(before, now) {
		return
	}
	stillListed := withholdingDirs(now)
	for _, mark := range before {
		if mark.Class.Withholds() && !sorted.Has(stillListed, mark.Dir) {
			disk.KeepFollowing(mark.Dir, mark.Class)
		}
	}
}

// lookForMarks looks below each new mark, and in the directories of rows that may be pending.
func lookForMarks(disk *dirs.Resolver, past remembered, marks []policy.Mark, mode Mode) error {
	defer disk.Finish()
	newMarks := sorted.Without(withholdingDirs(marks), withholdingDirs(past.history.Last.Marks))
	for _, dir := range newMarks {
		disk.LookBelow(dir)
	}
	if !mode.writes() && len(newMarks) == 0 {
		return nil
	}
	cwds, err := past.index.DirsToLookAt(time.Now(), len(newMarks) > 0)
	for _, cwd := range cwds {
		disk.LookAtCwd(cwd)
	}
	return err
}

// withholdingDirs returns them sorted.
func withholdingDirs(marks []policy.Mark) (dirs []string) {
	for _, mark := range marks {
		if mark.Class.Withholds() {
			dirs = append(dirs, mark.Dir)
		}
	}
	return sorted.Union(dirs)
}
