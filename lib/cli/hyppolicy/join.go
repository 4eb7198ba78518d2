package hyppolicy

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

type join struct {
	tokenFile           string
	noReview, allowHTTP bool

	record   enrol.Record
	identity enrol.Identity
	config   *enrol.OrgConfig // nil if the org didn't answer
}

func joinCommand() *cli.Command {
	var j join
	return &cli.Command{
		Name:    "join",
		Args:    "URL [--token-file F] [--no-review] [--allow-http]",
		Summary: "enrol this machine with an org's server",
		Help: `Proves the token, says what will sync and what stays local, and on a terminal
lets you change that. The token comes from --token-file or stdin, and is not
stored. Nothing is sent until the review window ends, at 23:59 today, or
tomorrow if that is under four hours off.`,
		Examples: []cli.Example{
			{Does: "Join, and paste the token when asked", Line: "hyp-policy join https://hyp.example.com"},
			{Does: "Join from a script, and start sending at once", Line: "hyp-policy join https://hyp.example.com --no-review --quiet <token.txt"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&j.tokenFile, "token-file", "", "read the bootstrap token from `FILE`")
			flags.BoolVar(&j.noReview, "no-review", false, "don't open the review window")
			flags.BoolVar(&j.allowHTTP, "allow-http", false, "allow plain HTTP to a server that is not on this machine")
			flags.StringVar(&j.record.CAFile, "ca-file", "", show.CAFileUsage+", now and at each export")
		},
		Settings: []string{"token-file", "ca-file"},
		Run:      j.run,
	}
}

func (j *join) run(ctx context.Context, env *cli.Env, args []string) (err error) {
	if len(args) == 0 {
		return fault.New(fault.Usage, "join needs the server's URL")
	}
	if j.record.URL, err = enrol.ServerURL(args[0]); err != nil {
		return err
	}
	if enrol.InTheClear(j.record.URL) && !j.allowHTTP {
		return fault.New(fault.Declined, "plain HTTP would send the token and every row unencrypted\nUse https, or give --allow-http.")
	}
	state, err := env.State()
	if err != nil {
		return err
	}
	before := seam.Inspect(ctx, state)
	if err := errors.Join(j.mayJoin(before.Machine), before.Damage); err != nil {
		return err
	}
	if err := j.prove(ctx, env); err != nil {
		return err
	}
	if err := j.mayJoin(before.Machine); err != nil {
		return err
	}
	var choices map[string]bool
	if j.config != nil && j.config.Document != nil {
		before.Managed = j.config.Layer.Sources()
	}
	if terminal, err := env.OpenTerminal(""); err == nil && env.Attended() {
		defer terminal.Close() //nolint:errcheck // nothing is buffered
		if choices, err = askScope(ctx, terminal, splitOf(ctx, before), j.record.URL); err != nil {
			return err
		}
	}
	after, err := edit(ctx, env, func(e *seam.Editor) error { return j.write(e, choices) })
	if err != nil {
		return err
	}
	return j.report(ctx, env, after)
}

func (j *join) mayJoin(machine *enrol.Machine) error {
	switch {
	case machine.By == enrol.ByHypAware:
		return errHypAwares
	case machine.By != "" && machine.Differs(j.record.Org):
		return fault.New(fault.Declined, "this machine is enrolled with another org, at %s\nRun `hyp-policy leave` first.", machine.URL)
	}
	return nil
}

var errHypAwares = fault.New(fault.Declined, "HypAware enrolled this machine, and hypkit uses that enrolment as it is\nEnd it with `hyp leave`.")

// prove gets an identity and the org's config, and writes nothing.
func (j *join) prove(ctx context.Context, env *cli.Env) error {
	token, err := j.readToken(ctx, env)
	if err != nil {
		return err
	}
	if j.record.CAFile != "" {
		if j.record.CAFile, err = filepath.Abs(cli.ExpandHome(j.record.CAFile)); err != nil {
			return err
		}
	}
	transport := sink.NewTransport(j.record.CAFile)
	defer transport.Close()
	client, identity, err := central.Bootstrap(ctx, j.record.URL, token, transport)
	if err != nil {
		return fmt.Errorf("not joined, and nothing was changed: %w", err)
	}
	j.identity, j.record.Claim = identity, identity.Org()
	if j.config, err = client.FetchConfig(ctx, ""); err != nil {
		env.Note("The org's config didn't arrive: %s. Nothing goes to the org until it does, and it may then name clients that can't be kept local.", fault.Headline(err))
	}
	return context.Cause(ctx)
}

func (j *join) readToken(ctx context.Context, env *cli.Env) (token string, err error) {
	const longest = 64 << 10
	source := env.Stdin
	if j.tokenFile != "" && j.tokenFile != "-" {
		file, err := os.Open(cli.ExpandHome(j.tokenFile))
		if err != nil { // the name isn't echoed: it may be the token, given by mistake
			return "", fmt.Errorf("can't read --token-file: %w", errors.Unwrap(err))
		}
		defer file.Close() //nolint:errcheck // only read
		source = file
	}
	if cli.IsTerminal(source) {
		token, err = cli.Terminal{File: source.(*os.File)}.AskSecret(ctx, "Bootstrap token:")
	} else {
		var data []byte
		data, err = cli.Interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, longest)) })
		token = strings.TrimSpace(string(statefile.Text(data)))
	}
	switch {
	case err != nil:
		return "", err
	case token == "":
		return "", errors.New("no token was given\nGive it on stdin, or with --token-file.")
	case strings.ContainsAny(token, "\r\n") || len(token) >= longest/2:
		return "", errors.New("the token must be one short line, with nothing else")
	}
	return token, nil
}

// write puts the enrolment last, so that an interrupted join sends too little and never too much.
func (j *join) write(e *seam.Editor, choices map[string]bool) error {
	if err := j.mayJoin(e.Machine); err != nil {
		return err
	}
	if err := e.SetClients(choices); err != nil {
		return err
	}
	if !j.noReview {
		if err := statefile.WriteJSON(policy.ReviewPath(e.State), policy.NewReviewMarker(policy.ReviewDeadline(time.Now()))); err != nil {
			return err
		}
	}
	e.Log("joined " + j.record.URL)
	j.record.JoinedAt = time.Now().UTC()
	return enrol.Join(e.State, j.record, j.identity, j.config)
}

func (j *join) report(ctx context.Context, env *cli.Env, view *seam.View) error {
	joined := struct {
		enrol.Org
		*split
		ConfigReceived bool       `json:"config_received"`
		ReviewUntil    *time.Time `json:"review_until"`
	}{j.record.Org, splitOf(ctx, view), view.Machine.Answered, view.ReviewEnds()}
	err := env.Result(joined, func(w *cli.Text) {
		w.Line("Joined %s.", j.record.URL)
		joined.write(w)
		show.Review(w, joined.ReviewUntil)
	})
	env.Note("Next: see what would leave with `hyp-export --dry-run`, and schedule `hyp-export --quiet`.")
	return err
}
