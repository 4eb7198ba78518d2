package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/journal"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/upgrade"
)

// loading is a snapshot in the making.
type loading struct {
	*Snapshot
	edit *draft // what hyp-policy has just changed, or nil

	now       cutoff.Seen // the policy of this moment, until it becomes history.Last
	memory    *dirs.Memory
	old       *upgrade.History // nil unless the state is of version 1
	hasMemory bool             // on disk
	onDisk    *cutoff.History  // nil if there is none of the present version
	needStore bool             // the upgrade rule applies
	log       []string
}

// load reads everything and notices what has changed, in memory.
func load(ctx context.Context, state statefile.Dir, mode Mode, edit *draft) *loading {
	l := &loading{Snapshot: &Snapshot{state: state, mode: mode}, edit: edit}
	// Writers write in the opposite order, so a reader with no lock errs toward sending too little.
	rememberedErr := l.readRemembered()
	settingsErr := l.readSettings()
	l.taken = time.Now()
	watermarks := l.readWatermarks()
	l.resolver = dirs.NewResolver(l.memory, l.now.Marks)
	l.followUnlisted()
	cacheErr := l.readCache(ctx)
	l.damage = errors.Join(rememberedErr, settingsErr, cacheErr)

	l.applyUpgradeRule()
	l.damage = errors.Join(l.damage, l.checkClientIDs())
	l.now.Clients = sorted.Without(l.now.Stored, l.machine.Managed())
	if l.damage == nil {
		l.addCutoffs()
		l.addWatermarkCutoffs(watermarks)
		l.log = describeChanges(l.history.Last, l.now, l.log)
	}
	l.history.Last = l.now
	return l
}

// readRemembered reads what earlier commands saved, and the enrolment, which says what to expect of that.
func (l *loading) readRemembered() error {
	var file upgrade.HistoryFile
	var memoryErr, indexErr, machineErr error
	var hasIndex bool
	l.memory, l.hasMemory, memoryErr = dirs.Load(l.state)
	upgrade.Identities(l.memory)
	hasHistory, historyErr := l.watch.Load(cutoff.Path(l.state), &file)
	l.index, hasIndex, indexErr = sessions.Open(l.state)
	l.machine, machineErr = enrol.Load(l.state, &l.watch)

	l.history = cutoff.NewHistory()
	switch {
	case historyErr != nil:
	case !hasHistory && HistoryIsExpected(l.state, l.machine, l.index):
		historyErr = vanished(cutoff.Path(l.state))
	case file.Old != nil:
		l.old = file.Old
		l.history = l.old.Convert(l.machine)
		l.memory.Add(l.old.Memory())
	case file.Current != nil:
		l.history = new(*file.Current)
		if statefile.Exists(cutoff.Path(l.state)) {
			l.onDisk = file.Current
		}
		if !l.hasMemory {
			memoryErr = vanished(dirs.Path(l.state))
		}
		if !hasIndex {
			indexErr = vanished(sessions.Path(l.state))
		}
	}
	return errors.Join(historyErr, memoryErr, indexErr, machineErr)
}

func vanished(path string) error { return &statefile.Damaged{Path: path, Cause: statefile.ErrVanished} }

// HistoryIsExpected reports whether commands have left other state, so that a missing history was lost.
func HistoryIsExpected(state statefile.Dir, machine *enrol.Machine, index *sessions.Index) bool {
	return index.ExpectsHistory() || machine.By == enrol.ByHypkit || len(machine.Stores) > 0 ||
		hasExported(state) || upgrade.HasOldFiles(state) || hasSegments(state)
}

// hasSegments reports whether hyp-import or hyp-ingest has recorded rows, which may have had marks of their own.
func hasSegments(state statefile.Dir) bool {
	segments, _ := fs.Glob(os.DirFS(state.Path("cache", "segments")), "*/*.parquet")
	return len(segments) > 0
}

func hasExported(state statefile.Dir) bool { return statefile.Exists(state.CursorsDir()) }

// followUnlisted keeps a directory marked that was renamed before its old name was taken off the list.
func (l *loading) followUnlisted() {
	if slices.Equal(l.history.Last.Marks, l.now.Marks) {
		return
	}
	stillListed := sorted.Union(withholdingDirs(l.now.Marks))
	for _, mark := range l.history.Last.Marks {
		if mark.Class.Withholds() && !sorted.Has(stillListed, mark.Dir) {
			l.resolver.KeepFollowing(mark.Dir, mark.Class)
		}
	}
}

