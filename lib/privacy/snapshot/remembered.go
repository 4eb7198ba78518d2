package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/upgrade"
)

// remembered is what earlier commands saved, and the enrolment, which says what to expect of that.
type remembered struct {
	history *cutoff.History
	memory  *dirs.Memory
	index   *sessions.Index
	machine *enrol.Machine

	historyOnDisk *cutoff.History // nil unless the history's own file holds it
	hasMemory     bool            // on disk
	isUpgraded    bool            // from an older format, so far only in memory
}

// readRemembered never takes a file that has vanished for a fresh start.
func readRemembered(ctx context.Context, state statefile.Dir, mode Mode, watch *statefile.Watch) (remembered, error) {
	var history cutoff.History
	memory, hasMemory, memoryErr := dirs.Load(state)
	hasHistory, historyErr := watch.Load(cutoff.Path(state), &history)
	index, hasIndex, indexErr := sessions.Open(state)
	machine, machineErr := enrol.Load(state, watch)
	past := remembered{history: cutoff.NewHistory(), memory: memory, index: index, machine: machine, hasMemory: hasMemory}

	switch {
	case historyErr != nil:
	case hasHistory:
		past.history = new(history)
		if statefile.Exists(cutoff.Path(state)) {
			past.historyOnDisk = &history
		}
		if !hasMemory {
			memoryErr = vanished(dirs.Path(state))
		}
		if !hasIndex {
			indexErr = vanished(sessions.Path(state))
		}
	case HistoryIsExpected(state, machine, index):
		historyErr = vanished(cutoff.Path(state))
	}
	stored := upgrade.State{
		Dir: state, Machine: machine, History: past.history, HistoryErr: historyErr, Memory: memory, Index: index,
	}
	past.isUpgraded, historyErr = stored.Upgrade(ctx, mode == Repairing)
	return past, errors.Join(historyErr, memoryErr, indexErr, machineErr)
}

func vanished(path string) error { return &statefile.Damaged{Path: path, Cause: statefile.ErrVanished} }

// HistoryIsExpected reports whether commands have left other state, so that a missing history was lost.
func HistoryIsExpected(state statefile.Dir, machine *enrol.Machine, index *sessions.Index) bool {
	return index.ExpectsHistory() || machine.By == enrol.ByHypkit || len(machine.Stores) > 0 ||
		hasExported(state) || upgrade.HasOldFiles(state) || hasSegments(state)
}

func hasExported(state statefile.Dir) bool { return statefile.Exists(state.CursorsDir()) }

// hasSegments reports whether hyp-import or hyp-ingest has recorded rows, whose marks would have been lost.
func hasSegments(state statefile.Dir) bool {
	segments, _ := fs.Glob(os.DirFS(state.Path("cache", "segments")), "*/*.parquet")
	return len(segments) > 0
}
