package hypimport

import (
	"fmt"
	"strings"

	"hypkit/lib/cli"
	"hypkit/lib/job/transcript"
)

// describe says what a run did, a line to a client.
func describe(w *cli.Text, result *transcript.Result, failure error) {
	verb := "imported"
	if result.DryRun {
		verb = "would import"
	}
	for _, client := range result.Clients {
		if client.Files > 0 || client.Rows > 0 {
			w.Wrap("", fmt.Sprintf("%s: %s %s from %s%s.",
				client.ID, verb, cli.Count(client.Rows, "row"), cli.Count(client.Files, "file"), leftOut(client)))
		} else if failure == nil {
			w.Line("%s: nothing new.", client.ID)
		}
	}
}

func leftOut(client *transcript.ClientResult) string {
	var clauses strings.Builder
	for _, count := range []struct {
		n          int64
		noun, rest string
	}{
		{client.Duplicates, "row", "seen before"},
		{client.Ignored, "row", "left out for an ignore directory"},
		{client.Waiting, "row", "waiting for a response to finish"},
		{client.Unplaced, "session", "left out as a group's, deleted or in no known directory"},
		{client.DamagedLines, "corrupt or oversized line", "skipped"},
	} {
		if count.n > 0 {
			clauses.WriteString("; " + cli.Count(count.n, count.noun) + " " + count.rest)
		}
	}
	return clauses.String()
}

// warn names the damaged files, and says if nothing can be sent for now.
func warn(env *cli.Env, result *transcript.Result) {
	const most = 10
	env.Notes(result.Warnings)
	for _, client := range result.Clients {
		for _, path := range client.DamagedFiles[:min(len(client.DamagedFiles), most)] {
			env.Note("Damaged lines in `%s`", path)
		}
		if more := len(client.DamagedFiles) - most; more > 0 {
			env.Note("Damaged lines in %s, which --json names.", cli.Count(more, "more file"))
		}
	}
	if result.NeedsReview && result.DryRun {
		env.Note("This machine has a destination, so the review window would open first.")
	}
	if result.ReviewUntil != nil {
		say, cause := env.Note, "This machine has a destination"
		if result.FoundOldHistory { // which a scheduled run must say too
			say, cause = env.Alert, "Old sessions have appeared, as from a backup"
		}
		say("%s, so nothing is sent until the review window ends at %s. "+
			"See what would leave with `hyp-status projects`, choose with `hyp-policy scope`, "+
			"and end the window early with `hyp-export --release`.", cause, cli.Time(*result.ReviewUntil))
	}
}
