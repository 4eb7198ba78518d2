package hyppolicy

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// behind is the history that an opt-in leaves on the machine.
type behind struct {
	Rows       int64    `json:"rows_behind"`
	Replayable int64    `json:"replayable"`
	Clients    []string `json:"replay_clients"`
}

// leftBehind counts the picked rows that have not left and now won't by export.
func leftBehind(ctx context.Context, env *cli.Env, view *seam.View, pick func(*cache.Row) bool) *behind {
	accounts, err := status.Census(ctx, view, pick)
	if err != nil {
		env.Note("The count leaves out what can't be read, which stays behind too: %s", fault.Headline(err))
	}
	b := &behind{Clients: []string{}}
	for _, tally := range accounts[0].Tallies {
		if tally.Fate == cursor.Withheld {
			b.Rows += tally.Rows
		}
		if tally.Fate == cursor.Withheld && tally.Replayable() {
			b.Replayable, b.Clients = b.Replayable+tally.Rows, policy.SortedSet(append(b.Clients, tally.Source))
		}
	}
	return b
}

// write names the replay of the given client even if there is nothing for it to send yet.
func (b *behind) write(w *cli.Text, client string) {
	var commands []string
	for _, source := range b.Clients {
		commands = append(commands, "`hyp-replay "+source+"`")
	}
	text := fmt.Sprintf("Only future rows will sync. Staying behind on this machine: %s.", cli.Count(b.Rows, "cached row"))
	switch {
	case len(commands) > 0:
		text += fmt.Sprintf(" A replay can send %s of them: %s.", humanize.Comma(b.Replayable), strings.Join(commands, ", "))
	case b.Rows > 0:
		text += " A replay can send none of them: they are under another rule, name no client, or are not ai_gateway_messages."
	}
	if len(commands) == 0 && client != "" {
		text += " `hyp-replay " + client + "` is the way to send history."
	}
	w.Wrap("", text)
}
