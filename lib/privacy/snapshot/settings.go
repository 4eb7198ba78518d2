package snapshot

import (
	"errors"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// ownersFiles is the policy as the files have it, before the cache has shown which clients there are.
type ownersFiles struct {
	cutoff.Seen
	lacksStore bool // on an enrolled machine, so the upgrade rule applies
}

// settingsReader replaces the last policy seen with what the files say, a file at a time.
type settingsReader struct {
	state   statefile.Dir
	watch   *statefile.Watch
	machine *enrol.Machine
	now     ownersFiles
}

// readSettings reads the owner's files. Where one can't be read, its last value stands.
func readSettings(
	state statefile.Dir, watch *statefile.Watch, machine *enrol.Machine, last cutoff.Seen,
) (ownersFiles, error) {
	r := &settingsReader{state, watch, machine, ownersFiles{Seen: last}}
	r.now.Uncertain = false
	var purgesErr, askErr error
	storesErr := errors.Join(r.readClients(), r.readMarks(), r.readSessionMarks(), r.readWindow())
	r.now.Purged, purgesErr = policy.LoadPurges(state, watch)
	r.now.FolderAsk, askErr = policy.LoadFolderAsk(state, watch)
	r.now.Repos = policy.BothLists(machine.Central.SyncRepos, machine.Local.SyncRepos)
	r.readOrg(last)
	return r.now, errors.Join(storesErr, purgesErr, askErr)
}

func (r *settingsReader) readClients() error {
	var store policy.ClientStore
	found, err := r.watch.Read(policy.ClientsPath(r.state), &store)
	switch {
	case err != nil:
		return err
	case found:
		r.now.Stored = store.Clients()
	case r.machine.HasCentralLayer:
		r.now.lacksStore = true
	case r.now.HasStore:
		return vanished(policy.ClientsPath(r.state))
	default:
		return nil
	}
	r.now.HasStore = true
	return nil
}

func (r *settingsReader) readMarks() error {
	var list policy.DirList
	path := policy.DirsPath(r.state)
	found, err := r.watch.Read(path, &list)
	if !found && r.now.HasList {
		return vanished(path)
	}
	if !found || err != nil {
		return err
	}
	marks, err := list.Marks(r.now.Marks)
	if err != nil {
		return &statefile.Damaged{Path: path, Cause: err}
	}
	r.now.Marks = marks
	r.now.HasList = true
	return nil
}

func (r *settingsReader) readSessionMarks() error {
	var marks policy.SessionMarks
	path := policy.SessionMarksPath(r.state)
	found, err := r.watch.Load(path, &marks)
	if !found && len(r.now.Sessions)+len(r.now.Recalled) > 0 {
		return vanished(path)
	}
	if !found || err != nil {
		return err
	}
	r.now.Sessions = sorted.Union(marks.LocalOnly)
	r.now.Synced = sorted.Union(marks.Synced)
	r.now.Recalled = sorted.Union(r.now.Recalled, marks.Recalled) // no edit undoes a recall
	return nil
}

func (r *settingsReader) readWindow() error {
	var marker policy.ReviewMarker
	found, err := r.watch.Read(policy.ReviewPath(r.state), &marker)
	switch {
	case err != nil:
		return err
	case found:
		r.now.Window = marker.Window()
	default:
		r.now.Window = policy.Window{}
	}
	return nil
}

// readOrg keeps the last org while there is none, so that the next one can be compared with it.
func (r *settingsReader) readOrg(last cutoff.Seen) {
	r.now.EnrolledBy = r.machine.By
	if r.machine.URL == "" {
		r.now.Left = last.Left || last.EnrolledBy == enrol.ByHypkit
		return
	}
	r.now.Left = false
	r.now.Org = r.machine.Org
	if r.now.Org.Claim == "" && r.now.Org.URL == last.Org.URL {
		r.now.Org.Claim = last.Org.Claim
	}
}
