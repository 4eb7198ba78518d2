package hyppolicy

import (
	"context"
	"errors"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

func leaveCommand() *cli.Command {
	return &cli.Command{
		Name:    "leave",
		Summary: "end the enrolment, and send the org nothing more",
		Help: `Removes the enrolment and its credential. Policy, cursors and the cache stay, so
joining the same org again goes on from here.`,
		Examples: []cli.Example{{Does: "Leave the org", Line: "hyp-policy leave"}},
		Run:      runLeave,
	}
}

func runLeave(ctx context.Context, env *cli.Env, _ []string) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	var left, tried bool
	_, err = edit(ctx, env, func(e *seam.Editor) (err error) {
		tried = true
		if left, err = enrol.Leave(state); left {
			e.Log("left the org")
		}
		return err
	})
	if !tried { // damage elsewhere must not keep a machine enrolled
		env.Note("%s", fault.Headline(err))
		left, err = leaveAnyway(ctx, state)
	}
	machine, _ := enrol.Load(state, nil)
	if machine.By == enrol.ByHypAware {
		if left {
			env.Note("hypkit's own enrolment was removed.")
		}
		err = errors.Join(err, errHypAwares)
	}
	if err != nil {
		return err
	}
	if len(machine.Stores) > 0 {
		env.Note("Blob destinations still get rows; `hyp-policy dest` lists them.")
	}
	return env.Result(map[string]bool{"left": left}, func(w *cli.Text) {
		if left {
			w.Line("Left the org. Nothing more is sent to it; what it has stays there.")
		} else {
			w.Line("This machine is not enrolled.")
		}
	})
}

func leaveAnyway(ctx context.Context, state statefile.Dir) (left bool, err error) {
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return false, err
	}
	defer unlock()
	return enrol.Leave(state)
}
