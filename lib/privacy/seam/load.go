package seam

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/redact"
)

// loading is what a command brings to its reading of the policy.
type loading struct {
	began   time.Time // of its own edit
	sighted *View     // an earlier view, whose scans found marks
	forget  string    // a directory whose remembered marks the user has unset
}

// load reads the history before the enrolment, and that before the stores. Edits write in the
// opposite order, so a reader with no lock errs toward sending too little.
func load(ctx context.Context, state statefile.Dir, with loading) *View {
	v := &View{State: state, sensitive: map[uint64]bool{}}
	history, hasHistory, historyErr := holdback.Load(state, &v.watch)
	machine, machineErr := enrol.Load(state, &v.watch)
	if !hasHistory && holdback.IsExpected(state, machine) {
		if history, hasHistory, historyErr = holdback.Load(state, &v.watch); !hasHistory {
			historyErr = &statefile.Damaged{Path: holdback.Path(state), Cause: statefile.ErrVanished}
		}
	}
	v.history, v.Machine, v.Managed = history, machine, machine.Central.Sources()
	if with.sighted != nil {
		with.sighted.addSightings(&history.Last)
	}
	storesErr := errors.Join(v.loadClients(), v.loadDirs(with.forget), v.loadReview())
	purged, purgesErr := policy.LoadPurges(state, &v.watch)
	listing, listErr := cache.List(state)
	if v.Listing = listing; listErr != nil {
		v.Listing = &cache.Listing{}
	}
	v.Damage = errors.Join(historyErr, machineErr, storesErr, purgesErr, listErr)
	if v.upgrading && v.Damage == nil {
		v.upgrade(ctx)
	}
	v.Clients = slices.DeleteFunc(slices.Clone(v.Stored), func(source string) bool { return slices.Contains(v.Managed, source) })
	v.policy.Clients, v.policy.Purged, v.policy.Repos = v.Clients, purged, policy.NewRepos(machine.SyncRepos())
	if v.Org = machine.Org; v.Org.Claim == "" && v.Org.URL == history.Last.Org.URL {
		v.Org.Claim = history.Last.Org.Claim
	}
	if v.Damage == nil {
		v.change, v.Damage = history.Advance(ctx, holdback.Step{Seen: v.Seen, Places: v.policy.Places, Listing: v.Listing, Began: with.began})
		v.Notes = append(v.Notes, v.change.Notes...)
	}
	v.holds = sync.OnceValue(func() *holdback.Holds { return history.Holds(ctx, v.Listing, v.policy.Places) })
	v.redactor = sync.OnceValues(func() (*redact.Redactor, error) {
		return redact.New(slices.Concat(machine.Central.Redaction.CustomPatterns, machine.Local.Redaction.CustomPatterns))
	})
	return v
}

func (v *View) loadClients() error {
	var store policy.ClientStore
	found, err := v.watch.Read(policy.ClientsPath(v.State), &store)
	v.HasStore, v.Stored = true, v.history.Last.Stored
	switch {
	case err != nil:
	case found:
		v.Stored = store.Sources()
	case v.Machine.By != "":
		v.upgrading = true
	case v.history.Last.HasStore:
		err = &statefile.Damaged{Path: policy.ClientsPath(v.State), Cause: statefile.ErrVanished}
	default:
		v.HasStore = false
	}
	return err
}

// upgrade keeps local what stayed local before there was a client store: all that the org doesn't manage.
func (v *View) upgrade(ctx context.Context) {
	sources := slices.DeleteFunc(v.Sources(ctx), func(source string) bool { return slices.Contains(v.Managed, source) })
	v.Stored = policy.SortedSet(append(sources, v.Stored...))
	note := "This machine is enrolled and had no client store. Every source that it has is org-managed, so none is kept local."
	if len(v.Stored) > 0 {
		note = fmt.Sprintf("This machine is enrolled and had no client store, so sources that your org doesn't manage stay local-only: %s. `hyp-policy client ID sync` changes that.", strings.Join(v.Stored, ", "))
	}
	v.Notes = append(v.Notes, note)
}

func (v *View) loadDirs(forget string) error {
	var list policy.DirList
	found, err := v.watch.Read(policy.DirsPath(v.State), &list)
	if !found && v.history.Last.HasList {
		err = &statefile.Damaged{Path: policy.DirsPath(v.State), Cause: statefile.ErrVanished}
	}
	marks := v.history.Last.Marks.Clone()
	if v.HasList = found; err == nil {
		marks.Listed = list.Entries
	}
	delete(marks.Dotfiles, forget)
	delete(marks.Links, forget)
	v.policy.Places = policy.NewPlaces(marks, v.history.Last.Known)
	v.Marks, v.Known = v.policy.Places.Seen()
	v.watch.Also(atMostEvery(200*time.Millisecond, v.policy.Places.Changed))
	return err
}

// atMostEvery spaces out a costly test, and repeats its last answer in between.
func atMostEvery(interval time.Duration, test func() bool) func() bool {
	var mu sync.Mutex
	last, answer := time.Now(), false
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		if !answer && time.Since(last) >= interval {
			answer, last = test(), time.Now()
		}
		return answer
	}
}

func (v *View) loadReview() error {
	var marker policy.ReviewMarker
	found, err := v.watch.Read(policy.ReviewPath(v.State), &marker)
	if found && err == nil {
		v.ReviewUntil = marker.Until().UnixMilli()
	}
	return err
}

// addSightings adds the marks that this view's scans found, as if they had been saved at once.
func (v *View) addSightings(last *holdback.Seen) {
	found, known := v.policy.Places.Seen()
	last.Marks, last.Known = last.Marks.Clone(), policy.SortedSet(append(known, last.Known...))
	maps.DeleteFunc(found.Dotfiles, func(dir string, dotfile policy.Dotfile) bool { return v.Marks.Dotfiles[dir] == dotfile })
	maps.Copy(last.Marks.Dotfiles, found.Dotfiles)
	for link, targets := range found.Links {
		for _, target := range targets[len(v.Marks.Links[link]):] {
			if !slices.Contains(last.Marks.Links[link], target) {
				last.Marks.Links[link] = append(slices.Clip(last.Marks.Links[link]), target)
			}
		}
	}
}
