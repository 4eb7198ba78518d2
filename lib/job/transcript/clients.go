package transcript

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/privacy/added"
)

// Addition is a client to add, or to add again with other settings.
type Addition struct {
	ID    string
	Roots []string
	// RootsChosen says that the user named the roots. If not, an added client keeps those it has.
	RootsChosen bool
	Since       *time.Time // nil keeps an added client's
	NoReview    bool
}

// Add saves the clients and then imports. It returns them as they were saved.
func (im *Importer) Add(ctx context.Context, additions []Addition) ([]added.Client, *Result, error) {
	var saved []added.Client
	result, err := im.withClients(ctx, func(clients []added.Client) (*Result, error) {
		if _, err := im.Policy(); err != nil { // so that nothing is added while policy is damaged
			return im.newResult(nil), err
		}
		for _, addition := range additions {
			i := slices.IndexFunc(clients, func(c added.Client) bool { return c.ID == addition.ID })
			if i < 0 {
				i = len(clients)
				clients = append(clients, added.Client{ID: addition.ID, AddedAt: time.Now().UTC().Truncate(time.Second)})
			}
			clients[i] = addition.applyTo(clients[i])
			saved = append(saved, clients[i])
		}
		if err := im.saveClients(clients); err != nil {
			saved = nil
			return im.newResult(nil), err
		}
		return im.run(ctx, clients)
	})
	return saved, result, err
}

func (a Addition) applyTo(before added.Client) added.Client {
	client := before
	if a.RootsChosen || len(before.Roots) == 0 {
		client.Roots = a.Roots
	}
	if a.Since != nil {
		client.Since = a.Since.UTC()
	}
	takesMore := !slices.Equal(client.Roots, before.Roots) || client.Since.Before(before.Since)
	client.AwaitsReview = !a.NoReview && (takesMore || before.AwaitsReview)
	return client
}

// Remove stops reading a client's transcripts, and reports whether it had been added. Its offsets stay.
func (im *Importer) Remove(ctx context.Context, id string) (removed bool, err error) {
	_, err = im.withClients(ctx, func(clients []added.Client) (*Result, error) {
		policy, err := im.Policy()
		if err != nil {
			return nil, err
		}
		if policy.IsOrgManaged(id) {
			err := fault.New(fault.OrgManaged, "%s is org-managed, so it can't be removed", id)
			return nil, fault.WithHint(err, "You can still keep a directory local with `hyp-policy dir PATH local-only`.")
		}
		others := slices.DeleteFunc(slices.Clone(clients), func(c added.Client) bool { return c.ID == id })
		if len(others) == len(clients) {
			return nil, nil
		}
		err = im.saveClients(others)
		removed = err == nil
		return nil, err
	})
	return removed, err
}

func (im *Importer) saveClients(clients []added.Client) error {
	if im.DryRun {
		return nil
	}
	return added.Save(im.State, clients)
}
