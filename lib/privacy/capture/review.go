package capture

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/sessions"
	"hypkit/lib/privacy/snapshot"
)

// AnyNewMayLeave reports whether any of the origins is of a session that hypkit had not seen before this
// command, and that nothing keeps local. It goes by the origins alone, and so errs toward true.
func (p *Policy) AnyNewMayLeave(ctx context.Context, origins []cache.Origin) (bool, error) {
	origins, err := p.ofNewSessions(origins)
	if len(origins) == 0 || err != nil {
		return false, err
	}
	var notes sessions.Notes
	for _, origin := range origins {
		notes.Saw(origin.Session, sessions.PlaceOf(&origin))
	}
	scratch, err := snapshot.Open(ctx, p.snap.State, snapshot.Counting, func([]policy.Notice) {})
	if err != nil {
		return false, err
	}
	disk := scratch.NewResolver()
	if err := scratch.Index.Add(&notes, disk, time.Now()); err != nil {
		return false, err
	}
	messages, _ := catalog.Lookup(catalog.Messages)
	survey := scratch.Index.NewSurvey(disk)
	for _, origin := range origins {
		if err := survey.LookAtRows(&origin); err != nil {
			return false, err
		}
	}
	survey.Finish()
	rules := policy.Compile(scratch.Policy.Settings, disk.Memory().Marks())
	for _, origin := range origins {
		session, remotes, err := survey.Rows(&origin)
		if err != nil {
			return false, err
		}
		row := policy.Row{Dataset: messages, Client: origin.Client, Source: origin.Source, Cwd: origin.Cwd, Remotes: remotes}
		if len(slices.Concat(rules.CoveringSession(session), rules.CoveringRow(row))) == 0 {
			return true, nil
		}
	}
	return false, nil
}

func (p *Policy) ofNewSessions(origins []cache.Origin) (fresh []cache.Origin, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, origin := range origins {
		isKnown, err := p.snap.Index.Knows(policy.KeyOf(origin.Session))
		if err != nil {
			return nil, err
		}
		if !isKnown {
			fresh = append(fresh, origin)
		}
	}
	return fresh, nil
}
