// Package hypimport is the flags and output of hyp-import.
package hypimport

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/transcript"
	"hypkit/lib/privacy/capture"
)

const help = `Reads what is new in the transcripts of the clients that you have added, and
records it in the cache, from where hyp-export sends it. Transcripts are only
ever read. hyp-import list names the clients.

A response that may be unfinished waits until a later one begins or its file has
been idle for ten minutes. A session with a line under an ignore directory is
recorded no further.`

// Command returns hyp-import.
func Command() *cli.Command {
	return &cli.Command{
		Name:    "hyp-import",
		Args:    "[--dry-run] | list | add (CLIENT... | --all) | remove CLIENT",
		Summary: "record the agents' own transcripts in the cache",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Start recording every client that has transcripts here", Line: "hyp-import add --all"},
			{Does: "Read what is new, then send it", Line: "hyp-import; hyp-export"},
			{Does: "Count what is new, and record nothing", Line: "hyp-import --dry-run"},
		},
		GarbageMiB: 16,
		Run:        runImport,
		Sub:        []*cli.Command{listCommand(), addCommand(), removeCommand()},
	}
}

func newImporter(ctx context.Context, env *cli.Env) (*transcript.Importer, error) {
	state, err := env.State()
	if err != nil {
		return nil, err
	}
	return &transcript.Importer{
		State:  state,
		DryRun: env.DryRun,
		Policy: sync.OnceValues(func() (transcript.Policy, error) {
			return capture.Open(ctx, state, env.DryRun, show.Notify(env))
		}),
		Progress: func(read, files int) { env.Progress("Read %d of %s", read, cli.Count(files, "transcript")) },
	}, nil
}

func runImport(ctx context.Context, env *cli.Env, _ []string) error {
	importer, err := newImporter(ctx, env)
	if err != nil {
		return err
	}
	result, err := importer.Run(ctx)
	if err == nil && len(result.Clients) == 0 {
		env.Note("No client is added, so nothing was read. `hyp-import list` shows those found here, " +
			"and `hyp-import add --all` adds them.")
	}
	printErr := env.Result(result, func(w *cli.Text) { describe(w, result, err) })
	warn(env, result)
	return errors.Join(err, printErr)
}

// clientOf returns the client that a user's word stands for.
func clientOf(word string) (agents.Client, error) {
	id := catalog.ClientID(word)
	if client, known := clients.Lookup(id); known {
		return client, nil
	}
	err := fault.New(fault.UnknownID, "hyp-import reads %s, and not %.40q", strings.Join(clients.IDs(), ", "), word)
	nearest := slices.MinFunc(clients.IDs(), func(a, b string) int {
		return levenshtein.ComputeDistance(a, id) - levenshtein.ComputeDistance(b, id)
	})
	if slices.Contains(catalog.Sources, id) {
		return agents.Client{}, fault.WithHint(err, "HypAware records %s.", id)
	}
	return agents.Client{}, fault.WithHint(err, "Did you mean %s?", nearest)
}
