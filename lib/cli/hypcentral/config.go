package hypcentral

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/server"
	"hypkit/lib/server/store"
)

const configHelp = `An org's config is the central layer that its machines fetch, such as

  {"version": 2, "plugins": [{"name": "@hypaware/claude"}]}

A source whose plugin it names is org-managed, so a machine can't opt it out.
The other keys that hypkit obeys are sync_repos, redaction.custom_patterns,
first_sync_hold and owner_recall. A document that a machine would refuse, or that
has a near miss of a key or a plugin, is not set.`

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
			Run:      db.runSetConfig,
		}, {
			Name:     "show",
			Args:     "ORG",
			Summary:  "print the org's config",
			Examples: []cli.Example{show},
			MaxArgs:  1,
			Run:      db.runShowConfig,
		}},
	}
}

func (d *database) runSetConfig(ctx context.Context, env *cli.Env, args []string) error {
	if err := needArgs(args, "ORG", "FILE"); err != nil {
		return err
	}
	org := args[0]
	if err := store.CheckOrg(org); err != nil {
		return err
	}
	config, err := readConfig(ctx, env, args[1])
	if err != nil {
		return err
	}
	ignored, err := server.CheckConfig(config)
	if err != nil {
		return fault.New(fault.BadInput, "the config was not set: %w", err)
	}
	if len(ignored) > 0 {
		env.Note("hypkit will ignore %s. `hyp-central config --help` lists what it obeys.", cli.List(ignored))
	}
	if gjson.Get(string(config), "sync_repos.#").Raw == "0" {
		env.Note("An empty sync_repos allows no repository. Leave the key out to allow all.")
	}
	return d.use(ctx, env, store.Existing, func(db *store.Store) error {
		return setConfig(ctx, env, db, org, config, ignored)
	})
}

// readConfig returns the file as UTF-8 with no byte order mark. Of one that is too long, it returns
// only enough to show that.
func readConfig(ctx context.Context, env *cli.Env, path string) (store.Config, error) {
	input := env.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close() //nolint:errcheck // only read
		input = file
	}
	const longest = 2*server.MaxConfig + 4 // UTF-16 is twice as long
	data, err := cli.Interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, longest)) })
	if len(data) == longest {
		return store.Config(data), err
	}
	return store.Config(statefile.Text(data)), err
}

func setConfig(
	ctx context.Context, env *cli.Env, db *store.Store, org string, config store.Config, ignored []string,
) error {
	tokens, err := db.Tokens(ctx, org)
	if err != nil {
		return err
	}
	if len(tokens) == 0 {
		env.Note("No machine can join %s yet. Check the name, or run `hyp-central token mint %s`.", org, org)
	}
	report := map[string]any{"org": org, "etag": config.ETag(), "ignored": ignored, "dry_run": env.DryRun}
	if env.DryRun {
		return env.Result(report, func(w *cli.Text) { w.Line("The config is valid. Would set it for %s.", org) })
	}
	if err := db.SetConfig(ctx, org, config); err != nil {
		return err
	}
	return env.Result(report, func(w *cli.Text) { w.Line("Set the config of %s.", org) })
}

func (d *database) runShowConfig(ctx context.Context, env *cli.Env, args []string) error {
	if err := needArgs(args, "ORG"); err != nil {
		return err
	}
	org := args[0]
	if err := store.CheckOrg(org); err != nil {
		return err
	}
	return d.use(ctx, env, store.Existing, func(db *store.Store) error { return showConfig(ctx, env, db, org) })
}

func showConfig(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	config, err := db.Config(ctx, org)
	if errors.Is(err, store.ErrNotFound) {
		return fault.WithHint(fault.New(fault.NotFound, "that org has no config"),
			"Set one with `hyp-central config set ORG FILE`.")
	}
	if err != nil {
		return err
	}
	report := map[string]any{"org": org, "etag": config.ETag(), "config": json.RawMessage(config)}
	return env.Result(report, func(w *cli.Text) {
		if !cli.IsTerminal(env.Stdout) {
			w.WriteString(string(config))
			return
		}
		for line := range strings.Lines(strings.ReplaceAll(string(config), "\t", "  ")) {
			w.Line("%s", strings.TrimRight(line, "\r\n"))
		}
	})
}
