package test

import (
	"maps"
	"slices"
	"strings"
)

// The model knows a row's fate from SPEC's rules alone. Where those leave room, it says "unsure",
// and the row may arrive or not.

type sureness int

const (
	no sureness = iota
	unsure
	yes
)

const (
	toOrg = iota
	toLake
)

// Rows' dates are the index of the ingest at whose moment they lie, or one of these.
const (
	longAgo = -1
	farOff  = 1 << 30
)

type modelRow struct {
	id, client, cwd string
	date            int
	poison          bool // the org's server refuses it until cured
	gone            bool // from the cache

	held       sureness    // from every export
	earlierOrg bool        // held from the org
	passed     [2]sureness // withheld by an export to that destination
	withheld   sureness    // by an export to any, which no lost cursor forgets
	arrivals   [2]int      // by export
	inDoubt    bool        // stored by the org, though the machine may not know
	mayRepeat  [2]bool
}

type modelPeriod struct {
	client     string
	start, end int
}

type model struct {
	rows    []*modelRow
	moments []map[string]string // the directory list at each ingest

	stored, managed map[string]bool
	dirs            map[string]string
	since           map[string]int // clients in force when a writing command last looked
	periods         []modelPeriod
	orgSince        int // rows dated before this are an earlier org's
	rebuilt         bool
	everMarked      bool
}

func newModel() *model {
	return &model{
		stored: map[string]bool{}, managed: map[string]bool{}, dirs: map[string]string{},
		since: map[string]int{}, orgSince: longAgo,
	}
}

func under(cwd, dir string) bool { return strings.HasPrefix(cwd+"/", dir+"/") }

// judgeDir returns whether the deepest mark withholds the directory, and whether any mark would.
func judgeDir(dirs map[string]string, cwd string) (withheld, covered bool) {
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if under(cwd, dir) {
			withheld = dirs[dir] == "local-only"
			covered = covered || withheld
		}
	}
	return withheld, covered
}

func (m *model) withholds(row *modelRow) bool {
	byDir, _ := judgeDir(m.dirs, row.cwd)
	return byDir || m.stored[row.client] && !m.managed[row.client]
}

// owed says whether an export to the destination must send the row, may, or must not.
func (m *model) owed(row *modelRow, destination int) sureness {
	if m.withholds(row) || destination == toOrg && row.earlierOrg {
		return no
	}
	return yes - max(row.held, row.passed[destination])
}

// look is a writing command's sight of the client store. made says that it made the change itself.
func (m *model) look(made bool) {
	now := len(m.moments)
	for client, start := range m.since {
		switch {
		case !m.stored[client]:
			m.periods = append(m.periods, modelPeriod{client, start, now})
			m.hold(func(row *modelRow) bool { return row.client == client })
		case m.managed[client]:
			for _, row := range m.rows {
				if row.client == client {
					row.held = max(row.held, row.withheld)
				}
			}
		default:
			continue
		}
		delete(m.since, client)
	}
	for client, stored := range m.stored {
		if _, known := m.since[client]; stored && !m.managed[client] && !known {
			if m.since[client] = longAgo; made {
				m.since[client] = now
			}
		}
	}
}

func (m *model) hold(covers func(*modelRow) bool) {
	for _, row := range m.rows {
		if covers(row) {
			row.held = yes
		}
	}
}

func (m *model) setDir(dir, class string) {
	before := maps.Clone(m.dirs)
	if m.dirs[dir], m.everMarked = class, true; class == "unset" {
		delete(m.dirs, dir)
	}
	m.hold(func(row *modelRow) bool {
		was, _ := judgeDir(before, row.cwd)
		is, _ := judgeDir(m.dirs, row.cwd)
		return was && !is
	})
}

// add takes in a row that has just reached the cache.
func (m *model) add(row *modelRow) {
	m.rows, row.earlierOrg = append(m.rows, row), row.date < m.orgSince
	for _, period := range m.periods {
		if period.client == row.client && period.start <= row.date && row.date < period.end {
			row.held = yes
		} else if period.client == row.client && row.date < period.end && m.rebuilt {
			row.held = max(row.held, unsure)
		}
	}
	if row.date != longAgo && row.date != farOff {
		if withheld, covered := judgeDir(m.moments[row.date], row.cwd); withheld {
			row.held = yes
		} else if covered {
			row.held = max(row.held, unsure)
		}
	}
	if m.rebuilt && m.everMarked && row.date < len(m.moments)-1 {
		row.held = max(row.held, unsure)
	}
}

// pass records that an export has seen the cache.
func (m *model) pass(destination int, sure sureness) {
	for _, row := range m.rows {
		if row.arrivals[destination] > 0 && !row.mayRepeat[destination] && (destination == toLake || !row.inDoubt) {
			continue
		}
		if owed := m.owed(row, destination); owed != yes {
			if row.arrivals[destination] > 0 {
				owed = unsure
			}
			judged := yes - owed
			if destination == toOrg && row.earlierOrg && row.passed[toOrg] != no {
				judged = min(judged, unsure) // passed before this opt-out, like a row that was sent
			}
			row.passed[destination] = max(row.passed[destination], min(yes-owed, sure))
			if m.withholds(row) {
				row.withheld = max(row.withheld, min(judged, row.passed[destination]))
			}
		}
	}
}

// disturb is a change of policy, after which a batch in doubt may be made up anew.
func (m *model) disturb() {
	for _, row := range m.rows {
		row.mayRepeat[toOrg] = row.mayRepeat[toOrg] || row.inDoubt
	}
}

func (m *model) moveOrg() {
	m.orgSince = len(m.moments)
	for _, row := range m.rows {
		row.earlierOrg, row.passed[toOrg] = true, no
	}
}

func (m *model) loseCursors() {
	for _, row := range m.rows {
		row.passed, row.mayRepeat = [2]sureness{}, [2]bool{true, true}
	}
}
