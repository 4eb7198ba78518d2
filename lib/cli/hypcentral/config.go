package hypcentral

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const configHelp = `An org's config is the central layer that its machines fetch, such as

  {"version": 2, "plugins": [{"name": "@hypaware/claude"}]}

A source whose plugin it names is org-managed, so a machine can't opt it out.`

func configCommand(db *database) *cli.Command {
	set := cli.Example{Does: "Set acme's config", Line: "hyp-central config set acme acme.json"}
	show := cli.Example{Does: "Save it for editing", Line: "hyp-central config show acme > acme.json"}
	return &cli.Command{
		Name:     "config",
		Args:     "set ORG FILE | show ORG",
		Summary:  "set or show the config that an org's machines fetch",
		Help:     configHelp,
		Examples: []cli.Example{set, show},
		Sub: []*cli.Command{{
			Name:     "set",
			Args:     "ORG FILE",
			Summary:  "replace the org's config by FILE, or by stdin for -",
			Help:     configHelp,
			Examples: []cli.Example{set},
			MaxArgs:  2,
			Complete: []string{"", "@files"},
			Run:      db.run(need{args: []string{"ORG", "FILE"}}, setConfig),
		}, {
			Name:     "show",
			Args:     "ORG",
			Summary:  "print the org's config",
			Examples: []cli.Example{show},
			MaxArgs:  1,
			Run:      db.run(need{args: []string{"ORG"}, existing: true}, showConfig),
		}},
	}
}

func setConfig(ctx context.Context, env *cli.Env, db *store.Store, args []string) error {
	org, input := args[0], env.Stdin
	if args[1] != "-" {
		file, err := os.Open(args[1])
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		input = file
	}
	text, err := cli.Interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, store.MaxConfig+1)) })
	if err != nil {
		return err
	}
	config := store.Config(strings.TrimPrefix(string(text), "\ufeff"))
	if err := db.SetConfig(ctx, org, config); err != nil {
		return err
	}
	if tokens, err := db.Tokens(ctx, org); err == nil && len(tokens) == 0 {
		env.Note("No machine can join %s yet. Check the name, or run `hyp-central token mint %s`.", org, org)
	}
	return env.Result(map[string]string{"org": org, "etag": config.ETag()}, func(w *cli.Text) { w.Line("Set the config of %s.", org) })
}

func showConfig(ctx context.Context, env *cli.Env, db *store.Store, args []string) error {
	config, err := db.Config(ctx, args[0])
	if errors.Is(err, store.ErrNotFound) {
		return fault.New(fault.Failed, "that org has no config\nSet one with `hyp-central config set ORG FILE`.")
	} else if err != nil {
		return err
	}
	return env.Result(map[string]any{"org": args[0], "etag": config.ETag(), "config": json.RawMessage(config)}, func(w *cli.Text) {
		if !cli.IsTerminal(env.Stdout) {
			w.WriteString(string(config))
			return
		}
		for line := range strings.Lines(strings.ReplaceAll(string(config), "\t", "  ")) {
			w.Line("%s", strings.TrimRight(line, "\r\n"))
		}
	})
}
