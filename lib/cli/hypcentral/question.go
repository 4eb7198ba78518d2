package hypcentral

import (
	"context"
	"flag"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/server/store"
)

// rowFlags choose rows by their machine and their time.
type rowFlags struct {
	machine      string
	since, until store.Time
}

func (f *rowFlags) define(flags *flag.FlagSet) {
	textFlag(flags, &f.machine, "machine", "only what the machines with this `NAME` or id sent")
	whenFlag(flags, &f.since, "since", "only rows dated at or after `WHEN`")
	whenFlag(flags, &f.until, "until", "only rows dated before `WHEN`")
}

func (f *rowFlags) check(args []string) error {
	if f.until != "" && f.since > f.until {
		return fault.New(fault.Usage, "--since is later than --until")
	}
	return needArgs(args, "ORG")
}

// gateways returns none, which chooses all, without --machine.
func (f *rowFlags) gateways(ctx context.Context, db *store.Store, org string) ([]string, error) {
	if f.machine == "" {
		return nil, nil
	}
	gateways, err := db.Gateways(ctx, org)
	if err != nil {
		return nil, err
	}
	return findMachine(gateways, f.machine)
}

// questionFlags choose the messages that usage and sessions are about.
type questionFlags struct {
	rowFlags
	client, repo string
}

func (f *questionFlags) define(flags *flag.FlagSet) {
	f.rowFlags.define(flags)
	textFlag(flags, &f.client, "client", "only rows of the client `ID`")
	textFlag(flags, &f.repo, "repo", "only rows of `REPO`: host/owner/name, host/owner, or a remote's URL")
}

func (f *questionFlags) question(ctx context.Context, db *store.Store, org string) (q store.Question, err error) {
	q = store.Question{
		Org: org, Since: f.since, Before: f.until, Client: catalog.ClientID(f.client), Repo: policy.RepoName(f.repo),
	}
	if f.repo != "" && q.Repo == "" {
		return q, fault.New(fault.Usage, "--repo takes host/owner/name, host/owner, or a remote's URL")
	}
	if err := checkClient(ctx, db, org, f.client); err != nil {
		return q, err
	}
	q.Gateways, err = f.gateways(ctx, db, org)
	return q, err
}

// checkClient refuses an id that neither hypkit nor the org's rows know, since a typo would look like no use.
func checkClient(ctx context.Context, db *store.Store, org, given string) error {
	id := catalog.ClientID(given)
	if given == "" || slices.Contains(catalog.Sources, id) {
		return nil
	}
	seen, err := db.Clients(ctx, org)
	if err != nil || slices.ContainsFunc(seen, func(client string) bool { return strings.EqualFold(client, id) }) {
		return err
	}
	return fault.WithHint(fault.New(fault.UnknownID, "no client has the id %s", cell(given, 40)),
		"Did you mean %s?", catalog.Nearest(id, append(slices.Clone(catalog.Sources), seen...)))
}
