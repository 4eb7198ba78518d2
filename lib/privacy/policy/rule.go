package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
)

// Rule withholds one kind of row. Which of its fields count depends on Kind.
type Rule struct {
	Kind Reason `json:"rule"`
	// Name is the client or the session, or for a directory its mark as the owner wrote it.
	Name string `json:"name,omitempty"`
	// Dir, less the directories in Except, is where a rule of kind Directory, SameName, Repository or
	// FolderAsk holds. "" is everywhere. Except is sorted.
	Dir    string   `json:"dir,omitempty"`
	Except []string `json:"except,omitempty"`
	// Repos are the repositories that a rule of kind Repository lets out.
	Repos []string `json:"repos,omitempty"`
	// IsCheckout lets a rule of kind SameName match its name with a suffix, as a worktree's often has.
	IsCheckout bool `json:"is_checkout,omitempty"`
	// Synced are the sessions that the owner has exempted from a rule of kind DrawsOnAll.
	Synced []string `json:"synced,omitempty"`
	// Partition narrows a cutoff to one partition. One of kind PassedByHypAware covers only the rows
	// whose number is at most UpTo.
	Partition string `json:"partition,omitempty"`
	UpTo      uint64 `json:"up_to,omitempty"`

	class Class // of a directory
}

// These kinds of rule give another reason than their own.
const (
	Everything Reason = "everything" // covers every row. Only a cutoff has one
	SameName   Reason = "same-name"  // takes a directory that isn't here for the marked one of its name
)

// Row is what the rules need to know of one row.
type Row struct {
	Dataset   *catalog.Dataset
	Partition string
	Client    string // its client_name
	Source    string // Client, or Claude Desktop
	Cwd       string // as written
	// Remotes are the repositories that it may belong to, with "" for one that can't be told. It is
	// empty if the row has neither a git_remote nor a cwd.
	Remotes []string
}

// Rules is a set of rules, indexed so that judging costs the same however many there are.
type Rules struct {
	all       []*Rule
	bySession map[SessionKey][]*Rule
	byDir     map[string][]*Rule // by the folded spelling of Dir
	byName    map[string][]*Rule // of kind SameName, by the folded last element of Name
	others    []*Rule
	spelling  spelling
}

// NewRules indexes the rules. With foldCase, directories match in any letter case.
func NewRules(rules []*Rule, foldCase bool) *Rules {
	r := &Rules{
		all:       rules,
		bySession: map[SessionKey][]*Rule{},
		byDir:     make(map[string][]*Rule, len(rules)),
		byName:    map[string][]*Rule{},
		spelling:  spelling{foldCase},
	}
	for _, rule := range rules {
		switch {
		case rule.isAboutSession():
			key := KeyOf(rule.Name)
			r.bySession[key] = append(r.bySession[key], rule)
		case rule.Kind == Directory:
			key := r.spelling.fold(rule.Dir)
			r.byDir[key] = append(r.byDir[key], rule)
		case rule.Kind == SameName:
			key := foldName(filepath.Base(rule.Name))
			r.byName[key] = append(r.byName[key], rule)
		default:
			r.others = append(r.others, rule)
		}
	}
	return r
}

func (r *Rule) isAboutSession() bool {
	return r.Kind == LocalSession || r.Kind == Recalled || r.Kind == Purged
}

func (r *Rule) excepts(dir string) bool {
	if len(r.Except) == 0 {
		return false
	}
	for above := range Upward(dir) {
		if sorted.Has(r.Except, above) {
			return true
		}
	}
	return false
}

// CoveringRow returns the rules that withhold a row by its own values.
func (r *Rules) CoveringRow(row Row) (matches []Match) {
	cwd := CleanDir(row.Cwd)
	for _, rule := range r.others {
		if verdict := rule.judgeRow(row, cwd); verdict.Reason != None {
			matches = append(matches, Match{Rule: rule, Verdict: verdict})
		}
	}
	return matches
}

func (r *Rule) judgeRow(row Row, cwd string) Verdict {
	var covers bool
	switch r.Kind {
	case Client:
		return judgeClient(r.Name, row)
	case Repository:
		isOutside := func(remote string) bool { return !allowsRepo(r.Repos, RepoName(remote)) }
		covers = r.holdsIn(cwd) && slices.ContainsFunc(row.Remotes, isOutside)
	case FolderAsk, DrawsOnAll: // which go by the whole session
	default: // a cutoff that goes by the date alone, or also by the row's number
		covers = r.Partition == "" || r.Partition == row.Partition
	}
	if covers {
		return Verdict{Reason: r.Kind}
	}
	return Verdict{}
}

// holdsIn reports whether a directory, as written, lies in the rule's scope.
func (r *Rule) holdsIn(dir string) bool {
	return (r.Dir == "" || IsUnder(dir, r.Dir)) && !r.excepts(dir)
}

// judgeClient says what it means for a row that one client is local-only. Every dataset whose rows
// name no client has a single owner.
func judgeClient(localOnly string, row Row) Verdict {
	ownsDataset := slices.Contains(row.Dataset.Owners, localOnly)
	switch {
	case ownsDataset && !row.Dataset.Attributed:
		return Verdict{Owner, localOnly}
	case ownsDataset && row.Client == "":
		return Verdict{Unattributed, localOnly}
	case row.Source == localOnly || row.Client == localOnly:
		return Verdict{Client, localOnly}
	}
	return Verdict{}
}

// Subject says in a few words what the rule is about.
func (r *Rule) Subject() string {
	var subject string
	switch {
	case r.isAboutSession():
		return "session " + r.Name
	case r.Kind == Client, r.Kind == SameName:
		return r.Name
	case r.Kind == DrawsOnAll:
		return "work that may have seen other sessions"
	case r.Kind == Directory && strings.HasPrefix(r.Dir, r.Name):
		return r.Dir
	case r.Kind == Directory:
		return cmp.Or(r.Name, r.Dir)
	case r.Kind == Repository:
		subject = "work outside sync_repos"
	case r.Kind == FolderAsk:
		subject = "work in unmarked folders"
	default:
		return cmp.Or(r.Name, "everything")
	}
	if r.Dir != "" {
		subject += " under " + r.Dir
	}
	return subject
}
