package snapshot

import (
	"context"
	"reflect"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/upgrade"
)

// unsaved is what a snapshot has that the files don't.
type unsaved struct {
	historyOnDisk *cutoff.History // nil if there is none
	memory        bool            // must be written even if nothing new was found
	store         bool            // the upgrade rule has made one
	forgets       bool            // the memory has lost something
	isUpgraded    bool
	log           []string
}

// save writes in an order that is safe to be killed in. What withholds more goes before the history,
// and what is forgotten goes after the cutoffs that stand in for it. The caller holds the policy lock.
func (u *unsaved) save(ctx context.Context, s *Snapshot) error {
	if u.historyOnDisk != nil {
		s.Index.ExpectHistory()
	}
	if err := restartExports(s); err != nil {
		return err
	}
	hasFinds := !s.disk.TakeFound().IsEmpty()
	saveMemory := func() error { return s.disk.Memory().Save(s.State) }
	for _, step := range []struct {
		isNeeded bool
		do       func() error
	}{
		{u.store, s.saveStore},
		{!u.forgets && (u.memory || hasFinds), saveMemory},
		{true, s.Index.Save},
		{u.isUpgraded || !reflect.DeepEqual(s.History, u.historyOnDisk), s.saveHistory},
		{u.isUpgraded, func() error { return upgrade.RemoveOldFiles(s.State) }},
		{true, s.Machine.DropVoidCopy},
		{u.forgets, saveMemory},
	} {
		if !step.isNeeded {
			continue
		}
		if err := step.do(); err != nil {
			return err
		}
	}
	log := u.log
	*u = unsaved{historyOnDisk: new(*s.History)}
	return journal.Append(ctx, s.State, journal.Changes(log...)...)
}

func (s *Snapshot) saveStore() error {
	defer s.watch.Accept(policy.ClientsPath(s.State))
	return statefile.WriteJSON(policy.ClientsPath(s.State), policy.NewClientStore(s.Policy.Stored))
}

func (s *Snapshot) saveHistory() error {
	defer s.watch.Accept(cutoff.Path(s.State))
	return statefile.Save(cutoff.Path(s.State), s.History)
}

// restartExports changes the history if a session that a running export may be sending has been found
// to be withheld. That export then judges its rows again before its next request.
func restartExports(s *Snapshot) error {
	survey := s.Index.NewSurvey(s.disk)
	grown := s.Index.TakeGrown()
	for _, key := range grown {
		if err := survey.Look(key); err != nil {
			return err
		}
	}
	survey.Finish()
	if len(grown) == 0 {
		return nil
	}
	rules := policy.Compile(s.Policy.Settings, s.disk.Memory().Marks())
	for _, key := range grown {
		session, err := survey.Session(key)
		if err != nil {
			return err
		}
		if len(rules.CoveringSession(session)) > 0 {
			s.History.SessionsTakenLocal++
			break
		}
	}
	return nil
}
