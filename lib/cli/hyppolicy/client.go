package hyppolicy

import (
	"context"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/job/account"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

func clientCommand() *cli.Command {
	return &cli.Command{
		Name:    "client",
		Args:    "[ID [local-only|sync]]",
		Summary: "list, show or set a client",
		Help: `A local-only client's rows go to no destination. A client that your org's config
names is org-managed, and can't be opted out. Going back to sync sends only
rows from then on.`,
		Examples: []cli.Example{
			{Does: "List the clients", Line: "hyp-policy client"},
			{Does: "Keep Codex on this machine", Line: "hyp-policy client codex local-only"},
		},
		MaxArgs:  2,
		Complete: []string{"@clients", "local-only sync"},
		Run:      runClient,
	}
}

type client struct {
	Source string `json:"source"`
	State  string `json:"state"`
	Inert  bool   `json:"inert_entry"`
	*account.Behind
}

func clientOf(clients snapshot.Clients, id string) client {
	c := client{Source: id}
	c.State, c.Inert = clients.State(id)
	return c
}

func (c client) describe() string {
	if c.Inert {
		return c.State + " (your local-only entry is inert)"
	}
	return c.State
}

func (c client) write(w *cli.Text) {
	w.Line("%s: %s", c.Source, c.describe())
	if c.Behind == nil {
		return
	}
	clients := c.Clients
	if len(clients) == 0 {
		clients = []string{c.Source}
	}
	writeBehind(w, c.Behind, replayCommand(clients, ""))
}

func runClient(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 2 {
		return setClient(ctx, env, args[0], args[1])
	}
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return listClients(env, snap.Clients)
	}
	id, err := snap.Clients.Resolve(args[0])
	if err != nil {
		return err
	}
	c := clientOf(snap.Clients, id)
	return env.Result(c, c.write)
}

func listClients(env *cli.Env, known snapshot.Clients) error {
	clients := []client{}
	rows := [][]any{{"CLIENT", "STATE"}}
	for _, id := range known.Present {
		c := clientOf(known, id)
		clients = append(clients, c)
		rows = append(rows, []any{id, c.describe()})
	}
	return env.Result(map[string]any{"clients": clients}, func(w *cli.Text) {
		if len(clients) > 0 {
			w.Table(rows)
		}
		w.Line("Any other client syncs once something records it. `hyp-import list` shows those found here.")
	})
}

// parseState reads the state of a client or a session, and reports whether it is local-only.
func parseState(noun, word string) (localOnly bool, err error) {
	state := strings.ToLower(word)
	if state != snapshot.LocalOnly && state != snapshot.Syncs {
		return false, fault.New(fault.Usage, "a %s is local-only or sync", noun)
	}
	return state == snapshot.LocalOnly, nil
}

func setClient(ctx context.Context, env *cli.Env, word, state string) error {
	localOnly, err := parseState("client", state)
	if err != nil {
		return err
	}
	var id string
	after, err := edit(ctx, env, func(e *snapshot.Editor) (err error) {
		id, err = e.Clients.Resolve(word)
		if err != nil {
			return err
		}
		return setClientIn(e, id, localOnly)
	})
	if err != nil {
		return err
	}
	c := clientOf(after.Clients, id)
	if after.HasLoosened {
		c.Behind = account.LeftBehind(after, count(ctx, env, after, nil))
	}
	err = env.Result(c, c.write)
	if localOnly {
		env.Notes(limitsOfOptOut(after, id))
		noteRecall(env, after, count(ctx, env, after, nil)[0], isCoveredBy(policy.Client, id))
	}
	return err
}

func setClientIn(e *snapshot.Editor, id string, localOnly bool) error {
	if localOnly && slices.Contains(e.Clients.Managed, id) {
		err := fault.New(fault.OrgManaged, "%s is org-managed: your org's config names it, so it always syncs", id)
		return fault.WithHint(err, "You can still keep its directories and sessions local, with `hyp-policy scope`.")
	}
	e.SetClient(id, localOnly)
	return nil
}

// limitsOfOptOut says what an opt-out covers beyond its name, and what it can't. Both arise only from
// the way in which HypAware names the rows that it captures.
func limitsOfOptOut(snap *snapshot.Snapshot, id string) []string {
	hasHypAware := len(snap.Machine.Captured) > 0 || snap.Machine.By == enrol.ByHypAware ||
		slices.ContainsFunc(snap.Listing.Partitions, func(p *cache.Partition) bool { return !p.Own })
	switch {
	case !hasHypAware:
	case id == "openclaw":
		return []string{"In HypAware's cache, turns that OpenClaw delegates to claude or codex still sync as theirs."}
	case id == catalog.Desktop:
		return []string{"In HypAware's cache, a Claude Desktop row with no entrypoint still syncs as claude's."}
	case id == catalog.Claude && !slices.Contains(snap.Policy.Clients, catalog.Desktop):
		return []string{"HypAware names Claude Desktop's live rows claude, so they now stay local too."}
	}
	return nil
}
