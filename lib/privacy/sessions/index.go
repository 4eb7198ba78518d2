// Package sessions remembers what other rows say about a row, so that judging it needs no scan:
//
//   - every path that its session has touched, even in lines that were pruned or never recorded;
//   - which sessions are one, as forks, subagents or sharers of a message, and which draw on which;
//   - when a row that is undated or dated ahead was first seen, for cutoffs;
//   - which rows hold a sensitive file or a password, and the keyed hashes of each session's secrets, for redaction;
//   - whether the numbers of HypAware's rows still mean the same rows, for cursors.
//
// Each command first brings the index up to date with the cache, reading only what is new:
//
//	index, found, err := sessions.Open(state)
//	err = index.CatchUp(ctx, listing, resolver, options)
//	family, err := index.Family(policy.KeyOf("7c1e55aa"))
//	// family.Places has /diary if this session, or the one that it was forked from, ever worked there.
//
// Some of this can't be found again once the rows are gone. So the index is state, with a backup,
// and damage to it stops sending.
package sessions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sensitive"
	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// The kinds of fact. A kind takes the top four bits of a key, and a hash the rest.
const (
	numbersOfMessage   uint64 = iota // identity -> a number that it has had; and a repeated one's number -> its identity
	placeOfSession                   // session -> a place
	originOfPlace                    // session and place -> the origin of the checkout there
	linkedSession                    // session -> another
	holderOfMessage                  // message -> the first session that held it
	knownDirectory                   // cwd -> itself
	firstSeenOfRow                   // row identity -> time
	sensitiveRow                     // tool call, or other row -> why it is masked
	sensitiveMessage                 // message that holds such a row -> the same
	fingerprintsOfRows               // partition and 256 numbers -> the fingerprint of each
	goneWorktree                     // place whose repository has been searched for -> nothing
	detailOfSession                  // session -> a detail
	existingDirectory                // cwd that has been seen to exist -> nothing
	dirsOfCall                       // tool call -> where it ran, if that is not its cwd
	secretOfSession                  // session -> a secret's fingerprint
	turnOfSession                    // session -> a turn
)

func factKey(kind, hash uint64) uint64 { return kind<<60 | hash>>4 }

func (x *Index) eachFact(kind uint64, visit func(key uint64, value []byte)) error {
	return x.facts.Range(factKey(kind, 0), factKey(kind, ^uint64(0)), visit)
}

var noSession = policy.KeyOf("")

// Index is the stored facts, and those added since. Only FirstSeen is safe for concurrent use.
type Index struct {
	state    statefile.Dir
	file     indexFile
	facts    *facts.Store
	changed  bool
	families byFamily[Family]
	grown    map[policy.SessionKey]bool // as TakeGrown returns them

	unreadable []Unreadable
	hasCalls   bool
}

// version is that of the index's format. A release that wrote version 1 would ignore what sessions touched.
const version = 2

// rulesVersion names the rules by which facts are derived from rows.
var rulesVersion = fmt.Sprintf("touch %d, sensitive %d, redact %d", touch.Version, sensitive.Version, redact.Version)

type indexFile struct {
	statefile.Version
	// Rules is the version of the rules by which rows were read. With another, the cache is read again.
	Rules      string                      `json:"rules"`
	Key        []byte                      `json:"key,omitempty"` // of the remembered secrets' hashes
	Facts      facts.Manifest              `json:"facts"`
	Partitions map[string]*partitionRecord `json:"partitions"`
	Clients    []string                    `json:"clients,omitempty"` // of every row that has been cached
	// NewDirs holds the directories of rows that may still be pending, with when each last had a new one.
	NewDirs   map[string]int64 `json:"new_dirs"`
	IndexedAt int64            `json:"indexed_at,omitempty"` // when new rows were last read
	SweptAt   int64            `json:"swept_at,omitempty"`   // when every known directory was last looked at
	// HasFirstSeen is set once any row's first sight is recorded. Until then none need be looked up.
	HasFirstSeen bool `json:"has_first_seen,omitempty"`
	// HasHistory is set once there is a history, so that its loss doesn't pass for a new machine.
	HasHistory bool `json:"has_history,omitempty"`
}

type partitionRecord struct {
	Units   statefile.Hashes `json:"units"`           // that have been read
	Spans   []cache.Span     `json:"spans,omitempty"` // of the numbers in those, if they are hypkit's own segments
	Stamp   string           `json:"stamp,omitempty"`
	Rows    map[uint64]int64 `json:"rows,omitempty"`    // of each of hypkit's own segments
	Repeats *statefile.Rows  `json:"repeats,omitempty"` // that have been in the cache under another number
	// Rebuilds has, for each time that the partition reused numbers, those that kept their meaning.
	Rebuilds []statefile.Rows `json:"rebuilds,omitempty"`
	// UnreadSince is the time of a cutoff at which the partition couldn't be read. Whatever is then
	// found in it counts as having been there.
	UnreadSince int64 `json:"unread_since,omitempty"`
}

func (f *indexFile) Validate() error {
	if f.Partitions == nil || f.NewDirs == nil || f.Key != nil && len(f.Key) != len(redact.Key{}) {
		return statefile.ErrIncomplete
	}
	for _, record := range f.Partitions {
		if record == nil {
			return statefile.ErrIncomplete
		}
	}
	return errors.Join(f.AtMost(version), f.Facts.Validate())
}

