package test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// The model knows a row's fate from the documented rules alone, by brute force: it keeps every policy that a
// writing command has seen, whole, and judges each row by all of them. Time is a counter.

const (
	toOrg = iota
	toLake
)

// A row's date is a tick of the model's clock, or one of these.
const (
	longAgo = -1
	farOff  = math.MaxInt - 1
	undated = math.MaxInt
)

// The directories, under the scratch home. worktree is a linked worktree of repo, and c can be renamed to d.
var (
	markable = []string{"/a", "/a/b", "/c", "/d", "/repo"}
	cwds     = []string{"/elsewhere", "/a/x", "/a/b", "/c", "/d", "/repo", "/worktree"}
)

const repoName = "git.test/acme/repo"

type modelRow struct {
	id, client, cwd, session, remote string
	dataset                          string
	names, reads                     string // a directory, and a session, whose file its tool call names
	date                             int
	poison                           bool // the org's server may refuse it

	firstSeen int  // by a writing command; undated until then
	captured  bool // in HypAware's table, and not in a segment
	gone      bool // from the cache
	mayBeGone bool // a prune was free to take it
	cameAgain bool // after it was gone
	arrivals  [2]int
	mayRepeat [2]bool
}

// modelPolicy is all that can withhold a row.
type modelPolicy struct {
	clients, sessions, dotfiles map[string]bool
	dirs                        map[string]string
	repoLists                   [][]string
}

type endedPolicy struct {
	modelPolicy
	at int
}

type model struct {
	clock int
	rows  []*modelRow

	stored, managed, sessions, dotfiles map[string]bool
	dirs                                map[string]string
	orgRepos, ownRepos                  []string
	isRenamed                           bool // /c is /d

	seen     modelPolicy // by the last writing command
	ended    []endedPolicy
	orgSince int                      // rows up to this are history for the org
	known    map[string]*modelSession // as far as a writing command has seen
}

type modelSession struct {
	rows       []*modelRow
	sawC       bool // while /c was there, so that it goes along to /d
	isRecalled bool
}

// sessionOf takes rows with no session for one, if they are alike.
func (m *model) sessionOf(row *modelRow) *modelSession {
	return m.session(cmp.Or(row.session, row.client+row.cwd+row.remote))
}

func (m *model) session(id string) *modelSession {
	if m.known[id] == nil {
		m.known[id] = &modelSession{}
	}
	return m.known[id]
}

func newModel() *model {
	return &model{
		stored: map[string]bool{}, managed: map[string]bool{}, sessions: map[string]bool{}, dotfiles: map[string]bool{},
		dirs: map[string]string{}, orgSince: longAgo - 1, known: map[string]*modelSession{},
	}
}

func under(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

// classOf returns what the deepest entry of the list says of a directory.
func classOf(dirs map[string]string, cwd string) (class string) {
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if under(cwd, dir) {
			class = dirs[dir]
		}
	}
	return class
}

func withholding(class string) bool { return class == "local-only" || class == "ignore" }

func (p *modelPolicy) marks(cwd string) bool {
	if cwd == "/worktree" {
		cwd = "/repo"
	}
	for dir, marked := range p.dotfiles {
		if marked && under(cwd, dir) {
			return true
		}
	}
	return withholding(classOf(p.dirs, cwd))
}

// covers reports whether a policy withholds a row: by any row of its session, or of one that it draws on.
func (m *model) covers(p *modelPolicy, row *modelRow) bool {
	sessions := []*modelSession{m.sessionOf(row)}
	for i := 0; i < len(sessions); i++ {
		if sessions[i].isRecalled || sessions[i].sawC && m.isRenamed && p.marks("/d") {
			return true
		}
		for _, other := range sessions[i].rows {
			if p.coversAlone(other) {
				return true
			}
			if source := m.session(other.reads); other.reads != "" && !slices.Contains(sessions, source) {
				sessions = append(sessions, source)
			}
		}
	}
	return p.coversAlone(row)
}

func (p *modelPolicy) coversAlone(row *modelRow) bool {
	isOutside := func(list []string) bool {
		return list != nil && !slices.ContainsFunc(list, func(entry string) bool { return under(row.remote, entry) })
	}
	return p.clients[row.client] || p.sessions[row.session] || p.marks(row.cwd) || row.names != "" && p.marks(row.names) ||
		slices.ContainsFunc(p.repoLists, isOutside) && classOf(p.dirs, row.cwd) != "sync"
}

func (m *model) present() modelPolicy {
	clients := map[string]bool{}
	for client, stored := range m.stored {
		clients[client] = stored && !m.managed[client]
	}
	return modelPolicy{
		clients, maps.Clone(m.sessions), maps.Clone(m.dotfiles), maps.Clone(m.dirs), [][]string{m.orgRepos, m.ownRepos},
	}
}

// withholds is rules 1 to 7, which bind a replay too.
func (m *model) withholds(row *modelRow) bool { return m.covers(&m.seen, row) }

// owes says whether an export to the destination must send the row. If not, it must not.
func (m *model) owes(row *modelRow, destination int) bool {
	date := min(row.date, row.firstSeen)
	if m.withholds(row) || destination == toOrg && date <= m.orgSince {
		return false
	}
	return !slices.ContainsFunc(m.ended, func(p endedPolicy) bool { return date <= p.at && m.covers(&p.modelPolicy, row) })
}

// look is a writing command's sight of the cache and the policy.
func (m *model) look() {
	m.clock++
	for _, row := range m.rows {
		if !row.gone && row.firstSeen == undated {
			m.see(row)
		}
	}
	m.ended = append(m.ended, endedPolicy{m.seen, m.clock})
	m.seen = m.present()
	m.clock++
}

func (m *model) see(row *modelRow) {
	row.firstSeen = min(row.firstSeen, m.clock)
	session := m.sessionOf(row)
	session.rows = append(session.rows, row)
	session.sawC = session.sawC || row.cwd == "/c" && !m.isRenamed
}

// setDir follows the Directories paragraph. hasDotfile says whether there is one on disk now.
func (m *model) setDir(dir, class string, hasDotfile bool) {
	hadMark := withholding(m.dirs[dir])
	delete(m.dirs, dir)
	switch {
	case class == "unset":
		m.dotfiles[dir] = hasDotfile
	case class != "sync" || !hadMark || withholding(classOf(m.dirs, dir)):
		m.dirs[dir] = class
	}
}

// rename marks a directory's new name as its old one is.
func (m *model) rename(from, to string) {
	m.isRenamed = true
	m.dotfiles[to] = m.dotfiles[to] || m.dotfiles[from]
	if withholding(m.dirs[from]) && !withholding(m.dirs[to]) {
		m.dirs[to] = m.dirs[from]
	}
}
