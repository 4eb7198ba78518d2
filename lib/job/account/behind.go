package account

import (
	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/snapshot"
)

// Behind is the history that a loosening leaves on the machine.
type Behind struct {
	Rows        int64    `json:"rows_behind"`
	Replayable  int64    `json:"replayable"`
	Clients     []string `json:"replay_clients"` // of the replayable rows
	NeverToBlob int64    `json:"never_to_blob"`  // which takes no replay

	Entries   []Entry `json:"-"` // the replayable rows
	HasStores bool    `json:"-"` // the machine has a blob destination
}

// LeftBehind counts the rows that are held by the cutoffs which opening the snapshot made. It is nil if
// it made none.
func LeftBehind(snap *snapshot.Snapshot, accounts []*Account) *Behind {
	if !snap.HasLoosened {
		return nil
	}
	staysBehind := func(entry Entry) bool {
		_, cutoffs := entry.From.Covering(entry.Group)
		return entry.Stays() && cutoffs.Latest() >= snap.Taken.UnixMicro()
	}
	behind := &Behind{Clients: []string{}, HasStores: len(snap.Machine.Stores) > 0}
	for _, entry := range accounts[0].Entries {
		if !staysBehind(entry) {
			continue
		}
		behind.Rows += entry.Count()
		if entry.Replayable() {
			behind.Replayable += entry.Count()
			behind.Clients = sorted.Union(behind.Clients, []string{entry.Source()})
			behind.Entries = append(behind.Entries, entry)
		}
	}
	for _, account := range accounts {
		if !account.IsOrg() || len(accounts) == 1 {
			behind.NeverToBlob = max(behind.NeverToBlob, account.Count(staysBehind))
		}
	}
	return behind
}
