package upgrade

import (
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// This file converts a history of version 1.
//
// Version 1 kept periods, with lists of row hashes beside them, and its cursors recorded which rows
// they had passed over. Each period becomes cutoffs at its end. For example
//
//	{"clients":["codex"],"since":{"codex":100},"end":200,"files":["f1"]}
//
// becomes the cutoff {client codex, at 200}, and the rows in held/f1.json count as first seen at 200.
// Rows that were passed over by a rule of which nothing is recorded count as first seen long ago, with
// one more cutoff for all that is that old.

// HistoryFile reads a history of either version. One of its fields is then set.
type HistoryFile struct {
	Current *cutoff.History
	Old     *History
}

// UnmarshalJSON chooses by the version.
func (f *HistoryFile) UnmarshalJSON(data []byte) error {
	if gjson.GetBytes(data, "version").Int() == 1 {
		return json.Unmarshal(data, &f.Old)
	}
	return json.Unmarshal(data, &f.Current)
}

// Validate refuses a history that lacks a part.
func (f *HistoryFile) Validate() error {
	if f.Current != nil {
		return f.Current.Validate()
	}
	if f.Old == nil || f.Old.ID == "" || slices.ContainsFunc(f.Old.Periods, func(p period) bool { return p.End == 0 }) {
		return statefile.ErrIncomplete
	}
	return nil
}

// Present returns the history in its present form, but for what Upgrade adds to an old one.
func (f *HistoryFile) Present(machine *enrol.Machine) (history *cutoff.History, isConverted bool) {
	if f.Old != nil {
		return f.Old.convert(machine), true
	}
	return f.Current, false
}

// History is a history of version 1.
type History struct {
	ID   string `json:"id"`
	Last struct {
		HasStore    bool      `json:"has_store"`
		HasList     bool      `json:"has_list"`
		Stored      []string  `json:"stored"`
		Clients     []string  `json:"clients"`
		Marks       marks     `json:"marks"`
		Org         enrol.Org `json:"org"`
		ReviewUntil int64     `json:"review_until_ms"`
	} `json:"last"`
	Periods  []period `json:"periods"`
	OrgMoves int      `json:"org_moves"`
}

type marks struct {
	Listed   []policy.Mark `json:"listed"`
	Dotfiles map[string]struct {
		Class policy.Class `json:"class"`
	} `json:"dotfiles"`
	Links    map[string][]string `json:"links"`
	Caseless bool                `json:"caseless"`
}

type period struct {
	Clients    []string `json:"clients"`
	Marks      *marks   `json:"marks"`
	Everything bool     `json:"everything"`
	OrgOnly    bool     `json:"org_only"`
	End        int64    `json:"end"`
	Files      []string `json:"files"`
	Unscanned  []string `json:"unscanned"`
}

func (m *marks) memory() *dirs.Memory {
	memory := dirs.NewMemory()
	for dir, dotfile := range m.Dotfiles {
		memory.Dotfiles[dir] = dotfile.Class
	}
	for link, targets := range m.Links {
		memory.Links[link] = sorted.Union(targets)
	}
	memory.FoldCase = m.Caseless
	return memory
}

// convert returns the history in its present form, less the cutoffs that carryRows adds.
func (h *History) convert(machine *enrol.Machine) *cutoff.History {
	now := cutoff.NewHistory()
	now.ID = h.ID
	now.OrgMoves = h.OrgMoves
	now.Last = cutoff.Seen{
		Settings: policy.Settings{Clients: h.Last.Clients, Marks: h.Last.Marks.Listed},
		HasStore: h.Last.HasStore, HasList: h.Last.HasList, Stored: h.Last.Stored,
		Window: policy.Window{UntilMS: h.Last.ReviewUntil}, Org: h.Last.Org, EnrolledBy: machine.By,
	}
	// Version 1 didn't record who had left an org. `hyp leave` leaves its plugin's directory behind.
	now.Last.Left = h.Last.Org.URL != "" && machine.By == "" && !statefile.Exists(machine.PluginPath())
	for i := range h.Periods {
		now.Cutoffs = now.Cutoffs.With(h.Periods[i].End, h.rulesOf(i)...)
	}
	return now
}

// rulesOf returns the rules that ended with a period.
func (h *History) rulesOf(position int) (rules []*policy.Rule) {
	p := h.Periods[position]
	for _, client := range p.Clients {
		rules = append(rules, &policy.Rule{Kind: policy.Client, Name: client})
	}
	if p.Everything && p.OrgOnly {
		rules = append(rules, &policy.Rule{Kind: policy.EarlierOrg})
	} else if p.Everything {
		rules = append(rules, &policy.Rule{Kind: policy.Everything})
	}
	if p.Marks == nil {
		return rules
	}
	// A period has all the marks of its time. One that was still in force at the next period gets a later cutoff.
	next := &h.Last.Marks
	for _, later := range slices.Backward(h.Periods[position+1:]) {
		if later.Marks != nil {
			next = later.Marks
		}
	}
	return append(rules, p.Marks.loosenedBy(next)...)
}

func (m *marks) loosenedBy(next *marks) []*policy.Rule {
	before := m.memory()
	rules := policy.Compile(policy.Settings{Marks: m.Listed}, before.Marks())
	after := policy.Compile(policy.Settings{Marks: next.Listed}, next.memory().Marks())
	loosened := rules.Loosened(after)
	for link, targets := range before.Links {
		for _, forgotten := range sorted.Without(targets, next.Links[link]) {
			loosened = append(loosened, rules.ByWayOf(link, forgotten)...)
		}
	}
	return loosened
}

// oldDirs held the lists of row hashes.
var oldDirs = []string{"held", "withheld"}

// HasOldFiles reports whether version 1's lists of rows are there.
func HasOldFiles(state statefile.Dir) bool {
	return slices.ContainsFunc(oldDirs, func(name string) bool { return statefile.Exists(state.HypkitPath(name)) })
}

// RemoveOldFiles deletes those lists, once the history and its backup are both in the present form.
func RemoveOldFiles(state statefile.Dir) (err error) {
	for _, name := range oldDirs {
		err = errors.Join(err, os.RemoveAll(state.HypkitPath(name)))
	}
	return err
}
