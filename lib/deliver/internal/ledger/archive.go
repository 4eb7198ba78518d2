package ledger

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"hypkit/lib/base/facts"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// This file keeps a cursor small. Each tick's rows are numbered from the clock, so they never join the
// last tick's in one run, and a set of them grows for as long as the machine works. Every few ticks those
// sets move to an archive, in which they are found by number. Only a tick that reads old rows again, as
// after a merge, fetches any back.

// mostToKeep is the size, in bytes, above which a set is archived.
const mostToKeep = 128

type archiveFile struct {
	statefile.Version
	Facts facts.Manifest `json:"facts"`
}

func (f *archiveFile) Validate() error { return errors.Join(f.Version.Validate(), f.Facts.Validate()) }

// archivedRows is one fact of an archive. Its key is its highest number.
type archivedRows struct {
	Partition string         `json:"partition"`
	Sent      statefile.Rows `json:"sent"`
	Withheld  statefile.Rows `json:"withheld"`
}

// sessionKey lies above every row's number.
func sessionKey(session uint64) uint64 { return cache.Unnumbered | session }

func archivePath(ledgerPath string) string {
	return strings.TrimSuffix(ledgerPath, ".json") + ".archive"
}
func runsDir(ledgerPath string) string { return archivePath(ledgerPath) + ".d" }

func (l *Ledger) openArchive() (err error) {
	if l.archive != nil {
		return nil
	}
	const attempts = 2 // an export may merge its runs between the two reads
	for range attempts {
		var file archiveFile
		var found bool
		var store *facts.Store
		found, err = statefile.Load(archivePath(l.path), &file)
		if err == nil && !found && l.HasArchive {
			err = &statefile.Damaged{Path: archivePath(l.path), Cause: statefile.ErrVanished}
		}
		if !l.HasArchive { // what is there belongs to a cursor that was lost, or to a run that was killed
			file, err = archiveFile{}, nil
		}
		if err == nil {
			store, err = facts.Open(runsDir(l.path), file.Facts)
		}
		if err == nil {
			l.archive = store
			return nil
		}
	}
	return err
}

// fetch adds to a record's sets, in memory, all that was archived of the numbers from lowest on.
func (l *Ledger) fetch(partition string, lowest uint64) error {
	r := l.Record(partition)
	if lowest > r.ArchivedUpTo || r.ArchivedUpTo == 0 {
		return nil
	}
	if err := l.openArchive(); err != nil {
		return err
	}
	var failed error
	sent, withheld := roaring64.New(), roaring64.New()
	err := l.archive.Range(lowest, r.ArchivedUpTo, func(_ uint64, value []byte) {
		var rows archivedRows
		if err := json.Unmarshal(value, &rows); err != nil {
			failed = &statefile.Damaged{Path: archivePath(l.path), Cause: err}
		} else if rows.Partition == partition {
			sent.Or(rows.Sent.Bitmap)
			withheld.Or(rows.Withheld.Bitmap)
		}
	})
	r.Sent.Or(sent)
	r.CountedAsWithheld.Or(withheld)
	r.fetchedSent.Or(sent)
	r.fetchedWithheld.Or(withheld)
	return errors.Join(err, failed)
}

// Archive moves the sets that have grown to the archive. It comes before Save, so a kill between the two
// leaves them in both places.
func (l *Ledger) Archive() error {
	var batch facts.Pending
	var moved []*Record
	for partition, r := range l.Partitions {
		stored := r.asStored()
		all := roaring64.Or(stored.Sent.Bitmap, stored.CountedAsWithheld.Bitmap)
		size := stored.Sent.GetSerializedSizeInBytes() + stored.CountedAsWithheld.GetSerializedSizeInBytes()
		if !cache.IsOwn(partition) || r.Sample != nil || size <= mostToKeep {
			continue // HypAware's numbers may be reused, and its rows age out
		}
		value, err := json.Marshal(archivedRows{partition, stored.Sent, stored.CountedAsWithheld})
		if err != nil {
			return err
		}
		batch.Add(all.Maximum(), value)
		r.ArchivedUpTo = max(r.ArchivedUpTo, all.Maximum())
		moved = append(moved, r)
	}
	sessions := slices.Concat(slices.Collect(maps.Values(l.Sessions))...)
	if len(moved) == 0 && len(sessions) <= mostToKeep {
		return nil
	}
	for _, session := range sessions {
		batch.Add(sessionKey(session), nil)
	}
	if err := l.addToArchive(&batch); err != nil {
		return err
	}
	for _, r := range moved {
		r.fetchedSent = r.Sent.Clone()
		r.fetchedWithheld = r.CountedAsWithheld.Clone()
	}
	l.Sessions = nil
	l.HasArchive = true
	return nil
}

func (l *Ledger) addToArchive(batch *facts.Pending) error {
	if err := l.openArchive(); err != nil {
		return err
	}
	l.archive.Add(batch)
	manifest, err := l.archive.Save()
	if err == nil {
		err = statefile.Save(archivePath(l.path), archiveFile{statefile.V1, manifest})
	}
	if err == nil {
		l.archive.RemoveUnused()
	}
	return err
}

// archiveMayHave reports whether the archive has the session, or can't be read.
func (l *Ledger) archiveMayHave(session uint64) bool {
	if !l.HasArchive {
		return false
	}
	if l.openArchive() != nil {
		return true
	}
	values, err := l.archive.Get(sessionKey(session))
	return len(values) > 0 || err != nil
}

// RepairArchive restores the archive of the ledger at a path. If some of it is lost, the ledger has every
// unit read again, and ifLost says what follows.
func RepairArchive(path, ifLost string, report *statefile.Repairs) error {
	l, found, err := Open(path)
	if err != nil || !found || !l.HasArchive {
		return err
	}
	if err := statefile.Restore[archiveFile](report, archivePath(path), ifLost); err != nil {
		return err
	}
	file := archiveFile{Version: statefile.V1}
	found, err = statefile.Load(archivePath(path), &file)
	if err != nil {
		return err
	}
	var isLost bool
	file.Facts, isLost, err = facts.Repair(runsDir(path), file.Facts, report)
	if err != nil || found && !isLost {
		return err
	}
	report.Add(runsDir(path), "Some of it is lost. "+ifLost)
	for _, r := range l.Partitions {
		r.Done = nil
		r.Young = nil
	}
	return errors.Join(l.Save(), statefile.Save(archivePath(path), file))
}
