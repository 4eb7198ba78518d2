package hypcentral

import (
	"context"
	"errors"

	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const backupHelp = `Copies a SQLite database as it is at one instant, while servers go on using it.
Don't use cp for that: recent rows are in a second file. FILE must be new. The
copy holds the key that signs every machine's credential, so guard it.

Back up PostgreSQL with pg_dump.`

func backupCommand(db *database) *cli.Command {
	return &cli.Command{
		Name:     "backup",
		Args:     "FILE",
		Summary:  "copy a live SQLite database",
		Help:     backupHelp,
		Examples: []cli.Example{{Does: "Take a backup", Line: "hyp-central backup central-$(date +%F).db"}},
		MaxArgs:  1,
		Complete: []string{"@files"},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := needArgs(args, "FILE"); err != nil {
				return err
			}
			location, err := db.location(env)
			if err != nil {
				return err
			}
			file := cli.ExpandHome(args[0])
			backup, err := store.PrepareBackup(ctx, location, file)
			if err != nil {
				return explainOpening(err)
			}
			copyErr := runBackup(ctx, env, backup, file)
			return errors.Join(copyErr, backup.Close())
		},
	}
}

func runBackup(ctx context.Context, env *cli.Env, backup *store.Backup, file string) error {
	if env.DryRun {
		return env.Result(map[string]any{"file": file, "dry_run": true}, func(w *cli.Text) {
			w.Line("Would copy the database to %s.", file)
		})
	}
	size, err := backup.Run(ctx, func(bytes int64) { env.Progress("Copied %s", cli.Bytes(bytes)) })
	if err != nil {
		return err
	}
	return env.Result(map[string]any{"file": file, "bytes": size}, func(w *cli.Text) {
		w.Line("Copied the database to %s (%s).", file, cli.Bytes(size))
	})
}
