package holdback

import (
	"context"
	"errors"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// Repair returns the history, mended and saved. If it is lost, though required or found damaged,
// everything cached is held back. The caller holds the policy lock.
func Repair(ctx context.Context, state statefile.Dir, listing *cache.Listing, required bool, report *statefile.Repairs) (h *History, found bool, err error) {
	const lost = "Every row cached so far now stays on this machine unless you replay it. Marks of directories that no longer exist are forgotten, so check `hyp-replay --all --print` first."
	before := len(*report)
	if err := statefile.Restore[History](report, Path(state), lost); err != nil {
		return nil, false, err
	}
	if h, found, err = Load(state, nil); err != nil {
		return nil, false, err
	}
	var uncertain []*Period
	if !found && (required || len(*report) > before) {
		if len(*report) == before {
			report.Add(Path(state), "It had vanished. "+lost)
		}
		uncertain = append(uncertain, &Period{Everything: true, End: time.Now().UnixMicro()})
		h.Periods = uncertain
	}
	withheldLost, err := repairWithheld(state, report)
	if err != nil {
		return nil, false, err
	}
	for i, period := range h.Periods {
		var damaged *statefile.Damaged
		if errors.As(period.loadRows(state), &damaged) {
			report.Add(damaged.Path, listLost)
		}
		if damaged != nil || withheldLost && period.RowsOnly {
			h.Periods[i] = &Period{Clients: period.Clients, Marks: period.Marks, Everything: period.Everything, OrgOnly: period.OrgOnly, End: period.End, Latest: period.Latest}
			uncertain = append(uncertain, h.Periods[i])
		}
	}
	for _, period := range uncertain {
		if err := period.capture(ctx, listing.Partitions, policy.NewPlaces(h.Last.Marks, nil)); err != nil {
			return nil, false, err
		}
	}
	if len(uncertain) > 0 {
		err = h.Save()
	}
	return h, found, err
}

const listLost = "It listed rows held back by an earlier opt-out. Cached rows that it may have covered now stay on this machine unless you replay them."

func repairWithheld(state statefile.Dir, report *statefile.Repairs) (lost bool, err error) {
	paths, err := withheldFiles(state)
	for _, path := range paths {
		if _, damage := statefile.Read(path, &RowList{}); damage != nil {
			report.Add(path, listLost)
			lost, err = true, errors.Join(err, statefile.SetAside(path))
		}
	}
	return lost, err
}