// readCache lists the cache, brings the index up to date with it, and looks for new marks.
func (l *loading) readCache(ctx context.Context) (err error) {
	if l.old != nil {
		carrier := upgrade.Carrier{
			State: l.state, Listing: l.listing, Index: l.index, Now: l.taken, Repairing: l.mode == Repairing,
		}
		l.history.Cutoffs, err = carrier.CarryRows(ctx, l.old, l.history.Cutoffs)
	}
	options := sessions.CatchUpOptions{Now: l.taken, SkipCalls: l.mode == Counting}
	if err := errors.Join(err, l.index.CatchUp(ctx, l.listing, l.resolver, options)); err != nil {
		return err
	}
	newMarks := sorted.Without(withholdingDirs(l.now.Marks), withholdingDirs(l.history.Last.Marks))
	if l.old != nil {
		newMarks = sorted.Union(withholdingDirs(l.now.Marks), sorted.Keys(l.memory.Dotfiles))
	}
	for _, dir := range newMarks {
		l.resolver.LookBelow(dir)
	}
	if l.mode.writes() || len(newMarks) > 0 {
		var cwds []string
		cwds, err = l.index.DirsToLookAt(l.taken, len(newMarks) > 0)
		for _, cwd := range cwds {
			l.resolver.LookAtCwd(cwd)
		}
	}
	l.resolver.Finish()
	return err
}

func withholdingDirs(marks []policy.Mark) (dirs []string) {
	for _, mark := range marks {
		if mark.Class.Withholds() {
			dirs = append(dirs, mark.Dir)
		}
	}
	return dirs
}

// applyUpgradeRule keeps local what stayed local before HypAware had a client store: all that the org
// doesn't manage.
func (l *loading) applyUpgradeRule() {
	if !l.needStore {
		return
	}
	present := sorted.Union(l.configuredClients(), l.index.Clients())
	for _, unreadable := range l.index.Unreadable() { // it might hold any
		present = sorted.Union(present, catalog.Sources)
		if source := unreadable.Partition.NamedSource(); source != "" {
			present = append(present, source)
		}
	}
	l.now.Stored = sorted.Union(l.now.Stored, sorted.Without(present, l.machine.Managed()))
	const opening = "This machine is enrolled and had no client store"
	text := opening + ". Every source that it has is org-managed, so none is kept local."
	if len(l.now.Stored) > 0 {
		text = fmt.Sprintf("%s, so sources that your org doesn't manage stay local-only: %s. %s",
			opening, strings.Join(l.now.Stored, ", "), "`hyp-policy client ID sync` changes that.")
	}
	l.notices = append(l.notices, policy.Notice{Text: text})
}

// checkClientIDs refuses an entry of the client store that would protect nothing for want of a letter.
func (l *loading) checkClientIDs() error {
	if l.needStore {
		return nil
	}
	known := sorted.Union(catalog.Sources, l.index.Clients())
	for _, id := range l.now.Stored {
		if meant := policy.MeantClient(id, known); meant != "" {
			cause := fmt.Errorf("no client is called %q, so its entry would have no effect; did you mean %q?", id, meant)
			return &statefile.Damaged{Path: policy.ClientsPath(l.state), Cause: cause}
		}
	}
	return nil
}

// loadAndSave is load for a command that holds the policy lock.
func loadAndSave(ctx context.Context, state statefile.Dir, mode Mode, edit *draft) (*Snapshot, error) {
	l := load(ctx, state, mode, edit)
	if l.damage != nil {
		return nil, l.damage
	}
	if err := l.save(); err != nil {
		return nil, err
	}
	return l.Snapshot, journal.Append(ctx, state, journal.Changes(l.log...)...)
}

// save writes in an order that is safe to be killed in. What withholds more goes before the history,
// and what is forgotten goes after the cutoffs that stand in for it.
func (l *loading) save() error {
	if l.needStore {
		if err := statefile.WriteJSON(policy.ClientsPath(l.state), policy.NewClientStore(l.now.Stored)); err != nil {
			return err
		}
		l.watch.Accept(policy.ClientsPath(l.state))
	}
	if l.onDisk != nil {
		l.index.ExpectHistory()
	}
	if err := l.restartExports(); err != nil {
		return err
	}
	forgets := l.edit != nil && l.edit.forgets()
	found := l.resolver.TakeFound()
	steps := []func() error{l.index.Save, l.saveHistory, l.machine.DropVoidCopy}
	saveMemory := func() error { return l.memory.Save(l.state) }
	if forgets {
		steps = append(steps, saveMemory)
	} else if !found.IsEmpty() || !l.hasMemory || l.old != nil {
		steps = append([]func() error{saveMemory}, steps...)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	l.needStore, l.hasMemory, l.old, l.onDisk = false, true, nil, new(*l.history)
	return nil
}

func (l *loading) saveHistory() error {
	hasOldFiles := upgrade.HasOldFiles(l.state)
	if reflect.DeepEqual(l.history, l.onDisk) && !hasOldFiles {
		return nil
	}
	if err := statefile.Save(cutoff.Path(l.state), l.history); err != nil {
		return err
	}
	l.watch.Accept(cutoff.Path(l.state))
	if hasOldFiles {
		return upgrade.RemoveOldFiles(l.state)
	}
	return nil
}

// listCache is apart from readCache because the watermarks must be read between the two.
func (l *loading) listCache() (err error) {
	l.listing, err = cache.List(l.state)
	return err
}
