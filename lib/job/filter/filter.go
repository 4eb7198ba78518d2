// Package filter narrows the cache to the rows that a user asks for, and finds a session by a prefix of its id.
package filter

import (
	"sync"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// Filter says which rows are wanted. Its zero value takes all.
type Filter struct {
	// Since and Until bound a row's date: from Since, and before Until. An undated row is then left out.
	Since, Until time.Time
	Dir          string // absolute; the row was made at or under it, by any spelling
	Session      string // a whole id
	Client       string // the client that answers for the row
}

// Pick returns the filter as a seam.Query takes it. It is nil if the filter takes all.
func (f Filter) Pick(snap *snapshot.Snapshot) func(*cache.Row) bool {
	if f == (Filter{}) {
		return nil
	}
	isUnder := Under(snap, f.Dir)
	return func(row *cache.Row) bool {
		origin := row.Origin
		return (f.Session == "" || origin.Session == f.Session) &&
			(f.Client == "" || origin.SourceIn(row.Group.Table.Dataset) == f.Client) &&
			f.takesDate(row) &&
			(f.Dir == "" || isUnder(origin.Cwd))
	}
}

func (f Filter) takesDate(row *cache.Row) bool {
	if f.Since.IsZero() && f.Until.IsZero() {
		return true
	}
	date := row.Time()
	return date != cache.Undated &&
		(f.Since.IsZero() || date >= f.Since.UnixMicro()) &&
		(f.Until.IsZero() || date < f.Until.UnixMicro())
}

// Under returns a test of whether a mark on dir would cover a cwd. Calls of it may be concurrent.
func Under(snap *snapshot.Snapshot, dir string) func(cwd string) bool {
	if dir == "" {
		return func(string) bool { return true }
	}
	resolver := snap.NewResolver()
	resolver.Look(dir)
	disk := resolver.Memory().Marks()
	disk.Dotfiles = nil
	disk.Renamed = nil
	disk.Names = nil
	rules := policy.Compile(policy.Settings{Marks: []policy.Mark{{Dir: dir, Class: policy.LocalOnly}}}, disk)
	var mu sync.Mutex
	var answers sync.Map
	return func(cwd string) bool {
		if answer, known := answers.Load(cwd); known {
			return answer.(bool)
		}
		mu.Lock()
		defer mu.Unlock()
		resolver.LookAtCwd(cwd)
		answer := rules.Govern(resolver.Memory().Dirs(dirs.Place{Cwd: cwd})).Class.Withholds()
		answers.Store(cwd, answer)
		return answer
	}
}