// Path returns the path of the index's main file.
func Path(state statefile.Dir) string { return state.HypkitPath("sessions.json") }

func factsDir(state statefile.Dir) string { return state.HypkitPath("sessions") }

func emptyFile() indexFile {
	return indexFile{
		Version: statefile.Version{Version: version}, Partitions: map[string]*partitionRecord{}, NewDirs: map[string]int64{},
	}
}

// Open reads the index. It is empty if there is none, or if it can't be read.
func Open(state statefile.Dir) (x *Index, found bool, err error) {
	x = &Index{state: state, grown: map[policy.SessionKey]bool{}}
	found, err = statefile.Load(Path(state), &x.file)
	if found && err == nil {
		x.facts, err = facts.Open(factsDir(state), x.file.Facts)
	}
	if !found || err != nil {
		x.file = emptyFile()
		x.facts, _ = facts.Open(factsDir(state), facts.Manifest{}) // an empty store has nothing to fail on
		x.changed = true
	}
	if x.file.Key == nil {
		x.file.Key = newKey()
		x.file.Rules = ""
	}
	if x.file.Rules != rulesVersion {
		x.file.forgetUnits()
		x.file.Version.Version = version
		x.file.Rules = rulesVersion
		x.changed = true
	}
	return x, found, err
}

// Save writes what has been added. The caller holds the policy lock, and has since Open.
func (x *Index) Save() (err error) {
	if !x.changed {
		return nil
	}
	x.file.Facts, err = x.facts.Save()
	if err != nil {
		return err
	}
	data, err := json.Marshal(&x.file)
	if err != nil {
		return err
	}
	if err := statefile.SaveBytes(Path(x.state), data); err != nil {
		return err
	}
	x.changed = false
	x.facts.RemoveUnused()
	return nil
}

// Verify finds damage that would otherwise show only when a row calls for the damaged fact.
func (x *Index) Verify() error { return x.facts.Verify() }

// Clients returns the clients of every row that has been cached, sorted.
func (x *Index) Clients() []string { return x.file.Clients }

// ExpectsHistory reports whether there has been a history.
func (x *Index) ExpectsHistory() bool { return x.file.HasHistory }

// ExpectHistory records that there is one.
func (x *Index) ExpectHistory() {
	x.changed = x.changed || !x.file.HasHistory
	x.file.HasHistory = true
}

// DirsToLookAt returns the directories in which a writing command looks for new marks: those of rows
// that may be pending and, once an hour or if all is set, every one that is known.
func (x *Index) DirsToLookAt(now time.Time, all bool) (cwds []string, err error) {
	const longestPending = 48 * time.Hour // past any review window; a tick looks at what it sends anyway
	if !all && now.Sub(time.UnixMicro(x.file.SweptAt)).Abs() < time.Hour {
		return sorted.Keys(x.file.NewDirs), nil
	}
	x.file.SweptAt = now.UnixMicro()
	x.changed = true
	x.dropNewDirs(now.Add(-longestPending))
	err = x.eachFact(knownDirectory, func(_ uint64, cwd []byte) { cwds = append(cwds, string(cwd)) })
	return cwds, err
}

func (x *Index) dropNewDirs(until time.Time) {
	maps.DeleteFunc(x.file.NewDirs, func(_ string, at int64) bool { return at <= until.UnixMicro() })
}

// HasManyNewDirs reports whether Delivered would save later commands more than it costs.
func (x *Index) HasManyNewDirs() bool { return len(x.file.NewDirs) > 32 }

// Delivered records that no row which had been read by the given time is still pending.
func (x *Index) Delivered(until time.Time) {
	x.dropNewDirs(until)
	x.changed = true
}

// Repair restores the index from its backups. If facts are lost all the same it calls onLoss, before it
// makes the index usable again. What the cache still holds is then read anew. The caller holds the policy lock.
func Repair(state statefile.Dir, isExpected bool, ifLost string, onLoss func() error, report *statefile.Repairs) error {
	path := Path(state)
	existed := statefile.Exists(path) || statefile.Exists(path+statefile.BackupSuffix)
	if err := statefile.Restore[indexFile](report, path, ifLost); err != nil {
		return err
	}
	var file indexFile
	found, err := statefile.Load(path, &file)
	if err != nil || !found && !existed && !isExpected {
		return err
	}
	if found {
		var lost bool
		file.Facts, lost, err = facts.Repair(factsDir(state), file.Facts, report)
		if err != nil || !lost {
			return err
		}
		report.Add(factsDir(state), "No good copy of a part was left. "+ifLost)
		file.forgetUnits()
	} else {
		file = emptyFile()
	}
	if !existed {
		report.Add(path, "It had vanished. "+ifLost)
	}
	if err := onLoss(); err != nil {
		return err
	}
	return statefile.Save(path, file)
}

// forgetUnits has every partition read again.
func (f *indexFile) forgetUnits() {
	for _, record := range f.Partitions {
		record.Units = nil
		record.Spans = nil
		record.Stamp = ""
	}
}
