package hyppolicy

import (
	"context"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/job/join"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

func leaveCommand() *cli.Command {
	return &cli.Command{
		Name:    "leave",
		Summary: "end the enrolment, and send the org nothing more",
		Help: `Removes the enrolment and every copy of its credential. Policy, cursors and the
cache stay. An org that you join later, even this one, gets only rows from then
on, unless you replay the rest. Recall any session first: afterwards you can't.`,
		Examples: []cli.Example{{Does: "Leave the org", Line: "hyp-policy leave"}},
		Run:      runLeave,
	}
}

func runLeave(ctx context.Context, env *cli.Env, _ []string) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	wasEnrolled := enrol.HasOwnEnrolment(state)
	if err := leave(ctx, env, state); err != nil {
		return err
	}
	machine, _ := enrol.Load(state, nil) // damage elsewhere is for other commands to report
	if machine.By == enrol.ByHypAware {
		if wasEnrolled && !env.DryRun {
			env.Note("hypkit's own enrolment was removed.")
		}
		return join.ErrEnrolledByHypAware
	}
	if wasEnrolled {
		env.Note("After leaving, only the org's admin can delete what this machine sent.")
	}
	if len(machine.Stores) > 0 {
		env.Note("Directory and S3 destinations still get rows; `hyp-policy dest` lists them.")
	}
	return env.Result(map[string]bool{"left": wasEnrolled}, func(w *cli.Text) {
		if wasEnrolled {
			w.Line("Left the org. Nothing more is sent to it; what it has stays there.")
		} else {
			w.Line("This machine is not enrolled.")
		}
	})
}

// leave goes ahead even if the policy can't be read, since damage must not keep a machine enrolled.
func leave(ctx context.Context, env *cli.Env, state statefile.Dir) error {
	wasRead := false
	_, err := edit(ctx, env, func(e *snapshot.Editor) error {
		wasRead = true
		e.Leave()
		return nil
	})
	if wasRead || env.DryRun {
		return err
	}
	env.Note("%s", fault.Headline(err))
	return state.WithLock(ctx, statefile.PolicyLock, func() error {
		_, err := enrol.Leave(state)
		return err
	})
}
