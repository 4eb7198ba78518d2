package transcript

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache/imports"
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
func (im *Importer) Add(ctx context.Context, additions []Addition) ([]imports.Client, *Result, error) {
	var added []imports.Client
	result, err := im.withClients(ctx, func(clients []imports.Client) (*Result, error) {
		if _, err := im.Policy(); err != nil { // so that nothing is added while policy is damaged
			return im.newResult(nil), err
		}
		for _, addition := range additions {
			i := slices.IndexFunc(clients, func(c imports.Client) bool { return c.ID == addition.ID })
			if i < 0 {
				i = len(clients)
				clients = append(clients, imports.Client{ID: addition.ID, AddedAt: time.Now().UTC().Truncate(time.Second)})
			}
			clients[i] = addition.applyTo(clients[i])
			added = append(added, clients[i])
		}
		if err := im.saveClients(clients); err != nil {
			added = nil
			return im.newResult(nil), err
		}
		return im.run(ctx, clients)
	})
	return added, result, err
}

func (a Addition) applyTo(before imports.Client) imports.Client {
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
	_, err = im.withClients(ctx, func(clients []imports.Client) (*Result, error) {
		policy, err := im.Policy()
		if err != nil {
			return nil, err
		}
		if policy.IsOrgManaged(id) {
			err := fault.New(fault.OrgManaged, "%s is org-managed, so it can't be removed", id)
			return nil, fault.WithHint(err, "You can still keep a directory local with `hyp-policy dir PATH local-only`.")
		}
		others := slices.DeleteFunc(slices.Clone(clients), func(c imports.Client) bool { return c.ID == id })
		if len(others) == len(clients) {
			return nil, nil
		}
		err = im.saveClients(others)
		removed = err == nil
		return nil, err
	})
	return removed, err
}

func (im *Importer) saveClients(clients []imports.Client) error {
	if im.DryRun {
		return nil
	}
	return imports.SaveClients(im.State, clients)
}
