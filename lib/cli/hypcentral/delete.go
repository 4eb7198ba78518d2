package hypcentral

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server/store"
)

const deleteHelp = `Counts the rows, asks, and deletes them for good. The server acknowledges and
drops later rows of a deleted session, so a replay can't bring it back. After
--before, that holds only for the session's rows that are dated before WHEN.

The text is erased from a SQLite database's files. A deletion that is interrupted
is finished by the server, or by the next one. Backups, earlier dumps and the
machines' own copies are not touched.

WHEN is an age such as 90d, a local date, or RFC 3339, and not in the future. A row
that gives no time counts from its arrival. A unique prefix will do for a session's id.`

type deleteOptions struct {
	session, machine string
	before           store.Time
	yes              bool
}

func deleteCommand(db *database) *cli.Command {
	var o deleteOptions
	return &cli.Command{
		Name:    "delete",
		Args:    "ORG (--session ID | --machine NAME | --before WHEN) [--yes]",
		Summary: "delete a session, a machine's rows or old rows, for good",
		Help:    deleteHelp,
		Examples: []cli.Example{
			{Does: "Delete one session", Line: "hyp-central delete acme --session 3f2a91"},
			{Does: "Count what a machine has sent", Line: "hyp-central delete acme --machine laptop-7 --dry-run"},
			{Does: "Keep a year, from cron", Line: "hyp-central delete acme --before 365d --yes --quiet"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			textFlag(flags, &o.session, "session", "delete the session `ID`")
			textFlag(flags, &o.machine, "machine", "delete what the machine with this `NAME` or id sent")
			whenFlag(flags, &o.before, "before", "delete the rows dated before `WHEN`")
			flags.BoolVar(&o.yes, "yes", false, "don't ask")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := o.check(args); err != nil {
				return err
			}
			org := args[0]
			return db.useOrg(ctx, env, org, func(db *store.Store) error { return o.run(ctx, env, db, org) })
		},
	}
}

func (o *deleteOptions) check(args []string) error {
	if err := needArgs(args, "ORG"); err != nil {
		return err
	}
	if o.session == "" && o.machine == "" && o.before == "" {
		return fault.New(fault.Usage, "say what to delete, with --session, --machine or --before")
	}
	if o.before > store.TimeOf(time.Now()) {
		return fault.New(fault.Usage, "--before is in the future, so it would also drop rows that are yet to be written")
	}
	return cli.AtMostOne(map[string]bool{"session": o.session != "", "machine": o.machine != "", "before": o.before != ""})
}

// deletion is what the flags ask for.
type deletion struct {
	store.Deletion
	subject string // follows "3 rows"
	after   string // what the admin should know once it is done
}

// deleteReport is the command's JSON. Its extent is the count that was taken first.
type deleteReport struct {
	store.Extent
	Deleted int64 `json:"deleted"`
	DryRun  bool  `json:"dry_run"`
}

func (o *deleteOptions) run(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	plan, err := o.plan(ctx, db, org)
	if err != nil {
		return err
	}
	extent, err := db.Count(ctx, plan.Filter())
	if err != nil {
		return err
	}
	report := &deleteReport{Extent: extent, DryRun: env.DryRun}
	summary := fmt.Sprintf("%s %s (%s, %s)", cli.Count(extent.Rows, "row"), plan.subject,
		cli.Count(extent.Sessions, "session"), cli.Count(extent.Machines, "machine"))
	if extent.Rows == 0 && o.session != "" {
		env.Note("The server has no row of that session. Check the id: deleting it only keeps later rows out.")
	}
	if extent.Rows == 0 && o.machine != "" && o.yes {
		env.Note("The server has no row from that machine. Deleting it only keeps out what it resends after a restore.")
	}
	if extent.Rows == 0 && o.session == "" && !o.yes {
		return env.Result(report, func(w *cli.Text) { w.Wrap("", "There are no rows "+plan.subject+".") })
	}
	if env.DryRun {
		return env.Result(report, func(w *cli.Text) { w.Wrap("", "Would delete "+summary+".") })
	}
	if err := env.Result(report, nil); err != nil { // a refusal's JSON has the count too
		return err
	}
	if err := o.confirm(ctx, env, summary); err != nil {
		return err
	}
	report.Deleted, err = db.Delete(ctx, plan.Deletion, func(rows int64) {
		env.Progress("Deleted %s", cli.Count(rows, "row"))
	})
	if err != nil {
		return fault.WithHint(err, "Run the command again to finish.")
	}
	err = env.Result(report, func(w *cli.Text) {
		w.Wrap("", "Deleted "+cli.Count(report.Deleted, "row")+" "+plan.subject+".")
	})
	env.Note("%s Backups and earlier dumps are not touched.", plan.after)
	return err
}

func (o *deleteOptions) confirm(ctx context.Context, env *cli.Env, summary string) error {
	if o.yes {
		return nil
	}
	terminal, err := env.OpenTerminal("Give --yes to delete without being asked.")
	if err != nil {
		env.Note("This would delete %s.", summary)
		return err
	}
	defer terminal.Close() //nolint:errcheck // nothing is buffered
	terminal.Show(func(w *cli.Text) { w.Wrap("", "This deletes "+summary+", and can't be undone.") })
	return terminal.Confirm(ctx, "Delete?")
}

func (o *deleteOptions) plan(ctx context.Context, db *store.Store, org string) (deletion, error) {
	if o.session != "" {
		return planSession(ctx, db, org, o.session)
	}
	if o.machine != "" {
		return planMachine(ctx, db, org, o.machine)
	}
	return deletion{
		Deletion: store.Deletion{Org: org, Before: o.before},
		subject:  "dated before " + minute(o.before) + " UTC",
		after:    "A replay can't bring those sessions' old rows back.",
	}, nil
}

func planSession(ctx context.Context, db *store.Store, org, id string) (deletion, error) {
	session, err := findSession(ctx, db, org, id)
	return deletion{
		Deletion: store.Deletion{Org: org, Session: session},
		subject:  "of the session " + cell(session, 80),
		after:    "Rows with that session id will be dropped from now on.",
	}, err
}

func planMachine(ctx context.Context, db *store.Store, org, idOrName string) (deletion, error) {
	id, err := gatewayToDelete(ctx, db, org, idOrName)
	return deletion{
		Deletion: store.Deletion{Org: org, Gateway: id},
		subject:  "sent by " + id,
		after:    "Unless it is revoked, the machine can send new sessions: see `hyp-central token revoke --help`.",
	}, err
}

// gatewayToDelete refuses a name that several gateways have, since any machine can take any name.
// It takes an id that no org has: a machine that a restored backup lacks will come back under that
// id, and resend its rows.
func gatewayToDelete(ctx context.Context, db *store.Store, org, idOrName string) (string, error) {
	if store.IsGatewayID(idOrName) {
		if _, err := db.Gateway(ctx, idOrName); errors.Is(err, store.ErrNotFound) {
			return idOrName, nil
		}
	}
	gateways, err := db.Gateways(ctx, org)
	if err != nil {
		return "", err
	}
	ids, err := findMachine(gateways, idOrName)
	if err != nil {
		return "", err
	}
	if len(ids) > 1 {
		err := fault.New(fault.Ambiguous, "several machines have that name: %s", strings.Join(ids, ", "))
		return "", fault.WithHint(err, "Give one id at a time; see `hyp-central machines %s`.", org)
	}
	return ids[0], nil
}
