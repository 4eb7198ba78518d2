package hyppolicy

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/shell"
	"hypkit/lib/cli"
	"hypkit/lib/job/account"
)

// replayCommand returns the replay of the given clients' rows. filter narrows it, and may be "".
func replayCommand(clients []string, filter string) string {
	if len(clients) == 1 || filter == "" && len(clients) > 0 {
		var commands []string
		for _, client := range clients {
			commands = append(commands, strings.TrimSpace("hyp-replay "+shell.Quote(client)+" "+filter))
		}
		return "`" + strings.Join(commands, "`, `") + "`"
	}
	return "`" + strings.TrimSpace("hyp-replay --all "+filter) + "`"
}

// writeBehind says what an opt-in leaves on the machine. command is the replay that sends just that.
func writeBehind(w *cli.Text, behind *account.Behind, command string) {
	text := fmt.Sprintf("Only future rows will sync. Staying behind on this machine: %s.",
		cli.Count(behind.Rows, "cached row"))
	switch {
	case behind.Replayable > 0:
		text += fmt.Sprintf(" A replay can send %s of them: %s.", humanize.Comma(behind.Replayable), command)
	case behind.Rows > 0:
		text += " A replay can send none of them: they are under another rule, name no client, " +
			"or are not ai_gateway_messages. " + command + " is the way to send history."
	default:
		text += " " + command + " is the way to send history."
	}
	if behind.NeverToBlob > 0 && behind.HasStores {
		text += fmt.Sprintf(" %s can never reach a directory or S3 destination, which takes no replay.",
			cli.Count(behind.NeverToBlob, "row"))
	}
	w.Wrap("", text)
}
