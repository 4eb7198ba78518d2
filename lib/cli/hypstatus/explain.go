package hypstatus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/shell"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/job/account"
	"hypkit/lib/job/filter"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:     "explain",
		Args:     "SESSION_OR_PART_ID",
		Summary:  "say whether a session or row was sent, and if not, by which rule",
		Examples: []cli.Example{{Does: "Explain one session, by the start of its id", Line: "hyp-status explain 6f1d0c52"}},
		MaxArgs:  1,
		Run:      runExplain,
	}
}

var stateInWords = map[cursor.DeliveryState]string{
	cursor.Sent:             "sent",
	cursor.Replayed:         "sent by a replay",
	cursor.PassedByHypAware: "passed by HypAware's exporter, which doesn't record whether it sent or withheld them",
	cursor.Pending:          "pending; no rule withholds them",
	cursor.SetAside:         "set aside, because the destination refuses them or they can't be masked",
	cursor.Unnumbered:       "left by export, having no sequence number",
	cursor.Unknown:          "not known, since the cursor is damaged",
}

type explanation struct {
	ID           string        `json:"id"`
	Rows         int64         `json:"rows"`
	Destinations []destination `json:"destinations"`
	Recalled     bool          `json:"recalled"`
	// Because has, for each rule that covers the session, the call, directory or link by which it does.
	Because []cause `json:"because"`

	isSession bool
}

type cause struct {
	policy.Verdict
	How string `json:"how"`
}

type destination struct {
	enrol.Destination
	Tallies []account.Tally `json:"rows"`
}

func runExplain(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return fault.New(fault.Usage, "explain needs a session id or a part id")
	}
	state, err := env.StateToShow()
	if err != nil {
		return err
	}
	id := args[0]
	snap, accounts, failed := account.Inspect(ctx, state, func(*snapshot.Snapshot) func(*cache.Row) bool {
		return func(row *cache.Row) bool { return row.Origin.Session == id || string(row.PartID()) == id }
	})
	if len(accounts[0].Entries) == 0 {
		session, err := filter.FindSession(ctx, snap, id)
		if fault.KindOf(err) == fault.Ambiguous {
			return err
		}
		if err == nil {
			id = session
			accounts, failed = account.Take(ctx, snap, filter.Filter{Session: id}.Pick(snap))
		}
	}
	e := explain(id, accounts)
	failed = errors.Join(snap.Damage, failed)
	if e.Rows == 0 && failed == nil {
		failed = fault.New(fault.NotFound, "no cached row has the session id or part id %.80q", id)
		failed = fault.WithHint(failed, "Rows that have aged out of the cache can't be explained.")
	}
	return errors.Join(failed, env.Result(e, e.write))
}

func explain(id string, accounts []*account.Account) *explanation {
	e := &explanation{ID: id, Rows: accounts[0].Count(account.Every)}
	e.isSession = e.Rows > 0 && accounts[0].Entries[0].Group.Session == id
	e.Recalled = slices.ContainsFunc(accounts[0].Entries, func(entry account.Entry) bool {
		return entry.Group.Verdict == policy.Verdict{Reason: policy.Recalled, By: entry.Group.Session}
	})
	e.Because = causesOf(accounts[0].Entries)
	for _, a := range accounts {
		e.Destinations = append(e.Destinations, destination{a.Destination, a.Tallies(account.Every)})
	}
	return e
}

func causesOf(entries []account.Entry) []cause {
	causes := []cause{}
	for _, entry := range entries {
		matches, cutoffs := entry.From.Covering(entry.Group)
		if entry.Group.Verdict.Reason == policy.HeldBack {
			matches = cutoffs.Matches()
		}
		for _, match := range matches {
			if c := (cause{match.Verdict, match.How}); c.How != "" && !slices.Contains(causes, c) {
				causes = append(causes, c)
			}
		}
	}
	return causes
}

func (e *explanation) write(w *cli.Text) {
	if e.Rows == 0 {
		return
	}
	for _, d := range e.Destinations {
		if d.Name == "" {
			w.Line("There is no destination. If there were:")
		} else {
			w.Line("Destination %s, %s", d.Name, d.URL)
		}
		for _, tally := range d.Tallies {
			w.Wrap("  ", e.describe(tally, d.Name == "" || d.IsOrg()))
		}
	}
	for _, c := range e.Because {
		w.Wrap("", fmt.Sprintf("Rule %s covers the session because %s.", strings.TrimSpace(string(c.Reason)+" "+c.By), c.How))
		if c.Reason == policy.DrawsOnAll && e.isSession {
			w.Wrap("", "If it holds nothing private, run `hyp-policy session "+shell.Quote(e.ID)+" sync`.")
		}
	}
	if e.Recalled {
		w.Wrap("", "The session was recalled. If the org has deleted what was sent, `hyp-status log` says so.")
	}
}

// describe says in a sentence or two what became of some rows.
func (e *explanation) describe(tally account.Tally, takesReplay bool) string {
	state := stateInWords[tally.State]
	if tally.State == cursor.Withheld {
		state = fmt.Sprintf("withheld by rule %s: %s", tally.Reason, tally.Verdict)
	}
	if tally.Replayable && takesReplay {
		command := "hyp-replay " + shell.Quote(tally.Source)
		if e.isSession {
			command += " --session " + shell.Quote(e.ID)
		}
		state += ". `" + command + "` can send them"
	}
	rows := cli.Count(tally.Rows, "row")
	return fmt.Sprintf("%s of %s in %s: %s.", rows, show.Source(tally.Source), tally.Dataset, state)
}
