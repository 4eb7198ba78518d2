package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// SessionKey stands for a session id.
type SessionKey uint64

// KeyOf returns the key of a session id.
func KeyOf(session string) SessionKey { return SessionKey(xxh3.HashString(session)) }

// Session is what the rules need to know of a session, taken together with its forks and subagents.
type Session struct {
	Keys    []SessionKey
	Clients []string // to which it belongs
	Cwds    []string // where it worked, as its rows have them
	Repos   []Work   // the repositories in which it worked
	Dirs    []Dir    // all that it touched, under every spelling
	Homes   []string // the spellings of the home directory
	// Unplaced are the directories in which it worked that aren't here, and that only a name can place.
	Unplaced []Unplaced
	// DrawsOnAll is the command or the path by which it may have seen any other session, or "".
	DrawsOnAll string
	Sources    []Source // the sessions that it draws on

	Blocked   string   // a file or directory that could withhold it and can't be opened, or ""
	Began     int64    // in microseconds
	Summaries []uint64 // the sorted identities of its rows that sum up earlier work
}

// Source is a session that another draws on.
type Source struct {
	*Session
	Link string // in words, after "it"
}

// asJudged stands in for the rule on rows, which a source's rows aren't put to: work that is in no
// repository at all is outside sync_repos.
func (s Source) asJudged() *Session {
	if s.Link == "" || len(s.Repos) > 0 {
		return s.Session
	}
	judged := *s.Session
	for _, cwd := range s.Cwds {
		judged.Repos = append(judged.Repos, Work{Cwd: cwd})
	}
	return &judged
}

// WithSources returns the session, and then all that it draws on, directly or through others.
func (s *Session) WithSources() []Source {
	all := []Source{{Session: s}}
	if len(s.Sources) == 0 {
		return all
	}
	isListed := map[*Session]bool{s: true}
	for i := 0; i < len(all); i++ {
		for _, source := range all[i].Sources {
			if !isListed[source.Session] {
				isListed[source.Session] = true
				all = append(all, Source{source.Session, cmp.Or(all[i].Link, source.Link)})
			}
		}
	}
	return all
}

// Work says that a session worked in a repository.
type Work struct{ Cwd, Repo string }

// Dir is one spelling of a path that a session touched.
type Dir struct {
	Path string
	// InCheckouts are the same place in the main checkout, if this is in a worktree.
	InCheckouts []string
	// IsIncidental is set for a path that was only named, and that most sessions might name: the home
	// directory, a tool's folder in it, or anything outside it.
	IsIncidental bool
	Evidence     Evidence
}

// Unplaced is a directory that was never seen here, and the elements of its path that may say what it was.
type Unplaced struct {
	Cwd      string
	Elements []string
}

// CoveringSession returns the rules that withhold the whole of a session. Whatever withholds a session
// also withholds those that draw on it.
func (r *Rules) CoveringSession(session *Session) (matches []Match) {
	for _, source := range session.WithSources() {
		for _, match := range r.coveringFamily(source.asJudged()) {
			if source.Link != "" {
				match.How = "it " + source.Link + ", which this rule withholds"
			}
			matches = append(matches, match)
		}
	}
	return matches
}

func (r *Rules) coveringFamily(session *Session) (matches []Match) {
	for _, key := range session.Keys {
		for _, rule := range r.bySession[key] {
			matches = append(matches, Match{Rule: rule, Verdict: Verdict{rule.Kind, rule.Name}})
		}
	}
	for _, rule := range r.others {
		if match := rule.judgeSession(session); match.Reason != None {
			matches = append(matches, match)
		}
	}
	matches = append(matches, r.coveringDirs(session)...)
	return append(matches, r.coveringByName(session.Unplaced)...)
}

func (r *Rule) judgeSession(session *Session) Match {
	switch r.Kind {
	case Client:
		if slices.Contains(session.Clients, r.Name) {
			return Match{r, Verdict{Client, r.Name}, session.ownersInWords()}
		}
	case Repository:
		for _, work := range session.Repos {
			if r.holdsIn(CleanDir(work.Cwd)) && !allowsRepo(r.Repos, work.Repo) {
				return Match{r, Verdict{Reason: Repository}, "it worked in " + work.Cwd}
			}
		}
	case FolderAsk:
		for _, cwd := range session.Cwds {
			if cwd != "" && r.holdsIn(CleanDir(cwd)) {
				return Match{r, Verdict{Reason: FolderAsk}, "it worked in " + cwd}
			}
		}
	case DrawsOnAll:
		isMeant := r.Name == "" || session.has(r.Name)
		if session.DrawsOnAll != "" && isMeant && !slices.ContainsFunc(r.Synced, session.has) {
			return Match{r, Verdict{Reason: DrawsOnAll}, "it used " + session.DrawsOnAll}
		}
	}
	return Match{}
}

func (s *Session) ownersInWords() string {
	if len(s.Clients) == 1 {
		return ""
	}
	return "it belongs to " + strings.Join(s.Clients, " and ")
}

func (s *Session) has(id string) bool { return slices.Contains(s.Keys, KeyOf(id)) }

// coveringDirs returns each directory rule that holds for anything that the session touched.
func (r *Rules) coveringDirs(session *Session) (matches []Match) {
	for _, dir := range session.Dirs {
		for _, rule := range r.coveringDir(dir) {
			isOverHome := slices.ContainsFunc(session.Homes, func(home string) bool { return IsUnder(home, rule.Dir) })
			if dir.IsIncidental && isOverHome { // or such a mark would catch every session
				continue
			}
			if !slices.ContainsFunc(matches, func(match Match) bool { return match.Rule == rule }) {
				matches = append(matches, Match{rule, Verdict{Directory, rule.Name}, dir.how()})
			}
		}
	}
	return matches
}

// coveringDir returns the directory rules that hold for one spelling of a path, deepest first. A mark
// matches loosely and its exceptions exactly, so another spelling can only withhold more.
func (r *Rules) coveringDir(dir Dir) (rules []*Rule) {
	if len(r.byDir) == 0 {
		return nil
	}
	for above := range Upward(r.spelling.fold(dir.Path)) {
		for _, rule := range r.byDir[above] {
			// A rule has only the exceptions below it, so a checkout's lifts only a mark that is above both.
			if !rule.excepts(dir.Path) && !slices.ContainsFunc(dir.InCheckouts, rule.excepts) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// coveringByName returns the rules that take a directory which isn't here for a marked one of its name.
func (r *Rules) coveringByName(unplaced []Unplaced) (matches []Match) {
	for _, dir := range unplaced {
		for _, element := range dir.Elements {
			for _, rule := range r.namedLike(element) {
				if rule.holdsIn(CleanDir(dir.Cwd)) {
					how := "it worked in " + dir.Cwd + ", which isn't here and is placed by its name"
					matches = append(matches, Match{rule, Verdict{Directory, rule.Name}, how})
				}
			}
		}
	}
	return matches
}

// namedLike returns the rules for directories of this name, and for checkouts of this name less a suffix.
func (r *Rules) namedLike(element string) []*Rule {
	name := foldName(element)
	rules := slices.Clone(r.byName[name])
	for end := 1; end < len(name); end++ {
		if strings.IndexByte("-._", name[end]) < 0 {
			continue
		}
		for _, rule := range r.byName[name[:end]] {
			if rule.IsCheckout {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}
