package hypimport

import (
	"context"
	"strings"

	"hypkit/lib/agents/clients"
	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
)

const removeHelp = `Stops reading a client's transcripts. It is not an opt-out: rows that are already
in the cache still leave, and adding the client again reads what was written in
between. To keep a client's history on this machine, run
hyp-policy client CLIENT local-only. An org-managed client can't be removed.`

func removeCommand() *cli.Command {
	return &cli.Command{
		Name:     "remove",
		Args:     "CLIENT",
		Summary:  "stop reading a client's transcripts",
		Help:     removeHelp,
		Examples: []cli.Example{{Does: "Stop reading Codex's transcripts", Line: "hyp-import remove codex"}},
		MaxArgs:  1,
		Complete: []string{strings.Join(clients.IDs(), " ")},
		Run:      runRemove,
	}
}

func runRemove(ctx context.Context, env *cli.Env, words []string) error {
	if len(words) == 0 {
		return fault.New(fault.Usage, "name the client to remove")
	}
	client, err := clientOf(words[0])
	if err != nil {
		return err
	}
	id := client.ID
	importer, err := newImporter(ctx, env)
	if err != nil {
		return err
	}
	removed, err := importer.Remove(ctx, id)
	if err != nil {
		return err
	}
	document := map[string]any{"client": id, "changed": removed, "dry_run": env.DryRun}
	err = env.Result(document, func(w *cli.Text) {
		switch {
		case !removed:
			w.Line("%s was not added.", id)
		case env.DryRun:
			w.Line("Would stop reading the transcripts of %s.", id)
		default:
			w.Line("Stopped reading the transcripts of %s.", id)
		}
	})
	env.Note("This is not an opt-out: pending rows still leave, and a later `hyp-import add %s` reads the gap. "+
		"To keep its history on this machine, run `hyp-policy client %s local-only`.", id, id)
	return err
}
