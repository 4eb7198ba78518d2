// Package hypcentral is the flags and wiring of hyp-central.
package hypcentral

import (
	"flag"

	"hypkit/lib/cli"
)

const help = `Receives rows from hyp-export and from HypAware, and keeps them in SQLite or
PostgreSQL for plain SQL. It has no policy: it stores what a machine that has
joined sends. Every command works on the database itself, whether or not a
server is running, and a change takes effect at once. Only serve and
token mint create a database.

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
			{Does: "See who uses which agent", Line: "hyp-central usage acme"},
			{Does: "See which machines have gone quiet", Line: "hyp-central machines acme"},
		},
		SharedFlags: func(flags *flag.FlagSet) {
			*db = database{}
			flags.Func("db", dbUsage, db.set)
		},
		Settings:   []string{"db"},
		GarbageMiB: 64,
		Sub: []*cli.Command{
			serveCommand(db), tokenCommand(db), configCommand(db), rowsCommand(db),
			machinesCommand(db), usageCommand(db), sessionsCommand(db), showCommand(db),
			dumpCommand(db), deleteCommand(db), backupCommand(db),
		},
	}
}
