package hypstatus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/seam"
)

var fates = map[cursor.Fate]string{
	cursor.Sent:       "sent",
	cursor.Replayed:   "sent by a replay",
	cursor.Inherited:  "passed by HypAware's exporter, which doesn't record whether it sent or withheld them",
	cursor.Pending:    "pending; no rule withholds them",
	cursor.SetAside:   "set aside, because the destination refuses them",
	cursor.Unnumbered: "left by export, having no sequence number",
}

func runExplain(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return fault.New(fault.Usage, "explain needs a session id or a part id")
	}
	state, err := env.State()
	if err != nil {
		return err
	}
	id, view := args[0], seam.Inspect(ctx, state)
	accounts, err := status.Census(ctx, view, func(row *cache.Row) bool { return row.Origin().Session == id || string(row.PartID()) == id })
	rows := accounts[0].Count(func(status.Tally) bool { return true })
	if err = errors.Join(view.Damage, err); rows == 0 && err == nil {
		err = fmt.Errorf("no cached row has the session id or part id %q\nRows that have aged out of the cache can't be explained.", id)
	}
	return errors.Join(err, env.Result(map[string]any{"id": id, "rows": rows, "destinations": accounts}, func(w *cli.Text) {
		for _, account := range accounts {
			if rows > 0 {
				writeAccount(w, account)
			}
		}
	}))
}

func writeAccount(w *cli.Text, account *status.Account) {
	if account.Name == "" {
		w.Line("There is no destination. If there were:")
	} else {
		w.Line("Destination %s, %s", account.Name, account.URL)
	}
	for _, tally := range account.Tallies {
		fate := cmp.Or(fates[tally.Fate], "not known, since the cursor is damaged")
		if tally.Fate == cursor.Withheld {
			fate = fmt.Sprintf("withheld by rule %s: %s", tally.Rule, tally.Verdict)
		}
		if tally.Replayable() {
			fate += ". `hyp-replay " + tally.Source + "` can send them"
		}
		w.Wrap("  ", fmt.Sprintf("%s of %s in %s: %s.", cli.Count(tally.Rows, "row"), show.Source(tally.Source), tally.Dataset, fate))
	}
}
