// Package hypcentral is the flags and wiring of hyp-central.
package hypcentral

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const help = `Receives rows from hyp-export and from HypAware, and keeps them in SQLite or
PostgreSQL for plain SQL. It has no policy: it stores what a machine that has
joined sends. Every command works on the database itself, whether or not a
server is running, and a change takes effect at once.

Give a URL that holds a password in HYP_DB rather than --db, or leave the
password to PGPASSWORD or ~/.pgpass.`

// Command returns hyp-central.
func Command() *cli.Command {
	db := &database{}
	return &cli.Command{
		Name:    "hyp-central",
		Args:    "COMMAND",
		Summary: "receive and store the rows that an org's machines export",
		Help:    help,
		Examples: []cli.Example{
			{Does: "Serve on loopback, into SQLite", Line: "hyp-central serve"},
			{Does: "Make a token with which machines join the org acme", Line: "hyp-central token mint acme > token"},
			{Does: "See what has arrived", Line: "hyp-central rows"},
		},
		Flags: func(flags *flag.FlagSet) {
			*db = database{}
			flags.Func("db", "keep the data in `DB`, a SQLite file or a postgres:// URL (default <state>/hypkit/central/central.db)", db.set)
		},
		Settings: []string{"db"},
		Sub:      []*cli.Command{serveCommand(db), tokenCommand(db), configCommand(db), rowsCommand(db)},
	}
}

// database is the --db flag.
type database struct{ location string }

func (d *database) set(location string) error {
	if d.location = location; location == "" {
		return errors.New("it is empty")
	}
	return nil
}

// action is a subcommand's work on the open database.
type action func(ctx context.Context, env *cli.Env, db *store.Store, args []string) error

// need is what a subcommand must have before it runs.
type need struct {
	args     []string // the names of the arguments that can't be left out
	existing bool     // a SQLite file is not created, so that a mistyped name is noticed
}

// run returns a Run function that opens the database for act.
func (d *database) run(needs need, act action) func(context.Context, *cli.Env, []string) error {
	return func(ctx context.Context, env *cli.Env, args []string) error {
		if len(args) < len(needs.args) {
			return fault.New(fault.Usage, "missing %s", strings.Join(needs.args[len(args):], " and "))
		}
		location := cli.ExpandHome(d.location)
		if location == "" {
			state, err := env.State()
			if err != nil {
				return err
			}
			location = state.HypkitPath("central", "central.db")
		}
		if needs.existing && store.IsFile(location) {
			if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no database at %s\nGive the --db or --state that the server has", location)
			}
		}
		db, err := store.Open(ctx, location)
		if err != nil {
			return err
		}
		return errors.Join(act(ctx, env, db, args), db.Close())
	}
}

// optionalOrg returns the org that a listing is for, or "" for all.
func optionalOrg(args []string) string { return strings.Join(args, "") }

// minute shortens a time for a table.
func minute(t store.Time) string {
	if t == "" {
		return "-"
	}
	return strings.Replace(string(t[:len("2006-01-02T15:04")]), "T", " ", 1)
}
