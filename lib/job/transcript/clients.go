package transcript

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
)

// Addition is a client to add, or to add again with other settings.
type Addition struct {
	ID    string
	Roots []string
	// RootsChosen says that the user named the roots, and that they are not just the usual ones.
	RootsChosen bool
	Since       *time.Time // nil keeps the date that it had
	NoReview    bool
	// UnlessRemoved passes over a client that was removed, so that a nightly `add --all` doesn't undo that.
	UnlessRemoved bool
}

// Added says what became of an Addition.
type Added struct {
	added.Client
	PassedOver bool
	LaterSince bool // its date moved on, and rows from before the new one may have been recorded
}

// Add saves the clients and then imports.
func (im *Importer) Add(ctx context.Context, additions []Addition) ([]Added, *Result, error) {
	var outcomes []Added
	result, err := im.withClients(ctx, func(list *added.List) (*Result, error) {
		if _, err := im.Policy(); err != nil { // so that nothing is added while policy is damaged
			return im.newResult(nil), err
		}
		var unreviewed []string
		for _, addition := range additions {
			outcomes = append(outcomes, addition.applyTo(list))
			if addition.NoReview {
				unreviewed = append(unreviewed, addition.ID)
			}
		}
		if err := im.saveClients(list); err != nil {
			outcomes = nil
			return im.newResult(nil), err
		}
		return im.run(ctx, list, unreviewed)
	})
	return outcomes, result, err
}

func (a Addition) applyTo(list *added.List) Added {
	if i := added.Index(list.Removed, a.ID); i >= 0 {
		if a.UnlessRemoved {
			return Added{Client: list.Removed[i], PassedOver: true}
		}
		list.Clients = append(list.Clients, list.Removed[i])
		list.Removed = slices.Delete(list.Removed, i, i+1)
	}
	isFirst := added.Index(list.Clients, a.ID) < 0
	if isFirst {
		list.Clients = append(list.Clients, added.Client{ID: a.ID, AddedAt: time.Now().UTC().Truncate(time.Second)})
	}
	client := &list.Clients[added.Index(list.Clients, a.ID)]
	before := *client
	client.Roots = a.rootsWith(before.Roots)
	if a.Since != nil {
		client.Since = a.Since.UTC()
	}
	takesMore := len(client.Roots) > len(before.Roots) || client.Since.Before(before.Since)
	client.AwaitsReview = !a.NoReview && (takesMore || before.AwaitsReview)
	return Added{Client: *client, LaterSince: !isFirst && client.Since.After(before.Since)}
}

// rootsWith returns the roots that a client is to have, given those that it has. None is ever dropped. A client
// that is read from its usual place gains any other usual one that exists.
func (a Addition) rootsWith(roots []string) []string {
	takesAll := a.RootsChosen || len(roots) == 0
	readsUsual := slices.ContainsFunc(a.Roots, func(root string) bool { return slices.Contains(roots, root) })
	for _, root := range a.Roots {
		if !slices.Contains(roots, root) && (takesAll || readsUsual && statefile.Exists(root)) {
			roots = append(slices.Clip(roots), root)
		}
	}
	return roots
}

// Remove stops reading a client's transcripts, and reports whether it had been added. Its dates and its
// offsets stay.
func (im *Importer) Remove(ctx context.Context, id string) (removed bool, err error) {
	_, err = im.withClients(ctx, func(list *added.List) (*Result, error) {
		policy, err := im.Policy()
		if err != nil {
			return nil, err
		}
		if policy.IsOrgManaged(id) {
			err := fault.New(fault.OrgManaged, "%s is org-managed, so it can't be removed", id)
			return nil, fault.WithHint(err, "You can still keep a directory local with `hyp-policy dir PATH local-only`.")
		}
		i := added.Index(list.Clients, id)
		if i < 0 {
			return nil, nil
		}
		list.Clients[i].Roots = nil
		list.Removed = append(list.Removed, list.Clients[i])
		list.Clients = slices.Delete(list.Clients, i, i+1)
		err = im.saveClients(list)
		removed = err == nil
		return nil, err
	})
	return removed, err
}

func (im *Importer) saveClients(list *added.List) error {
	if im.DryRun {
		return nil
	}
	return list.Save(im.State)
}
