// Package repair puts back the last good state. Where that is not known, it keeps more local. A file
// that can't be read for want of permission is not damaged, and is left alone.
package repair

import (
	"context"
	"errors"
	"strings"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/job/account"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Run repairs what it can. Its error names what is still damaged.
func Run(ctx context.Context, state statefile.Dir, notify snapshot.Notify) (statefile.Repairs, error) {
	report := statefile.Repairs{}
	// The cursors come first, since an upgrade of the policy reads them.
	err := errors.Join(
		state.WithLock(ctx, statefile.ExportLock, func() error { return cursor.Repair(state, &report) }),
		state.WithLock(ctx, statefile.ReplayLock, func() error { return replaylog.Repair(state, &report) }),
		state.WithLock(ctx, statefile.IngestLock, func() error { return repairSegments(ctx, state, &report) }),
		state.WithLock(ctx, statefile.ImportLock, func() error { return imports.Repair(state, &report) }),
	)
	policyErr := state.WithLock(ctx, statefile.PolicyLock, func() error { return repairPolicy(ctx, state, &report) })
	if policyErr == nil {
		policyErr = finish(ctx, state, notify, &report)
	}
	for _, repair := range report {
		err = errors.Join(err, journal.Append(ctx, state, journal.Changes("repaired "+repair.Path)...))
	}
	return report, errors.Join(err, policyErr)
}

func repairPolicy(ctx context.Context, state statefile.Dir, report *statefile.Repairs) error {
	listing, err := cache.List(state)
	if err := errors.Join(err, enrol.Repair(state, report)); err != nil {
		return err
	}
	machine, _ := enrol.Load(state, nil) // what is left is HypAware's, and shows later
	s := &stores{state: state, machine: machine, report: report}
	if err := s.repairRemembered(); err != nil {
		return err
	}
	return errors.Join(
		s.repairClients(ctx), s.repairDirs(), s.repairSessionMarks(), s.repairWindow(),
		repairPurges(ctx, state, listing, report),
	)
}

// finish reads the mended policy, which makes any cutoff that a loss calls for, and checks it.
func finish(ctx context.Context, state statefile.Dir, notify snapshot.Notify, report *statefile.Repairs) error {
	snap, err := snapshot.Open(ctx, state, snapshot.Repairing, notify)
	if err != nil {
		return err
	}
	err = state.WithLock(ctx, statefile.ExportLock, func() error { return cursor.RepairWatermarks(ctx, snap, report) })
	return errors.Join(err, seam.Verify(snap))
}

// Preview returns what is damaged, and changes nothing.
func Preview(ctx context.Context, state statefile.Dir) error {
	snap := snapshot.Inspect(ctx, state, snapshot.Counting)
	_, err := account.Take(ctx, snap, nil)
	_, identityErr := snap.Machine.Identity()
	damaged, segmentsErr := findDamagedSegments(ctx, state)
	for _, segment := range damaged {
		if err == nil || !strings.Contains(err.Error(), segment.path) {
			err = errors.Join(err, segment.cause)
		}
	}
	return errors.Join(snap.Damage, seam.Verify(snap), identityErr, err, segmentsErr)
}
