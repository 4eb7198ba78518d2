package hyppolicy

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/join"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

type joinOptions struct {
	join.Request
	tokenFile string
	allowHTTP bool
}

func joinCommand() *cli.Command {
	var o joinOptions
	return &cli.Command{
		Name:    "join",
		Args:    "URL [--token-file F] [--name NAME] [--no-review]",
		Summary: "enrol this machine with an org's server",
		Help: `Proves the token, says what will sync and what stays local, and on a terminal
lets you change that. The token comes from --token-file or stdin, and is not
stored. Nothing is sent until the review window ends, at 23:59 today, or
tomorrow if that is under four hours off.

It is safe to run again: the machine keeps its identity, and the window is left
as it is. With --dry-run it uses no network, so the token is not proved.`,
		Examples: []cli.Example{
			{Does: "Join, and paste the token when asked", Line: "hyp-policy join https://hyp.example.com"},
			{
				Does: "Join from a script, and start sending at once",
				Line: "hyp-policy join https://hyp.example.com --no-review --quiet <token.txt",
			},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&o.tokenFile, "token-file", "", "read the bootstrap token from `FILE`")
			flags.StringVar(&o.Name, "name", "", "go by `NAME` at the org; else as before, or user@host")
			flags.BoolVar(&o.NoReview, "no-review", false, "don't open the review window")
			flags.BoolVar(&o.allowHTTP, "allow-http", false, "allow plain HTTP to a server that is not on this machine")
			flags.StringVar(&o.CAFile, "ca-file", "", show.CAFileUsage+", now and at each export")
		},
		Settings: []string{"token-file", "name", "ca-file"},
		Run:      o.run,
	}
}

func (o *joinOptions) run(ctx context.Context, env *cli.Env, args []string) error {
	if err := o.readRequest(args); err != nil {
		return err
	}
	state, err := env.State()
	if err != nil {
		return err
	}
	before := snapshot.Inspect(ctx, state, snapshot.Counting)
	if err := errors.Join(join.MayJoin(before.Machine, enrol.Org{URL: o.URL}), before.Damage); err != nil {
		return err
	}
	record, err := o.Record(before.Machine)
	if err != nil {
		return err
	}
	if env.DryRun {
		noteDryRun(env)
		return reportJoin(ctx, env, before, record, before.Machine.By == "")
	}
	return o.enrol(ctx, env, before)
}

func (o *joinOptions) readRequest(args []string) (err error) {
	if len(args) == 0 {
		return fault.New(fault.Usage, "join needs the server's URL")
	}
	o.URL, err = enrol.ServerURL(args[0])
	if err != nil {
		return err
	}
	if enrol.InTheClear(o.URL) && !o.allowHTTP {
		err := fault.New(fault.PlainHTTP, "plain HTTP would send the token and every row unencrypted")
		return fault.WithHint(err, "Use https, or give --allow-http.")
	}
	if o.CAFile != "" {
		o.CAFile, err = filepath.Abs(cli.ExpandHome(o.CAFile))
	}
	return err
}

// enrol changes nothing until the token has been proved and the owner has had their say.
func (o *joinOptions) enrol(ctx context.Context, env *cli.Env, before *snapshot.Snapshot) error {
	token, err := readToken(ctx, env, o.tokenFile)
	if err != nil {
		return err
	}
	proof, err := join.Prove(ctx, before.Machine, o.Request, token)
	if err != nil {
		return err
	}
	isNew := before.Machine.By == ""
	if proof.Unanswered != nil && isNew {
		env.Note("The org's config didn't arrive: %s. Nothing goes to the org until it does, "+
			"and it may then name clients that can't be kept local.", fault.Headline(proof.Unanswered))
	}
	var chosen choices
	if isNew && env.Attended() {
		chosen, err = offerScope(ctx, env, before, proof)
		if err != nil {
			return err
		}
	}
	after, err := edit(ctx, env, func(e *snapshot.Editor) error {
		return errors.Join(chosen.apply(e), proof.Apply(e))
	})
	if err != nil {
		return err
	}
	return reportJoin(ctx, env, after, proof.Record, proof.Changed)
}

type joinReport struct {
	enrol.Org
	Name    string `json:"name"`
	Gateway string `json:"gateway"`
	Changed bool   `json:"changed"`
	*split
	ConfigReceived bool       `json:"config_received"`
	AllowsRecall   bool       `json:"allows_recall"`
	ReviewUntil    *time.Time `json:"review_until"`
}

func reportJoin(ctx context.Context, env *cli.Env, snap *snapshot.Snapshot, record enrol.Record, changed bool) error {
	identity, _ := snap.Machine.Identity() // it was written just now, or this is a dry run
	report := joinReport{
		Org: record.Org, Name: record.Name, Gateway: identity.Gateway(), Changed: changed,
		split: splitOf(snap, count(ctx, env, snap, nil)), ConfigReceived: snap.Machine.Answered,
		AllowsRecall: snap.Machine.AllowsRecall(), ReviewUntil: snap.ReviewEnds(),
	}
	org := record.URL
	if record.Claim != "" {
		org = cli.Cut(record.Claim, 64) + " at " + org
	}
	err := env.Result(report, func(w *cli.Text) {
		if changed {
			w.Wrap("", fmt.Sprintf("Joined %s. This machine goes by the name %s there.", org, record.Name))
		} else {
			w.Wrap("", fmt.Sprintf("Already enrolled with %s, as %s. Nothing was changed.", org, record.Name))
		}
		report.write(w)
		if report.ConfigReceived {
			w.Wrap("", show.Recall(report.AllowsRecall))
		}
		show.Review(w, report.ReviewUntil)
	})
	if changed {
		noteNextSteps(env, snap)
	}
	return err
}

func noteNextSteps(env *cli.Env, snap *snapshot.Snapshot) {
	recording := status.RecordingOf(snap)
	if note := recording.EndedNote(); note != "" {
		env.Note("%s", note)
	} else if !recording.Any || len(recording.Missed) > 0 {
		env.Note("Next: `hyp-import add --all` records your agents' history, which nothing does yet.")
	}
	env.Note("Review what would leave with `hyp-policy scope`, and keep it flowing with `hyp-policy schedule on`.")
}
