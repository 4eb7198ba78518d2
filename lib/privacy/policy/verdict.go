// Package policy holds what a machine's owner keeps local, and the pure function that judges a row by it.
//
// The owner's files are read into Settings. Compile turns those into Rules, each of which withholds
// one kind of row. Nothing here looks at the disk while it judges, so a verdict follows from its arguments:
//
//	settings := policy.Settings{Clients: []string{"codex"}, Marks: []policy.Mark{{"/diary", policy.LocalOnly}}}
//	rules := policy.Compile(settings, policy.DiskMarks{})
//
//	// This session once read /diary/today.md, so all its rows stay.
//	bySession := rules.CoveringSession(&policy.Session{Dirs: []policy.Dir{{Path: "/diary/today.md"}}})
//	byRow := rules.CoveringRow(policy.Row{Dataset: messages, Client: "claude", Cwd: "/work"})
//	policy.Judge(append(bySession, byRow...)) // Verdict{Reason: Directory, By: "/diary"}
//
// A cutoff is a Rule that has ended, so package cutoff judges history with this same code.
package policy

import "slices"

// Reason is why a row stays on the machine. The names are part of the JSON output.
type Reason string

// The reasons that present policy gives.
const (
	None         Reason = ""
	Recalled     Reason = "recalled-session"
	Purged       Reason = "purged-session"
	LocalSession Reason = "session"
	Owner        Reason = "local-only-owner"
	Directory    Reason = "directory"
	Repository   Reason = "repository"
	Unattributed Reason = "unattributed"
	Client       Reason = "client"
	FolderAsk    Reason = "folder-ask"
	DrawsOnAll   Reason = "draws-on-all"
)

// precedence is the order in which a row's reasons are told, where it has several.
var precedence = []Reason{
	Recalled, Purged, LocalSession, Owner, Directory, Repository, Unattributed, Client, FolderAsk, DrawsOnAll,
}

// The reasons that cutoffs give. They bind an export, and not a replay.
const (
	HeldBack         Reason = "held-back"
	EarlierOrg       Reason = "earlier-org" // binds only the org's server
	PassedByHypAware Reason = "passed-by-hypaware"
)

// The reasons for which a row waits: something that could withhold it can't be read just now.
const (
	Unsearchable Reason = "unsearchable-directory"
	Unreadable   Reason = "unreadable-partition"
	ImportBehind Reason = "import-behind"
)

// IsCutoff reports whether the row is history, which a replay may send.
func (r Reason) IsCutoff() bool { return r == HeldBack || r == EarlierOrg || r == PassedByHypAware }

// Waits reports whether the row is to be judged again on a later tick.
func (r Reason) Waits() bool { return r == Unsearchable || r == Unreadable || r == ImportBehind }

// Verdict is a reason, and the client, directory or session that gave it. The zero value lets a row leave.
type Verdict struct {
	Reason Reason `json:"rule"`
	By     string `json:"by,omitempty"`
}

// Match is a rule that covers a row, and what it says of that row.
type Match struct {
	Rule *Rule
	Verdict
	How string // the call, directory or link by which it covers the session, in words. It may be ""
}

// Judge returns the verdict on a row, given the rules that cover its session and the row itself.
func Judge(matches []Match) Verdict {
	if len(matches) == 0 {
		return Verdict{}
	}
	first := slices.MinFunc(matches, func(a, b Match) int {
		return slices.Index(precedence, a.Reason) - slices.Index(precedence, b.Reason)
	})
	return first.Verdict
}

// String says it in words.
func (v Verdict) String() string {
	switch v.Reason {
	case Recalled:
		return "session " + v.By + " was recalled"
	case Purged:
		return "the session was purged"
	case LocalSession:
		return "session " + v.By + " is local-only"
	case Owner:
		return "the dataset's owner, " + v.By + ", is local-only"
	case Directory:
		return "directory " + v.By + " is kept local"
	case Repository:
		return "the repository is not in sync_repos"
	case Unattributed:
		return "no client is named, and " + v.By + " is local-only"
	case Client:
		return "client " + v.By + " is local-only"
	case FolderAsk:
		return "HypAware asks before it takes a new folder, and this one has no mark"
	case DrawsOnAll:
		return "the session may have seen others, and something here is kept local"
	case HeldBack:
		return "history from when " + v.By + " was kept local"
	case EarlierOrg:
		return "history from before this org was joined"
	case PassedByHypAware:
		return "HypAware's exporter has passed them, and doesn't record whether it sent or withheld them"
	case Unsearchable:
		return v.By + " can't be opened, and may keep them local"
	case ImportBehind:
		return "the transcripts of " + v.By + " have yet to be read under this release's rules"
	case Unreadable:
		return v.By + " can't be read, and may hold more of their sessions"
	}
	return "no rule applies"
}
