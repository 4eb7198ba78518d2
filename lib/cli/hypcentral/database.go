package hypcentral

import (
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const dbUsage = "keep the data in `DB`, a SQLite file or a postgres:// URL " +
	"(default <state>/hypkit/central/central.db)"

// database is the --db flag.
type database struct{ given string }

func (d *database) set(location string) error {
	if location == "" {
		return errors.New("it is empty")
	}
	d.given = location
	return nil
}

func (d *database) location(env *cli.Env) (string, error) {
	if d.given != "" {
		return cli.ExpandHome(d.given), nil
	}
	state, err := env.State()
	if err != nil {
		return "", err
	}
	return state.HypkitPath("central", "central.db"), nil
}

// use opens the database for work. Under --dry-run it is read-only, whatever the mode.
func (d *database) use(ctx context.Context, env *cli.Env, mode store.Mode, work func(*store.Store) error) error {
	location, err := d.location(env)
	if err != nil {
		return err
	}
	if env.DryRun {
		mode = store.ReadOnly
	}
	db, err := store.Open(ctx, location, mode, upgradeProgress(env))
	if err != nil {
		return explainOpening(err)
	}
	if db.Created() {
		env.Note("Created a new database: %s.", db)
	}
	workErr := work(db)
	return errors.Join(workErr, db.Close())
}

// upgradeProgress also writes a line for each tenth of the rows where nobody is at a terminal, since it
// is usually a service that upgrades, and a large database keeps it from serving for minutes.
func upgradeProgress(env *cli.Env) store.Progress {
	var tenths int64
	return func(done, of int64) {
		const layout = "Upgrading: %s of %s"
		switch {
		case of == 0:
			env.Note("Upgrading the database, which reads every row. If this is interrupted, nothing has changed.")
		case env.Attended():
			env.Progress(layout, humanize.Comma(done), cli.Count(of, "row"))
		case done*10/of > tenths:
			tenths = done * 10 / of
			env.Note(layout, humanize.Comma(done), cli.Count(of, "row"))
		}
	}
}

// useOrg is use for a command about one org, which must exist, so that a mistyped name is noticed.
func (d *database) useOrg(ctx context.Context, env *cli.Env, org string, work func(*store.Store) error) error {
	if err := store.CheckOrg(org); err != nil {
		return err
	}
	return d.use(ctx, env, store.Existing, func(db *store.Store) error {
		tokens, err := db.Tokens(ctx, org)
		if err != nil {
			return err
		}
		if len(tokens) == 0 { // the name isn't echoed: it may be a token
			return fault.WithHint(fault.New(fault.NotFound, "no org has that name"), "See `hyp-central token list`.")
		}
		return work(db)
	})
}

// previewCreation checks the database for the dry run of a command that would create or upgrade it.
func (d *database) previewCreation(ctx context.Context, env *cli.Env) error {
	err := d.use(ctx, env, store.ReadOnly, func(*store.Store) error { return nil })
	switch {
	case errors.Is(err, store.ErrNoDatabase):
		env.Note("There is no database yet. A real run would create one.")
	case errors.Is(err, store.ErrOldSchema):
		env.Note("The database's schema is old. A real run would upgrade it.")
	default:
		return err
	}
	return nil
}

func explainOpening(err error) error {
	switch {
	case errors.Is(err, store.ErrNoDatabase):
		return fault.WithHint(err, "Give the --db or --state that the server has. "+
			"To start a new database, run `hyp-central token mint ORG`.")
	case errors.Is(err, store.ErrOldSchema):
		return fault.WithHint(err, "A dry run changes nothing. Run `hyp-central token list` once to upgrade it.")
	}
	return err
}

// needArgs is a usage error unless there is an argument for each of the names.
func needArgs(args []string, names ...string) error {
	if len(args) < len(names) {
		return fault.New(fault.Usage, "missing %s", strings.Join(names[len(args):], " and "))
	}
	return nil
}

// optionalOrg returns the org that a listing is for, or "" for all.
func optionalOrg(args []string) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	return args[0], store.CheckOrg(args[0])
}
