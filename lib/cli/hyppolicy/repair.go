package hyppolicy

import (
	"context"
	"errors"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/repair"
)

func repairCommand() *cli.Command {
	return &cli.Command{
		Name:    "repair",
		Summary: "put back the last good state, and say what follows",
		Help: `Restores each damaged file from its last good copy, and keeps the damaged one
beside it as NAME.damaged. Where no good copy is known, it keeps more local.
With --dry-run it only names what is damaged.`,
		Examples: []cli.Example{{Does: "Recover after an export has named a damaged file", Line: "hyp-policy repair"}},
		Run:      runRepair,
	}
}

func runRepair(ctx context.Context, env *cli.Env, _ []string) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	repairs := statefile.Repairs{}
	if env.DryRun {
		err = repair.Preview(ctx, state)
	} else {
		repairs, err = repair.Run(ctx, state, show.Notify(env))
	}
	return errors.Join(err, env.Result(map[string]any{"repairs": repairs}, func(w *cli.Text) {
		for _, done := range repairs {
			w.Line("%s", done.Path)
			w.Wrap("  ", done.Outcome)
		}
		if len(repairs) == 0 && err == nil {
			w.Wrap("", "Policy, enrolment, the record of what was sent and hypkit's own segments are whole. "+
				"Nothing was changed.")
		}
	}))
}
