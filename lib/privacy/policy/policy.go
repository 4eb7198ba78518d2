// Package policy reads what a machine's owner keeps local, and judges rows by it.
package policy

import (
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
)

// Rule is the reason that a row stays on the machine.
type Rule string

// The rules, in the order in which they are tried. Their names are part of the JSON output.
const (
	None         Rule = ""
	Purged       Rule = "purged-session"
	Owner        Rule = "local-only-owner"
	Directory    Rule = "directory"
	Repository   Rule = "repository"
	Unattributed Rule = "unattributed"
	Client       Rule = "client"
	// Unsearchable leaves a row undecided: its directory might hold a .hypignore that can't be seen.
	Unsearchable Rule = "unsearchable-directory"
	HeldBack     Rule = "held-back"
	EarlierOrg   Rule = "earlier-org"
	// EarlierPolicy explains a row that an export passed over by a rule that no longer holds.
	EarlierPolicy Rule = "earlier-policy"
)

// Verdict is a rule, and the client or directory that set it off.
type Verdict struct {
	Rule Rule   `json:"rule"`
	By   string `json:"by,omitempty"`
}

// Policy is all that is in force at one moment. It is safe for concurrent use.
type Policy struct {
	Clients []string // local-only, and not made inert by the org
	Places  *Places
	Purged  map[string]bool
	Repos   *Repos // nil if there is no list
}

// Judge says which rule, if any, withholds a row.
func (p *Policy) Judge(dataset *catalog.Dataset, row *cache.Origin) Verdict {
	place := p.Places.Locate(row.Cwd) // first, so that every mark is seen and so remembered
	byClient := JudgeClient(p.Clients, dataset, row)
	switch {
	case p.Purged[row.Session]:
		return Verdict{Rule: Purged}
	case byClient.Rule == Owner:
		return byClient
	case place.Withholds():
		return Verdict{Directory, place.By}
	case place.Blocked != "" && !place.MarkedFull && byClient.Rule == None:
		return Verdict{Unsearchable, place.Blocked}
	case p.Repos != nil && !place.MarkedFull && !p.Repos.allows(row):
		return Verdict{Rule: Repository}
	}
	return byClient
}

// JudgeClient applies the rules that follow from a list of local-only clients.
func JudgeClient(localOnly []string, dataset *catalog.Dataset, row *cache.Origin) Verdict {
	if len(localOnly) == 0 {
		return Verdict{}
	}
	isLocal := func(source string) bool { return slices.Contains(localOnly, source) }
	owner := slices.IndexFunc(dataset.Owners, isLocal)
	switch {
	case owner >= 0 && !dataset.Attributed && !slices.ContainsFunc(dataset.Owners, func(s string) bool { return !isLocal(s) }):
		return Verdict{Owner, dataset.Owners[owner]}
	case owner >= 0 && row.Client == "":
		return Verdict{Unattributed, dataset.Owners[owner]}
	case isLocal(row.Source):
		return Verdict{Client, row.Source}
	case isLocal(row.Client):
		return Verdict{Client, row.Client}
	}
	return Verdict{}
}

// String says it in words.
func (v Verdict) String() string {
	switch v.Rule {
	case Purged:
		return "the session was purged"
	case Owner:
		return "the dataset's owner, " + v.By + ", is local-only"
	case Directory:
		return "directory " + v.By + " is kept local"
	case Repository:
		return "the repository is not in sync_repos"
	case Unattributed:
		return "no client is named, and " + v.By + " is local-only"
	case Client:
		return "client " + v.By + " is local-only"
	case Unsearchable:
		return v.By + " can't be searched for a .hypignore"
	case HeldBack:
		return "history from when " + v.By + " was kept local"
	case EarlierOrg:
		return "history from before this org was joined"
	case EarlierPolicy:
		return "an export passed it over under an earlier policy"
	}
	return "no rule applies"
}
