// Package watermark reads and writes the files by which HypAware's exporter knows how far it has got.
//
// HypAware moves a watermark past a row whether it sent or withheld it. So a value of HypAware's
// becomes a cutoff, and no export sends the rows at or below it. hypkit moves the watermark on after a
// tick, so that HypAware can take over, and signs it. Its own value says nothing new:
//
//	{"v":1,"continuation":{"v":1,"seq":"14"},"hypkit":{"history":"…","seq":14,"theirs":11}}
//
// Here HypAware passed the rows up to 11, and a row 13 that is committed late will still be sent.
package watermark

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// Set is the watermarks of one of HypAware's central sinks.
type Set struct {
	Sink      string
	root      string
	historyID string
}

// Shared returns the set that hypkit keeps moving, or nil unless HypAware's enrolment is in use.
// historyID is what it signs with: a signature counts only beside the history that holds the
// withheld rows back in the watermark's stead.
func Shared(machine *enrol.Machine, historyID string) *Set {
	if machine.By != enrol.ByHypAware || machine.SinkName == "" {
		return nil
	}
	return newSet(machine, filepath.Base("/"+machine.SinkName), historyID)
}

// All returns every set that is on disk, those that `hyp leave` left behind included.
func All(machine *enrol.Machine, historyID string) (sets []*Set, err error) {
	dir := machine.PluginPath("sink-instances")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, statefile.Unreadable(dir, err)
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			sets = append(sets, newSet(machine, entry.Name(), historyID))
		}
	}
	return sets, nil
}

func newSet(machine *enrol.Machine, sink, historyID string) *Set {
	return &Set{sink, machine.PluginPath("sink-instances", sink, "watermarks"), historyID}
}

// Path returns the path of a partition's watermark.
func (s *Set) Path(partition *cache.Partition) string {
	name, isNested := strings.CutPrefix(partition.Name, "datasets/"+partition.Dataset.Name+"/")
	if !isNested {
		name = "_partition"
	}
	return filepath.Join(s.root, partition.Dataset.Name, strings.Map(safeInName, name)+".json")
}

func safeInName(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._=,/-", r) {
		return r
	}
	return '_'
}

// HasAny reports whether any partition of the dataset has a watermark.
func (s *Set) HasAny(dataset string) bool {
	entries, _ := os.ReadDir(filepath.Join(s.root, dataset))
	return len(entries) > 0
}

// Value is a partition's watermark. The zero value stands for none.
type Value struct {
	Seq            uint64
	LastByHypAware *uint64 // the last value that HypAware gave it, if any
	Exported       uint64  // HypAware's count of rows sent
}

type file struct {
	V            int `json:"v"`
	Continuation struct {
		V   int    `json:"v"`
		Seq string `json:"seq"`
	} `json:"continuation"`
	ExportedRowCount uint64     `json:"exportedRowCount"`
	UpdatedAt        string     `json:"updatedAt"`
	Signature        *signature `json:"hypkit,omitempty"` // HypAware drops it when it writes

	seq uint64
}

type signature struct {
	History        string  `json:"history"`
	Seq            uint64  `json:"seq"`
	LastByHypAware *uint64 `json:"theirs"`
}

func (f *file) Validate() (err error) {
	f.seq, err = strconv.ParseUint(f.Continuation.Seq, 10, 63)
	if err != nil || f.V != 1 || f.Continuation.V != 1 {
		return errors.New("it is not a watermark of version 1")
	}
	return nil
}

// Read returns a partition's watermark.
func (s *Set) Read(partition *cache.Partition) (Value, error) {
	var f file
	found, err := statefile.Read(s.Path(partition), &f)
	if !found || err != nil {
		return Value{}, err
	}
	if ours := f.Signature; ours != nil && ours.History == s.historyID && ours.Seq == f.seq {
		return Value{f.seq, ours.LastByHypAware, f.ExportedRowCount}, nil
	}
	return Value{f.seq, &f.seq, f.ExportedRowCount}, nil
}

// Write stores a partition's watermark, signed.
func (s *Set) Write(partition *cache.Partition, mark Value) error {
	return statefile.WriteJSON(s.Path(partition), s.fileOf(mark))
}

// Replace is Write over a damaged watermark.
func (s *Set) Replace(partition *cache.Partition, mark Value) error {
	return statefile.Replace(s.Path(partition), s.fileOf(mark))
}

func (s *Set) fileOf(mark Value) *file {
	f := &file{V: 1, ExportedRowCount: mark.Exported, UpdatedAt: time.Now().UTC().Format(policy.ISOTime)}
	f.Continuation.V = 1
	f.Continuation.Seq = strconv.FormatUint(mark.Seq, 10)
	f.Signature = &signature{s.historyID, mark.Seq, mark.LastByHypAware}
	return f
}
