package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hypkit/lib/agents/clients"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

func (r *Report) nextStep(text string) {
	r.Problems = append(r.Problems, text)
	r.NextSteps = append(r.NextSteps, text)
}

// check lists every reason why history is not getting out.
func (r *Report) check(snap *snapshot.Snapshot, imported []imports.Status, staleAfter time.Duration) {
	r.Problems = append(r.Problems, r.Damage...)
	if len(r.Destinations) == 0 {
		r.nextStep("There is no destination, so nothing leaves. Run `hyp-policy join URL`.")
	}
	for _, d := range r.Destinations {
		r.checkDestination(d, staleAfter)
	}
	for _, client := range imported {
		for _, problem := range client.Problems() {
			r.problem("%s: %s", client.ID, problem)
		}
	}
	if problem := r.Schedule.Problem(); problem != "" && !r.Schedule.OtherState {
		r.problem("%s", problem)
	}
	unread := imports.UnreadSince(snap.State)
	for _, client := range sorted.Keys(unread) {
		if time.Since(unread[client]) > staleAfter {
			r.problem("%s: transcripts have lain unread since %s, and agents delete old ones. Run `hyp-import`, and "+
				"check `hyp-policy schedule`.", client, unread[client].Local().Format(time.DateTime))
		}
	}
	if since := snap.Listing.SpoolSince; !since.IsZero() && time.Since(since) > staleAfter {
		r.problem("Rows have waited in HypAware's spool since %s. Run `hyp cache refresh`.", since.Format(time.DateTime))
	}
	r.checkRecording(snap)
}

func (r *Report) checkDestination(d Destination, staleAfter time.Duration) {
	if d.CredentialRefused {
		r.problem("%s: it refuses this machine's credential. Ask your org for a token, and join again.", d.Name)
	} else if d.LastFailed {
		r.problem("%s: the last run failed: %s", d.Name, d.LastError)
	}
	if d.SetAside > 0 {
		r.problem("%s: rows set aside: %d. `hyp-export --retry` tries them again.", d.Name, d.SetAside)
	}
	// A backlog is expected in the review window, and the daemon's runs are not ours to see.
	mustBeSent := r.ReviewUntil == nil && r.Enrolment.Exporter == Hypkit
	if mustBeSent && d.WaitingSince != nil && time.Since(*d.WaitingSince) > staleAfter {
		r.problem("%s: rows have been pending since %s, and no export has succeeded. Is `hyp-policy schedule` on?",
			d.Name, d.WaitingSince.Local().Format(time.DateTime))
	}
}

func (r *Report) checkRecording(snap *snapshot.Snapshot) {
	isEmpty := r.Unattributed.Cached == 0 && !slices.ContainsFunc(r.Clients, func(c Client) bool { return c.Cached > 0 })
	recording := RecordingOf(snap)
	if isEmpty && len(r.Damage) == 0 && !recording.Any && len(recording.Missed) == 0 {
		r.nextStep("The cache is empty, and nothing is set to fill it. Run `hyp-import add --all`.")
	}
	for _, client := range recording.Missed {
		r.nextStep(fmt.Sprintf(
			"%s: your org manages it and its transcripts are here, but nothing records it. Run `hyp-import add %[1]s`.", client))
	}
	if note := recording.EndedNote(); note != "" {
		r.Notes = append(r.Notes, note)
	}
}

// Recording says whether what the org expects is being recorded.
type Recording struct {
	Any    bool     // some client is
	Missed []string // org-managed, with transcripts here that nothing reads
	Ended  []string // org-managed, and captured by HypAware only while it had the org's config
}

// RecordingOf looks at what records each of a machine's clients.
func RecordingOf(snap *snapshot.Snapshot) (recording Recording) {
	machine, known := snap.Machine, snap.Clients
	hadHypAware := slices.ContainsFunc(snap.Listing.Partitions, func(p *cache.Partition) bool { return !p.Own }) ||
		statefile.Exists(machine.PluginPath())
	for _, client := range known.Present {
		if recorderOf(machine, known.Imported, client) != "" {
			recording.Any = true
			continue
		}
		if !slices.Contains(known.Managed, client) {
			continue
		}
		if clients.Found(client) {
			recording.Missed = append(recording.Missed, client)
		}
		if machine.By == enrol.ByHypkit && hadHypAware {
			recording.Ended = append(recording.Ended, client)
		}
	}
	return recording
}

// EndedNote tells the owner of the clients in Ended, or is "".
func (r Recording) EndedNote() string {
	if len(r.Ended) == 0 {
		return ""
	}
	return fmt.Sprintf("Nothing records %s. HypAware no longer captures a client that only your org had configured, "+
		"once it has left the org. Run `hyp-import add --all`, or add the plugin to hypaware-config.json.",
		strings.Join(r.Ended, ", "))
}
