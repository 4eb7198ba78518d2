package fault

// Exit is an exit code.
type Exit int

// The documented exit codes.
const (
	ExitOK Exit = iota
	ExitFailed
	ExitUsage
	ExitPartial
	ExitRefused
	ExitBusy
)

// urgency ranks the exit codes for a command that ends with several errors.
var urgency = [...]int{ExitOK: 0, ExitBusy: 1, ExitRefused: 2, ExitPartial: 3, ExitUsage: 4, ExitFailed: 5}

// Kind is a kind of failure. Scripts read its Code in a command's JSON, so a released one never
// changes. docs/commands.md lists them all.
type Kind struct {
	Code string
	Exit Exit
}

// The kinds that end in exit 1.
var (
	Failed        = Kind{"failed", ExitFailed} // any error that has no other kind
	Damaged       = Kind{"damaged", ExitFailed}
	Permission    = Kind{"permission_denied", ExitFailed}
	BadInput      = Kind{"bad_input", ExitFailed}
	NotFound      = Kind{"not_found", ExitFailed}
	NoDestination = Kind{"no_destination", ExitFailed}
	SendFailed    = Kind{"send_failed", ExitFailed}
	BadCredential = Kind{"credential_refused", ExitFailed}
	CheckFailed   = Kind{"check_failed", ExitFailed}
	RecallRefused = Kind{"recall_refused", ExitFailed}
)

// The kinds that end in exit 2 and 3.
var (
	Usage     = Kind{"usage", ExitUsage}
	UnknownID = Kind{"unknown_id", ExitUsage}
	Ambiguous = Kind{"ambiguous_id", ExitUsage}
	SetAside  = Kind{"set_aside", ExitPartial}
)

// The kinds that end in exit 4.
var (
	ReviewWindow     = Kind{"review_window", ExitRefused}
	OrgManaged       = Kind{"org_managed", ExitRefused}
	LocalOnly        = Kind{"local_only", ExitRefused}
	NoTerminal       = Kind{"no_terminal", ExitRefused}
	Declined         = Kind{"declined", ExitRefused}
	PlainHTTP        = Kind{"plain_http", ExitRefused}
	AlreadyEnrolled  = Kind{"already_enrolled", ExitRefused}
	EnrolmentChanged = Kind{"enrolment_changed", ExitRefused}
)

// The kinds that end in exit 5.
var (
	Locked     = Kind{"locked", ExitBusy}
	DaemonRuns = Kind{"daemon_running", ExitBusy}
	RetryLater = Kind{"retry_later", ExitBusy}
	OutOfTime  = Kind{"out_of_time", ExitBusy}
)
