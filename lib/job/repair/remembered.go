package repair

import (
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
	"hypkit/lib/privacy/upgrade"
)

const allStays = "Every row cached so far now stays on this machine unless you replay it."

// repairRemembered restores the history, the marks seen on disk and the index of sessions. If any of
// them is lost, so is some reason to withhold rows, and everything gets a cutoff.
func (s *stores) repairRemembered() error {
	history, err := s.repairHistory()
	if err != nil {
		return err
	}
	onLoss := func() error {
		if history == nil { // they are made anew, from the cache and from a history of version 1
			return nil
		}
		history.Last.Uncertain = true
		return statefile.Save(cutoff.Path(s.state), history)
	}
	if err := s.repairMemory(history != nil, onLoss); err != nil {
		return err
	}
	const lost = allStays + " Where sessions worked in rows that were pruned or never recorded is forgotten, " +
		"so check `hyp-status sessions` and keep any that is private with `hyp-policy session ID local-only`."
	return sessions.Repair(s.state, history != nil, lost, onLoss, s.report)
}

// repairHistory finds the last policy seen. It returns the history, if there is one of the present version.
func (s *stores) repairHistory() (*cutoff.History, error) {
	path := cutoff.Path(s.state)
	repairsBefore := len(*s.report)
	if err := statefile.Restore[upgrade.HistoryFile](s.report, path, allStays); err != nil {
		return nil, err
	}
	var file upgrade.HistoryFile
	found, err := statefile.Load(path, &file)
	if err != nil {
		return nil, err
	}
	if found {
		history, isConverted := file.Present(s.machine)
		s.last = &history.Last
		if isConverted {
			return nil, nil
		}
		return history, nil
	}
	if len(*s.report) == repairsBefore {
		index, _, _ := sessions.Open(s.state)
		if !snapshot.HistoryIsExpected(s.state, s.machine, index) {
			return nil, nil
		}
		s.report.Add(path, "It had vanished. "+allStays)
	}
	history := cutoff.NewHistory()
	history.Last.Uncertain = true
	return history, statefile.Save(path, history)
}

func (s *stores) repairMemory(isExpected bool, onLoss func() error) error {
	const lost = allStays + " Marks that are no longer on disk are forgotten, so check `hyp-policy dir` and " +
		"`hyp-replay --all --print` first."
	path := dirs.Path(s.state)
	repairsBefore := len(*s.report)
	if err := statefile.Restore[dirs.Memory](s.report, path, lost); err != nil {
		return err
	}
	memory, found, err := dirs.Load(s.state)
	if found || err != nil || !isExpected {
		return err
	}
	if len(*s.report) == repairsBefore {
		s.report.Add(path, "It had vanished. "+lost)
	}
	if err := onLoss(); err != nil {
		return err
	}
	return memory.Save(s.state)
}
