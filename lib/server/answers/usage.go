// Package answers answers an org's questions: what was used and what it cost, and which sessions there
// were. It adds up the store's tallies, so only a search reads the rows themselves.
package answers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hypkit/lib/base/sorted"
	"hypkit/lib/server/prices"
	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

// Dimension is something that usage can be grouped by.
type Dimension struct {
	Name   string
	IsTime bool
	of     func(t *store.Tally, machine string) string
}

// Dimensions are all of them. Times are in UTC, and a week goes by the date of its Monday.
var Dimensions = [...]Dimension{
	{"machine", false, func(_ *store.Tally, machine string) string { return machine }},
	{"client", false, func(t *store.Tally, _ string) string { return t.Client }},
	{"model", false, func(t *store.Tally, _ string) string { return t.Model }},
	{"repo", false, func(t *store.Tally, _ string) string { return t.Repo }},
	{"day", true, func(t *store.Tally, _ string) string { return t.Day }},
	{"week", true, func(t *store.Tally, _ string) string { return mondayOf(t.Day) }},
	{"month", true, func(t *store.Tally, _ string) string { return t.Day[:len("2006-01")] }},
}

func mondayOf(day string) string {
	date, _ := time.Parse(time.DateOnly, day) // the store wrote it
	sinceMonday := (int(date.Weekday()) + 6) % 7
	return date.AddDate(0, 0, -sinceMonday).Format(time.DateOnly)
}

// Group is the usage of the messages that have the same value in each dimension.
type Group struct {
	Values    []string // one for each dimension; "" where the rows give none
	Responses int64
	row.Tokens
	// Cost covers the models that have a price. It is nil if none has.
	Cost *float64

	sessions, unpriced map[string]bool
}

func newGroup(values []string) *Group {
	return &Group{Values: values, sessions: map[string]bool{}, unpriced: map[string]bool{}}
}

// Sessions counts the sessions that have a message in the group.
func (g *Group) Sessions() int { return len(g.sessions) }

// Unpriced returns the models whose tokens Cost leaves out, with "" for responses that name none.
func (g *Group) Unpriced() []string { return append([]string{}, sorted.Keys(g.unpriced)...) }

func (g *Group) add(t *store.Tally, list *prices.List) {
	if t.Session != "" {
		g.sessions[t.Session] = true
	}
	g.Responses += t.Responses
	g.Add(t.Tokens)
	if list == nil || t.Total() == 0 {
		return
	}
	model := list.Model(t.Model)
	if model == nil {
		g.unpriced[t.Model] = true
		return
	}
	g.Cost = cmp.Or(g.Cost, new(float64))
	*g.Cost += model.Cost(t.Tokens, t.LongestPrompt)
}

// Usage returns the groups, by time and then the largest first, and their total. list may be nil.
func Usage(
	ctx context.Context, db *store.Store, q store.Question, by []Dimension, list *prices.List,
) (groups []*Group, total *Group, err error) {
	machineOf, err := machineNames(ctx, db, q.Org)
	if err != nil {
		return nil, nil, err
	}
	if list != nil {
		q.PromptSizes = func(model string) []int64 { return list.Model(model).PromptSizes() }
	}
	isByModel := slices.ContainsFunc(by, func(d Dimension) bool { return d.Name == "model" })
	total = newGroup(nil)
	found := map[[len(Dimensions)]string]*Group{}
	err = db.Tallies(ctx, &q, func(t *store.Tally) {
		total.add(t, list)
		if isByModel && t.Model == "" && t.Responses == 0 {
			return // prompts and tools' results, which are no model's
		}
		var values [len(Dimensions)]string
		for i, dimension := range by {
			values[i] = dimension.of(t, machineOf(t.Gateway))
		}
		if found[values] == nil {
			found[values] = newGroup(slices.Clone(values[:len(by)]))
			groups = append(groups, found[values])
		}
		found[values].add(t, list)
	})
	slices.SortFunc(groups, func(a, b *Group) int { return compareGroups(a, b, by) })
	return groups, total, err
}

// compareGroups keeps the lines of one machine, or whatever comes before a time, together.
func compareGroups(a, b *Group, by []Dimension) int {
	ordered := 0
	for i, dimension := range by {
		if dimension.IsTime {
			ordered = i + 1
		}
	}
	return cmp.Or(slices.Compare(a.Values[:ordered], b.Values[:ordered]),
		cmp.Compare(b.Total(), a.Total()), slices.Compare(a.Values, b.Values))
}

// machineNames returns a function that gives what a gateway is called.
func machineNames(ctx context.Context, db *store.Store, org string) (func(gateway string) string, error) {
	gateways, err := db.Gateways(ctx, org)
	names := map[string]string{}
	for _, gateway := range gateways {
		names[gateway.ID] = gateway.Name
	}
	return func(gateway string) string { return cmp.Or(names[gateway], gateway) }, err
}
