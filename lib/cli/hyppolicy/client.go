package hyppolicy

import (
	"context"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

func clientCommand() *cli.Command {
	return &cli.Command{
		Name:    "client",
		Args:    "[ID [local-only|sync]]",
		Summary: "list, show or set a client",
		Help: `A local-only client's rows go to no destination. A client that your org's config
names is org-managed, and can't be opted out. Going back to sync sends only
rows captured from then on.`,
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
	*behind
}

func clientOf(view *seam.View, source string) client {
	c := client{Source: source}
	c.State, c.Inert = view.ClientState(source)
	return c
}

func (c client) describe() string {
	if c.Inert {
		return c.State + " (your local-only entry is inert)"
	}
	return c.State
}

func runClient(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 2 {
		return setClient(ctx, env, args[0], strings.ToLower(args[1]))
	}
	view, err := read(ctx, env)
	if err != nil {
		return err
	}
	if len(args) == 1 {
		id, err := view.Client(ctx, args[0])
		if err != nil {
			return err
		}
		c := clientOf(view, id)
		return env.Result(c, func(w *cli.Text) { w.Line("%s: %s", id, c.describe()) })
	}
	sources := policy.SortedSet(append(view.Sources(ctx), view.Stored...))
	clients, rows := []client{}, [][]any{{"CLIENT", "STATE"}}
	for _, source := range sources {
		clients = append(clients, clientOf(view, source))
		rows = append(rows, []any{source, clientOf(view, source).describe()})
	}
	unused := slices.DeleteFunc(slices.Clone(catalog.Sources), func(source string) bool { return slices.Contains(sources, source) })
	return env.Result(map[string]any{"clients": clients}, func(w *cli.Text) {
		if len(clients) > 0 {
			w.Table(rows)
		}
		w.Wrap("", "Not configured or cached here, and synced if they appear: "+show.List(unused)+".")
	})
}

func setClient(ctx context.Context, env *cli.Env, word, state string) error {
	if state != seam.LocalOnly && state != seam.Syncs {
		return fault.New(fault.Usage, "a client is local-only or sync")
	}
	var id string
	var wasLocal bool
	view, err := edit(ctx, env, func(e *seam.Editor) (err error) {
		if id, err = e.Client(ctx, word); err != nil {
			return err
		}
		if state == seam.LocalOnly && slices.Contains(e.Managed, id) {
			return fault.New(fault.Declined, "%s is org-managed: your org's config names it, so it always syncs\nYou can still keep directories local with `hyp-policy dir PATH local-only`.", id)
		}
		wasLocal = slices.Contains(e.Clients, id)
		return e.SetClients(map[string]bool{id: state == seam.LocalOnly})
	})
	if err != nil {
		return err
	}
	c := clientOf(view, id)
	if wasLocal && state == seam.Syncs {
		c.behind = leftBehind(ctx, env, view, func(row *cache.Row) bool { return wasWithheld(row, []string{id}) })
	}
	err = env.Result(c, func(w *cli.Text) {
		if w.Line("%s: %s", id, c.describe()); c.behind != nil {
			c.write(w, id)
		}
	})
	if state == seam.LocalOnly {
		env.Notes(limitsOfOptOut(view, id))
	}
	return err
}

func wasWithheld(row *cache.Row, clients []string) bool {
	return policy.JudgeClient(clients, row.Group.Dataset, row.Origin()).Rule != policy.None
}

// limitsOfOptOut says what an opt-out covers beyond its name, and what it can't.
func limitsOfOptOut(view *seam.View, id string) []string {
	notes := []string{"Rows already sent can't be taken back. An opt-out goes by the client that a row names: OpenClaw turns delegated to claude or codex sync as theirs, and a Claude Desktop row with no entrypoint syncs as claude's."}
	if id == catalog.Claude && !slices.Contains(view.Clients, catalog.Desktop) {
		notes = append(notes, "Claude Desktop's live rows are named claude, so they now stay local too.")
	}
	return notes
}
