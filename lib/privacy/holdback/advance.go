package holdback

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
)

// Step is a command's sight of the policy.
type Step struct {
	Seen
	Places  *policy.Places
	Listing *cache.Listing // taken after the policy was read, and before any scan
	// Began is when the command started to edit the policy, or zero if it found it so.
	Began time.Time
}

// Change is what a step found to be different.
type Change struct {
	Log      []string
	Notes    []string
	Loosened bool
}

// Advance makes the step's policy the last one seen, in memory, with a period for each loosening.
func (h *History) Advance(ctx context.Context, step Step) (change Change, err error) {
	if step.Org.URL == "" {
		step.Org = h.Last.Org
	}
	change.Log = describe(h.Last, step.Seen)
	for _, period := range h.Periods {
		if len(period.Unscanned) > 0 {
			if err := h.captureUnscanned(ctx, period, step); err != nil {
				return change, err
			}
		}
	}
	periods := h.loosenings(step, &change)
	if change.Loosened = len(periods) > 0; change.Loosened {
		h.DropLandmarks(ctx, step.Listing, true)
	}
	for _, period := range periods {
		if err := h.close(ctx, period, step); err != nil {
			return change, err
		}
	}
	h.noteBeginnings(step)
	h.Last = step.Seen
	h.Last.Marks, h.Last.Known = step.Places.Seen() // the scans may have found more
	h.AddLandmarks(ctx, step.Listing)
	return change, context.Cause(ctx)
}

// close ends a period now.
func (h *History) close(ctx context.Context, period *Period, step Step) error {
	withheld, err := h.withheld()
	if err != nil {
		return err
	}
	h.Periods, period.End, period.Latest = append(h.Periods, period), time.Now().UnixMicro(), withheld.Latest
	if period.RowsOnly {
		return nil
	}
	if step.Listing.SpoolBytes == 0 && !period.Everything {
		period.Since = maps.Clone(h.Since)
	}
	return period.capture(ctx, step.Listing.Partitions, step.Places)
}

func (h *History) captureUnscanned(ctx context.Context, period *Period, step Step) error {
	partitions := slices.DeleteFunc(slices.Clone(step.Listing.Partitions), func(p *cache.Partition) bool {
		return !slices.Contains(period.Unscanned, p.Name)
	})
	return period.capture(ctx, partitions, step.Places)
}

func (h *History) loosenings(step Step, change *Change) (periods []*Period) {
	const elsewhere = "%s was loosened outside hyp-policy. That counts from now: earlier rows stay on this machine unless you send them with `hyp-replay`."
	freed := without(h.Last.Clients, step.Stored)
	if len(freed) > 0 {
		periods = append(periods, &Period{Clients: freed})
		if step.Began.IsZero() {
			change.Notes = append(change.Notes, fmt.Sprintf(elsewhere, "The policy for "+strings.Join(freed, ", ")))
		}
	}
	for _, client := range without(without(h.Last.Clients, freed), step.Clients) {
		periods = append(periods, &Period{Clients: []string{client}, RowsOnly: true})
		change.Notes = append(change.Notes, fmt.Sprintf("Your org now manages %s, so its local-only entry is inert. Rows that an export has already withheld stay on this machine; its other rows sync.", client))
	}
	if before := h.Last.Marks; loosens(before, step.Marks) {
		periods = append(periods, &Period{Marks: &before})
		if step.Began.IsZero() {
			change.Notes = append(change.Notes, fmt.Sprintf(elsewhere, "A directory's mark"))
		}
	}
	if h.Last.Org.URL != "" && h.Last.Org.Differs(step.Org) {
		h.Moves++
		periods = append(periods, &Period{Everything: true, OrgOnly: true})
		change.Notes = append(change.Notes, "This is another org than the last one, so it gets only rows captured from now on. `hyp-replay --all` can send it the rest.")
	}
	return periods
}

// loosens reports whether a restrictive mark is gone, or a new exception lies under one.
func loosens(before, now policy.Marks) bool {
	if len(without(restricted(before), restricted(now))) > 0 {
		return true
	}
	for dir := range before.Dotfiles {
		if _, still := now.Dotfiles[dir]; !still {
			return true
		}
	}
	edges := slices.Concat(slices.Collect(maps.Keys(before.Links)), slices.Concat(slices.Collect(maps.Values(before.Links))...))
	edges = append(edges, slices.Concat(slices.Collect(maps.Values(now.Links))...)...)
	for _, mark := range slices.Concat(before.Listed, now.Listed) {
		edges = append(edges, mark.Dir)
	}
	was, is := policy.NewMatcher(before), policy.NewMatcher(now)
	return slices.ContainsFunc(edges, func(dir string) bool {
		place := is.Match(dir)
		return !place.Withholds() && was.Match(dir, place.Spellings...).Withholds()
	}) || slices.ContainsFunc(slices.Collect(maps.Keys(before.Links)), func(link string) bool {
		return len(without(before.Links[link], now.Links[link])) > 0
	})
}

func restricted(marks policy.Marks) (dirs []string) {
	for _, mark := range marks.Listed {
		if mark.Class.Withholds() {
			dirs = append(dirs, mark.Dir)
		}
	}
	return dirs
}

func without(all, some []string) []string {
	drop := make(map[string]bool, len(some))
	for _, item := range some {
		drop[item] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return drop[item] })
}

// noteBeginnings dates the restrictions that this command made, and forgets those that have ended.
func (h *History) noteBeginnings(step Step) {
	now, since := slices.Concat(step.Clients, restricted(step.Marks)), map[string]int64{}
	for _, key := range now {
		if start, seen := h.Since[key]; seen {
			since[key] = start
		}
	}
	if !step.Began.IsZero() {
		for _, key := range without(now, slices.Concat(h.Last.Clients, restricted(h.Last.Marks))) {
			since[key] = step.Began.Truncate(time.Millisecond).UnixMicro() // rows' dates are cut to that
		}
	}
	h.Since = since
}

// describe says for the log how two policies differ.
func describe(before, now Seen) (log []string) {
	was, is := settings(before), settings(now)
	for _, key := range policy.SortedSet(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))) {
		if was[key] != is[key] {
			log = append(log, fmt.Sprintf("%s: %s -> %s", key, cmp.Or(was[key], "sync"), cmp.Or(is[key], "sync")))
		}
	}
	return log
}

func settings(seen Seen) map[string]string {
	all := map[string]string{}
	for _, client := range seen.Stored {
		all["client "+client] = "inert"
	}
	for _, client := range seen.Clients {
		all["client "+client] = string(policy.LocalOnly)
	}
	for _, mark := range seen.Marks.Listed {
		if all["dir "+mark.Dir] = string(mark.Class); mark.Class == policy.Full {
			all["dir "+mark.Dir] = "marked sync"
		}
	}
	for dir, dotfile := range seen.Marks.Dotfiles {
		all[policy.DotfileName+" in "+dir] = string(dotfile.Class)
	}
	return all
}
