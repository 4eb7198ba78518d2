package snapshot

import (
	"reflect"
	"slices"

	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// withCutoffs returns the snapshot with a cutoff for everything that the last policy withheld and this one
// doesn't. This is the only place where a loosening is handled, whoever made it and however.
func withCutoffs(s Snapshot, edit *draft, passed []passedRows, mode Mode) *Snapshot {
	history := *s.History
	last, now := history.Last, s.Policy
	var ended []*policy.Rule
	if !reflect.DeepEqual(last.Settings, now.Settings) || edit.forgets() {
		before := policy.Compile(last.Settings, s.disk.Memory().Marks())
		if edit.forgets() {
			var aliases []dirs.Alias
			s.disk, aliases = forget(s.disk.Memory(), edit, now.Marks)
			ended, history.Cutoffs = endedWith(aliases, before, history.Cutoffs)
		}
		ended = append(ended, before.Loosened(policy.Compile(now.Settings, s.disk.Memory().Marks()))...)
	}
	texts := describeEnded(ended, now, edit != nil)

	isAnotherOrg := last.Org.URL != "" && last.Org.Differs(now.Org)
	if isAnotherOrg {
		history.OrgMoves++
	}
	if isAnotherOrg || last.Left && !now.Left {
		ended = append(ended, &policy.Rule{Kind: policy.EarlierOrg})
		texts = append(texts, describeNewOrg(isAnotherOrg))
	}
	if last.Uncertain {
		ended = append(ended, &policy.Rule{Kind: policy.Everything})
	}
	s.HasLoosened = len(ended) > 0

	var byHypAware []*policy.Rule
	byHypAware, history.Watermarks = newlyPassed(passed, history.Watermarks)
	if ended = append(ended, byHypAware...); len(ended) > 0 {
		history.Cutoffs = history.Cutoffs.With(s.Taken.UnixMicro(), ended...)
		s.Index.CutoffAt(s.Taken.UnixMicro())
	}
	for _, text := range texts { // unless hyp-policy is the cause, it is urgent, and status shows it for a week
		s.Notices = append(s.Notices, policy.Notice{Text: text, Urgent: edit == nil && mode.writes()})
		if edit == nil {
			loosening := cutoff.Loosening{Time: s.Taken.UTC(), Text: text}
			history.OutsideLoosenings = append(history.RecentOutsideLoosenings(), loosening)
		}
	}
	history.Last = now
	s.History = &history
	return &s
}

// forget drops from the memory what `hyp-policy dir` was asked to. It returns a resolver for what is left,
// and the symlinks and worktrees that went and are no longer on disk.
func forget(memory *dirs.Memory, edit *draft, marks []policy.Mark) (*dirs.Resolver, []dirs.Alias) {
	var aliases []dirs.Alias
	for _, dir := range edit.unset {
		aliases = append(aliases, memory.Forget(dir)...)
	}
	for _, dir := range edit.unlisted {
		memory.ForgetRename(dir)
	}
	disk := dirs.NewResolver(memory, marks)
	for _, dir := range edit.unset {
		disk.Look(dir)
	}
	return disk, slices.DeleteFunc(aliases, func(alias dirs.Alias) bool {
		return slices.Contains(memory.Spellings(alias.Path), alias.Target)
	})
}

// endedWith returns the rules that held only by way of the aliases. The cutoffs go on holding by way of them.
func endedWith(aliases []dirs.Alias, before *policy.Rules, cutoffs cutoff.List) ([]*policy.Rule, cutoff.List) {
	var ended []*policy.Rule
	for _, alias := range aliases {
		ended = append(ended, before.ByWayOf(alias.Path, alias.Target)...)
		for _, earlier := range cutoffs {
			if moved := earlier.Respelled(alias.Target, alias.Path); moved != nil {
				cutoffs = cutoffs.With(earlier.At, moved)
			}
		}
	}
	return ended, cutoffs
}
