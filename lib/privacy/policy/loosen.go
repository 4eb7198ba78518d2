package policy

import (
	"path/filepath"
	"slices"

	"hypkit/lib/base/sorted"
)

// Loosened returns rules that together cover every row that these rules withhold and the newer ones
// don't. It is empty if the newer ones let nothing more out.
func (r *Rules) Loosened(newer *Rules) (loosened []*Rule) {
	for _, rule := range r.all {
		loosened = append(loosened, newer.notCovered(rule)...)
	}
	return loosened
}

// ByWayOf returns the directory rules as they hold for rows that reach target by way of a symlink or a
// worktree at alias. They are what ends when that alias is forgotten.
func (r *Rules) ByWayOf(alias, target string) (rules []*Rule) {
	for _, rule := range r.all {
		if moved := rule.Respelled(target, alias); moved != nil {
			rules = append(rules, moved)
		}
	}
	return rules
}

// notCovered returns the old rule, nothing, or the parts of it for which there are new exceptions.
func (r *Rules) notCovered(old *Rule) (parts []*Rule) {
	if r.includes(old) {
		return nil
	}
	if old.Kind == DrawsOnAll {
		return r.newlySynced(old)
	}
	successor := r.successorOf(old)
	if successor == nil {
		return []*Rule{old}
	}
	for _, exception := range successor.Except {
		if !old.holdsIn(exception) {
			continue
		}
		part := *old
		part.Dir = exception
		part.Except = slices.DeleteFunc(slices.Clone(old.Except), func(dir string) bool { return !IsUnder(dir, exception) })
		if !r.includes(&part) {
			parts = append(parts, &part)
		}
	}
	return parts
}

// newlySynced is notCovered for the rule on sessions that draw on all.
func (r *Rules) newlySynced(old *Rule) (parts []*Rule) {
	successor := slices.IndexFunc(r.others, func(rule *Rule) bool { return rule.Kind == DrawsOnAll })
	if successor < 0 {
		return []*Rule{old}
	}
	for _, id := range sorted.Without(r.others[successor].Synced, old.Synced) {
		parts = append(parts, &Rule{Kind: DrawsOnAll, Name: id})
	}
	return parts
}

// successorOf returns a rule that would include the old one but for its own exceptions, or nil.
func (r *Rules) successorOf(old *Rule) *Rule {
	for _, rule := range r.candidates(old) {
		withoutExceptions := *rule
		withoutExceptions.Except = nil
		if withoutExceptions.Includes(old) && !rule.excepts(old.Dir) {
			return rule
		}
	}
	return nil
}

func (r *Rules) includes(other *Rule) bool {
	return slices.ContainsFunc(r.candidates(other), func(rule *Rule) bool { return rule.Includes(other) })
}

// candidates returns the rules that might include the given one.
func (r *Rules) candidates(other *Rule) []*Rule {
	switch {
	case other.isAboutSession():
		return r.bySession[KeyOf(other.Name)]
	case other.Kind == Directory:
		return r.coveringDir(Dir{Path: other.Dir})
	case other.Kind == SameName:
		return r.byName[foldName(filepath.Base(other.Name))]
	}
	return r.others
}

// Includes reports whether this rule covers every row that the other does.
func (r *Rule) Includes(other *Rule) bool {
	switch {
	case r.Kind == Everything:
		return r.Partition == "" || r.Partition == other.Partition
	case r.isAboutSession():
		return other.isAboutSession() && r.Name == other.Name
	case r.Kind != other.Kind:
		return false
	case r.Kind == Client:
		return r.Name == other.Name
	case r.Kind == DrawsOnAll:
		return r.includesDrawingOnAll(other)
	case r.Kind == SameName && (r.Name != other.Name || other.IsCheckout && !r.IsCheckout):
		return false
	case r.Kind == PassedByHypAware:
		return r.Partition == other.Partition && r.UpTo >= other.UpTo
	}
	letsOutMore := slices.ContainsFunc(r.Repos, func(repo string) bool { return !allowsRepo(other.Repos, repo) })
	exceptsMore := slices.ContainsFunc(r.Except, other.holdsIn)
	return r.holdsIn(other.Dir) && !letsOutMore && !exceptsMore
}

// includesDrawingOnAll is Includes for two rules of kind DrawsOnAll. One with a name covers only that session.
func (r *Rule) includesDrawingOnAll(other *Rule) bool {
	switch {
	case r.Name != "":
		return r.Name == other.Name
	case other.Name != "":
		return !slices.Contains(r.Synced, other.Name)
	}
	return len(sorted.Without(r.Synced, other.Synced)) == 0
}
