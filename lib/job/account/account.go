// Package account says what has become of each cached row at each destination. It is offline, and
// changes no cursor. Status, the review and the counts that hyp-policy prints are all sums over it.
package account

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/replaylog"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
	"hypkit/lib/privacy/snapshot"
)

// Account is the cache as one destination sees it.
type Account struct {
	enrol.Destination // has no name if the machine has no destination, and a new org is assumed
	Entries           []Entry
	Partitions        []*cache.Partition // those that could be read
	Disk              *dirs.Resolver     // with the marks that were found over the rows
}

// Entry is some rows that have one origin, one verdict and one delivery state.
type Entry struct {
	From  *seam.Classification
	Group *seam.Group
	State cursor.DeliveryState
	Rows  *roaring64.Bitmap
}

// Count returns the number of rows.
func (e Entry) Count() int64 { return int64(e.Rows.GetCardinality()) }

// Source returns the client that answers for the rows, or "".
func (e Entry) Source() string { return e.Group.SourceIn(e.From.Dataset) }

// HasLeft reports whether the rows are known to have been sent.
func (e Entry) HasLeft() bool { return e.State == cursor.Sent || e.State == cursor.Replayed }

// IsRuledOut reports whether a rule of present policy covers the rows, whether or not they left before it.
func (e Entry) IsRuledOut() bool {
	matches, _ := e.From.Covering(e.Group)
	return len(matches) > 0
}

// IsRecallable reports whether the rows have left, would now stay, and are of a session not yet recalled.
func (e Entry) IsRecallable(snap *snapshot.Snapshot) bool {
	return e.HasLeft() && e.IsRuledOut() && e.Group.Session != "" && !sorted.Has(snap.Policy.Recalled, e.Group.Session)
}

// Stays reports whether no export will send the rows.
func (e Entry) Stays() bool { return e.State == cursor.Withheld || e.State == cursor.PassedByHypAware }

// Replayable reports whether only a replay can send the rows.
func (e Entry) Replayable() bool {
	isHistory := e.Stays() && e.Group.Verdict.Reason.IsCutoff() || e.State == cursor.Unnumbered
	return isHistory && e.From.Dataset.Name == catalog.Messages && e.Source() != ""
}

// Take accounts for the rows that pick chooses, or for all if it is nil. The first account is the org's,
// or else the first store's. What is damaged is left out, and named in the error.
func Take(ctx context.Context, snap *snapshot.Snapshot, pick func(*cache.Row) bool) ([]*Account, error) {
	return TakeBy(ctx, snap, seam.Query{Partitions: snap.Listing.Partitions, Pick: pick})
}

// TakeBy is Take for any query.
func TakeBy(ctx context.Context, snap *snapshot.Snapshot, query seam.Query) ([]*Account, error) {
	query.Disk = snap.NewResolver()
	all, failed := seam.Classify(ctx, snap, query)
	destinations, _ := snap.Machine.Preview("") // it fails only for a name
	var accounts []*Account
	for _, destination := range destinations {
		account, err := take(snap, destination, all)
		account.Disk = query.Disk
		failed = errors.Join(failed, err)
		if destination.IsOrg() {
			accounts = slices.Insert(accounts, 0, account)
		} else {
			accounts = append(accounts, account)
		}
	}
	if accounts[0].URL == "" {
		accounts[0].Name = ""
	}
	return accounts, failed
}

func take(snap *snapshot.Snapshot, destination enrol.Destination, all []*seam.Classification) (*Account, error) {
	account := &Account{Destination: destination}
	c, cursorErr := cursor.Open(snap, destination)
	replays, failed := replaylog.Open(snap, destination)
	for _, rows := range all {
		account.Partitions = append(account.Partitions, rows.Partition)
		failed = errors.Join(failed, replays.Prepare(rows, snap.Index))
		if cursorErr == nil {
			failed = errors.Join(failed, c.Prepare(rows, snap.Index))
		}
		account.Entries = slices.Grow(account.Entries, len(rows.Groups))
		for _, group := range rows.Groups {
			if cursorErr != nil {
				account.Entries = append(account.Entries, Entry{rows, group, cursor.Unknown, group.Rows})
				continue
			}
			for state, some := range c.States(rows.Name, group, replays.Delivered(rows.Name)) {
				account.Entries = append(account.Entries, Entry{rows, group, state, some})
			}
		}
	}
	return account, errors.Join(cursorErr, failed)
}

// Count adds up the entries that keep accepts.
func (a *Account) Count(keep func(Entry) bool) (rows int64) {
	for _, entry := range a.Entries {
		if keep(entry) {
			rows += entry.Count()
		}
	}
	return rows
}

// Counts are rows by what has become of them. Cached also has those that are set aside or unnumbered.
type Counts struct {
	Cached   int64 `json:"cached"`
	Sent     int64 `json:"sent"`
	Pending  int64 `json:"pending"`
	Withheld int64 `json:"withheld"`
}

// Add counts an entry.
func (c *Counts) Add(entry Entry) {
	rows := entry.Count()
	c.Cached += rows
	switch {
	case entry.HasLeft():
		c.Sent += rows
	case entry.State == cursor.Pending:
		c.Pending += rows
	case entry.Stays():
		c.Withheld += rows
	}
}

// Tally counts rows that are alike in every way that an explanation cares about.
type Tally struct {
	Dataset        string               `json:"dataset"`
	State          cursor.DeliveryState `json:"fate"`
	Source         string               `json:"source"`
	policy.Verdict                      // of withheld rows
	Rows           int64                `json:"rows"`
	Replayable     bool                 `json:"replayable"`
}

// Tallies adds up the entries that keep accepts, in a fixed order.
func (a *Account) Tallies(keep func(Entry) bool) []Tally {
	counts := map[Tally]int64{}
	for _, entry := range a.Entries {
		if !keep(entry) {
			continue
		}
		kind := Tally{Dataset: entry.From.Dataset.Name, State: entry.State, Source: entry.Source()}
		kind.Replayable = entry.Replayable()
		if entry.State == cursor.Withheld {
			kind.Verdict = entry.Group.Verdict
		}
		counts[kind] += entry.Count()
	}
	tallies := []Tally{}
	for tally, rows := range counts {
		tally.Rows = rows
		tallies = append(tallies, tally)
	}
	slices.SortFunc(tallies, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Source, b.Source),
			cmp.Compare(a.State, b.State), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.By, b.By))
	})
	return tallies
}

// Every accepts every entry.
func Every(Entry) bool { return true }

// Inspect opens a snapshot whatever is damaged, and takes its accounts. pick gives the rows to account
// for, and may be nil. The error leaves out the snapshot's own damage.
func Inspect(
	ctx context.Context, state statefile.Dir, pick func(*snapshot.Snapshot) func(*cache.Row) bool,
) (snap *snapshot.Snapshot, accounts []*Account, err error) {
	err = snapshot.UntilSettled(func() error {
		snap = snapshot.Inspect(ctx, state, snapshot.Counting)
		var picked func(*cache.Row) bool
		if pick != nil {
			picked = pick(snap)
		}
		accounts, err = Take(ctx, snap, picked)
		return err
	})
	return snap, accounts, err
}
