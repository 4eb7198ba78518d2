package hypimport

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/format/timetext"
	"hypkit/lib/job/transcript"
)

const addHelp = `Starts recording the clients, and imports their history at once. It saves where
their files are, since cron lacks your shell's variables, such as CODEX_HOME.

If it finds history on a machine that has a destination, it first opens the
review window, and nothing is sent until that ends.

A first --from reads only there, and a later one adds a place. --since is fixed
as a date now, and an earlier one later imports the rest. --all passes over the
clients that you have removed.`

type addOptions struct {
	all, noReview bool
	from, since   *string // nil unless given
}

func addCommand() *cli.Command {
	var o addOptions
	return &cli.Command{
		Name:    "add",
		Args:    "(CLIENT... | --all) [--from DIR] [--since WHEN] [--no-review]",
		Summary: "start recording clients, and import their history",
		Help:    addHelp,
		Examples: []cli.Example{
			{Does: "Add every client that has transcripts here", Line: "hyp-import add --all"},
			{Does: "Add Claude Code, with its last 30 days", Line: "hyp-import add claude --since 30d"},
			{Does: "Add Codex, whose files are elsewhere", Line: "hyp-import add codex --from /data/codex"},
		},
		MaxArgs:  -1,
		Complete: []string{strings.Join(clients.IDs(), " ")},
		Flags: func(flags *flag.FlagSet) {
			o = addOptions{}
			flags.BoolVar(&o.all, "all", false, "add every client that has transcripts here")
			flags.Func("from", "read the client's transcripts under `DIR`", given(&o.from))
			flags.Func("since", "leave out lines before `WHEN`: an age such as 30d, a date or RFC 3339", given(&o.since))
			flags.BoolVar(&o.noReview, "no-review", false, "let the history leave with no review window")
		},
		Run: o.run,
	}
}

func given(to **string) func(string) error {
	return func(value string) error {
		*to = &value
		return nil
	}
}

func (o *addOptions) run(ctx context.Context, env *cli.Env, words []string) error {
	additions, err := o.additions(words)
	if err != nil {
		return err
	}
	importer, err := newImporter(ctx, env)
	if err != nil {
		return err
	}
	type document struct {
		Added []string `json:"added"`
		*transcript.Result
	}
	if len(additions) == 0 {
		env.Note("No client has transcripts here, so none was added. `hyp-import add CLIENT` adds one before its " +
			"first session, and --from names another place to look.")
		return env.Result(document{[]string{}, &transcript.Result{Clients: []*transcript.ClientResult{}}}, nil)
	}
	saved, result, err := importer.Add(ctx, additions)
	ids := []string{}
	for _, client := range saved {
		if !client.PassedOver {
			ids = append(ids, client.ID)
		}
	}
	printErr := env.Result(document{ids, result}, func(w *cli.Text) {
		describeAdded(w, saved, env.DryRun)
		describe(w, result, err)
	})
	advise(env, saved)
	warn(env, result)
	if err == nil && !env.DryRun && result.ReviewUntil == nil {
		env.Note("`hyp-status projects` shows what was recorded. `hyp-policy schedule on` keeps importing and sending.")
	}
	return errors.Join(err, printErr)
}

func describeAdded(w *cli.Text, saved []transcript.Added, dryRun bool) {
	verb := "Added"
	if dryRun {
		verb = "Would add"
	}
	for _, client := range saved {
		if client.PassedOver {
			w.Line("Passed over %s, which was removed. `hyp-import add %[1]s` adds it again.", client.ID)
			continue
		}
		since := ""
		if !client.Since.IsZero() {
			since = ", since " + cli.Time(client.Since)
		}
		w.Line("%s %s, from %s%s.", verb, client.ID, strings.Join(shownRoots(client.Roots), " and "), since)
	}
}

// advise says what an owner may not expect of the clients that were added.
func advise(env *cli.Env, saved []transcript.Added) {
	for _, client := range saved {
		if known, _ := clients.Lookup(client.ID); known.Notice != "" && !client.PassedOver {
			env.Note("%s", known.Notice)
		}
		if client.LaterSince {
			env.Note("Older rows of %s that were recorded before still leave. `hyp-policy scope` can keep them local.",
				client.ID)
		}
	}
}

// shownRoots returns the roots that exist, or else the first.
func shownRoots(roots []string) []string {
	existing := slices.DeleteFunc(slices.Clone(roots), func(root string) bool {
		_, err := os.Stat(root)
		return err != nil
	})
	if len(existing) == 0 {
		return roots[:min(len(roots), 1)]
	}
	return existing
}

func (o *addOptions) additions(words []string) ([]transcript.Addition, error) {
	if o.all == (len(words) > 0) {
		err := fault.New(fault.Usage, "name the clients to add, or give --all, but not both")
		return nil, fault.WithHint(err, "`hyp-import list` shows the clients found here.")
	}
	if o.all {
		words = clients.IDs()
	}
	since, err := o.sinceTime()
	if err != nil {
		return nil, err
	}
	var additions []transcript.Addition
	for _, word := range words {
		client, err := clientOf(word)
		if err != nil {
			return nil, err
		}
		addition := transcript.Addition{ID: client.ID, Since: since, NoReview: o.noReview, UnlessRemoved: o.all}
		addition.Roots, addition.RootsChosen, err = o.roots(client)
		if err != nil {
			return nil, err
		}
		if !utf8.ValidString(strings.Join(addition.Roots, "")) { // it could not be saved as it is
			return nil, fault.New(fault.BadInput, "the directory of %s has a name that is not UTF-8", addition.ID)
		}
		repeated := slices.ContainsFunc(additions, func(a transcript.Addition) bool { return a.ID == addition.ID })
		if !repeated && (!o.all || client.FoundIn(addition.Roots)) {
			additions = append(additions, addition)
		}
	}
	return additions, nil
}

func (o *addOptions) sinceTime() (*time.Time, error) {
	if o.since == nil {
		return nil, nil
	}
	since, err := timetext.ParseWhen(*o.since, time.Now().Truncate(time.Second))
	if err != nil {
		return nil, fault.New(fault.Usage, "--since: %w", err)
	}
	return &since, nil
}

// roots returns where a client's transcripts are, and whether the user said so.
func (o *addOptions) roots(client agents.Client) (roots []string, chosen bool, err error) {
	if o.from == nil {
		roots, chosen = client.Home.Roots()
		if len(roots) == 0 {
			return nil, false, fault.New(fault.Usage, "HOME is not set, so --from must say where the files of %s are", client.ID)
		}
		return roots, chosen, nil
	}
	if o.all || *o.from == "" {
		return nil, false, fault.New(fault.Usage, "--from takes a directory, and goes with named clients")
	}
	dir, err := filepath.Abs(cli.ExpandHome(*o.from))
	if err != nil {
		return nil, false, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, false, fault.New(fault.NotFound, "--from: %w", err)
	}
	if !info.IsDir() {
		return nil, false, fault.New(fault.BadInput, "--from: %s is not a directory", dir)
	}
	return client.Home.RootsUnder(dir), true, nil
}
