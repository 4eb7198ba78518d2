package status

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// Tally counts cached rows that are alike in every way that a destination cares about.
type Tally struct {
	Dataset string      `json:"dataset"`
	Fate    cursor.Fate `json:"fate"`
	seam.Class
	Rows int64 `json:"rows"`
}

// Replayable reports whether a replay could send the rows.
func (t Tally) Replayable() bool {
	isHistory := t.Rule == policy.HeldBack || t.Rule == policy.EarlierOrg || t.Rule == policy.EarlierPolicy || t.Fate == cursor.Unnumbered
	return isHistory && t.Dataset == catalog.Messages && t.Source != ""
}

// Account is the cache as one destination sees it.
type Account struct {
	enrol.Destination
	Tallies []Tally `json:"rows"`

	cursor   *cursor.Cursor // nil if it is damaged
	replayed *ledger.Ledger
	counts   map[Tally]int64 // while the census runs
}

// Count adds up the tallies that keep accepts.
func (a *Account) Count(keep func(Tally) bool) (rows int64) {
	for _, tally := range a.Tallies {
		if keep(tally) {
			rows += tally.Rows
		}
	}
	return rows
}

// Census accounts for the rows that pick selects, or for all if it is nil. The first account is the
// org's, else the first store's; with no destination it is nameless, and shows what an org would get.
// What is damaged is left out and named in the error.
func Census(ctx context.Context, view *seam.View, pick func(*cache.Row) bool) (accounts []*Account, err error) {
	for _, destination := range view.Machine.Destinations() {
		c, cursorErr := cursor.Open(view, destination)
		replayed, replayErr := ledger.OpenReplayed(view.State, view.Key(destination))
		account, at := &Account{destination, []Tally{}, c, replayed, map[Tally]int64{}}, len(accounts)
		if destination.IsOrg() {
			at = 0
		}
		accounts, err = slices.Insert(accounts, at, account), errors.Join(err, cursorErr, replayErr)
	}
	if len(accounts) == 0 {
		accounts = []*Account{{enrol.Destination{}, []Tally{}, cursor.Blank(), ledger.New(""), map[Tally]int64{}}}
	}
	for _, partition := range view.Listing.Partitions {
		if failed := count(ctx, view, partition, pick, accounts); failed != nil {
			err = errors.Join(err, partition.Failed(failed))
		}
	}
	for _, account := range accounts {
		for tally, rows := range account.counts {
			tally.Rows = rows
			account.Tallies = append(account.Tallies, tally)
		}
		slices.SortFunc(account.Tallies, func(a, b Tally) int {
			return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Fate, b.Fate), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.By, b.By))
		})
	}
	return accounts, err
}

func count(ctx context.Context, view *seam.View, partition *cache.Partition, pick func(*cache.Row) bool, accounts []*Account) error {
	watch := cache.Witnesses{}
	for _, account := range accounts {
		if maps.Copy(watch, account.replayed.Of(partition.Name).Witnesses); account.cursor != nil {
			maps.Copy(watch, account.cursor.Of(partition.Name).Witnesses)
		}
	}
	survey, err := view.Survey(ctx, partition, seam.Query{Watch: watch, Select: pick})
	if err != nil {
		return err
	}
	for _, account := range accounts {
		fates := map[cursor.Fate]*roaring64.Bitmap{unknown: survey.All.Clone()}
		if replayed := account.replayed.Of(partition.Name); account.cursor != nil {
			replayed.Align(survey)
			known, failed := account.cursor.Fates(survey, replayed.Sent.Bitmap)
			if err = errors.Join(err, failed); failed == nil {
				fates = known
			}
		}
		for fate, rows := range fates {
			if pick != nil {
				rows.And(survey.Selected)
			}
			for class, members := range survey.Classes {
				account.add(Tally{partition.Dataset.Name, fate, class, int64(rows.AndCardinality(members))})
			}
		}
	}
	return err
}

// unknown is the fate of a row whose cursor is damaged.
const unknown cursor.Fate = "unknown"

func (a *Account) add(tally Tally) {
	if tally.Rows == 0 {
		return
	} else if tally.Fate != cursor.Withheld {
		tally.Verdict = policy.Verdict{}
	} else if seam.AudienceOf(a.Destination).Admits(tally.Verdict) && (a.Name != "" || tally.Rule == policy.None) {
		tally.Verdict = policy.Verdict{Rule: policy.EarlierPolicy}
	}
	rows := tally.Rows
	tally.Rows = 0
	a.counts[tally] += rows
}
