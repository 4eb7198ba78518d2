package snapshot

import (
	"errors"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// readSettings reads the owner's files. Where one can't be read, the last good value stands.
func (l *loading) readSettings() error {
	l.now = l.history.Last
	l.now.Uncertain = false
	if l.edit != nil && l.edit.joins != nil {
		l.joins = l.edit.joins
		l.machine.Assume(l.joins.record, l.joins.answer)
	}
	var purgesErr, askErr error
	storesErr := errors.Join(l.readClients(), l.readMarks(), l.readSessionMarks(), l.readWindow())
	l.now.Purged, purgesErr = policy.LoadPurges(l.state, &l.watch)
	l.now.FolderAsk, askErr = policy.LoadFolderAsk(l.state, &l.watch)
	l.now.Repos = policy.BothLists(l.machine.Central.SyncRepos, l.machine.Local.SyncRepos)
	l.readOrg()
	l.edit.apply(l)
	return errors.Join(storesErr, purgesErr, askErr, l.readImports(), l.listCache())
}

func (l *loading) readClients() error {
	var store policy.ClientStore
	found, err := l.watch.Read(policy.ClientsPath(l.state), &store)
	switch {
	case err != nil:
		return err
	case found:
		l.now.Stored = store.Clients()
	case l.machine.HasCentralLayer:
		l.needStore = true
	case l.now.HasStore:
		return vanished(policy.ClientsPath(l.state))
	default:
		return nil
	}
	l.now.HasStore = true
	return nil
}

func (l *loading) readMarks() error {
	var list policy.DirList
	path := policy.DirsPath(l.state)
	found, err := l.watch.Read(path, &list)
	if !found && l.now.HasList {
		return vanished(path)
	}
	if !found || err != nil {
		return err
	}
	marks, err := list.Marks(l.now.Marks)
	if err != nil {
		return &statefile.Damaged{Path: path, Cause: err}
	}
	l.now.Marks = marks
	l.now.HasList = true
	return nil
}

func (l *loading) readSessionMarks() error {
	var marks policy.SessionMarks
	path := policy.SessionMarksPath(l.state)
	found, err := l.watch.Load(path, &marks)
	if !found && len(l.now.Sessions)+len(l.now.Recalled) > 0 {
		return vanished(path)
	}
	if !found || err != nil {
		return err
	}
	l.now.Sessions = sorted.Union(marks.LocalOnly)
	l.now.Synced = sorted.Union(marks.Synced)
	l.now.Recalled = sorted.Union(l.now.Recalled, marks.Recalled) // no edit undoes a recall
	return nil
}

func (l *loading) readWindow() error {
	var marker policy.ReviewMarker
	found, err := l.watch.Read(policy.ReviewPath(l.state), &marker)
	switch {
	case err != nil:
		return err
	case found:
		l.now.Window = marker.Window()
	default:
		l.now.Window = policy.Window{}
	}
	return nil
}

// readOrg keeps the last org while there is none, so that the next one can be compared with it.
func (l *loading) readOrg() {
	last := l.history.Last
	l.now.EnrolledBy = l.machine.By
	if l.machine.URL == "" {
		l.now.Left = last.Left || last.EnrolledBy == enrol.ByHypkit
		return
	}
	l.now.Left = false
	l.now.Org = l.machine.Org
	if l.now.Org.Claim == "" && l.now.Org.URL == last.Org.URL {
		l.now.Org.Claim = last.Org.Claim
	}
}

// readImports finds the clients that hyp-import reads. They count as configured, which matters only
// to the upgrade rule, so damage to that list stops nothing else.
func (l *loading) readImports() error {
	list, err := added.Load(l.state)
	for _, client := range list {
		l.imported = sorted.Union(l.imported, []string{client.ID})
	}
	if !l.needStore {
		return nil
	}
	return err
}
