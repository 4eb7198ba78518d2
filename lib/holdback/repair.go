package holdback

import (
	"context"
	"errors"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/policy"
	"hypkit/lib/statefile"
)

// Repair returns the history, mended and saved. If it is lost, though required or found damaged,
// everything cached is held back. The caller holds the policy lock.
func Repair(ctx context.Context, state statefile.Dir, listing *cache.Listing, required bool, report *statefile.Repairs) (h *History, found bool, err error) {
	const lost = "Every row cached so far now stays on this machine unless you replay it. Marks of directories that no longer exist are forgotten, so check `hyp-replay --all --print` first."
	before := len(*report)
	if err := statefile.Mend[History](report, Path(state), lost); err != nil {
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
	for i, period := range h.Periods {
		if damaged := (*statefile.Damaged)(nil); errors.As(period.loadRows(state), &damaged) {
			report.Add(damaged.Path, "It listed rows held back by an earlier opt-out. All cached rows of that client or directory now stay on this machine unless you replay them.")
			h.Periods[i] = &Period{Clients: period.Clients, Marks: period.Marks, Everything: period.Everything, OrgOnly: period.OrgOnly, End: period.End}
			uncertain = append(uncertain, h.Periods[i])
		}
	}
	for _, period := range uncertain {
		if err := period.capture(ctx, listing.Partitions, policy.NewPlaces(h.Last.Marks, nil), nil); err != nil {
			return nil, false, err
		}
	}
	if len(uncertain) > 0 {
		err = h.Save()
	}
	return h, found, err
}
