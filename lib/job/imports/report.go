// Package imports holds how far hyp-import has read each history, and how its runs have gone. It makes no
// rows, so status and repair can use it cheaply.
//
//	statuses, err := imports.Load(state)
//	for _, client := range statuses {
//		fmt.Println(client.ID, client.LastImport, client.Problems())
//	}
package imports

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
)

// MaxNotUnderstood is how many bytes a client's files may grow by, with no line understood, before
// the client is taken to have changed its format.
const MaxNotUnderstood = 1_000_000

// Report says how a client's imports have gone.
type Report struct {
	// LastImport is when a run last read anything new, or nothing for the first time. A run that finds
	// nothing new writes nothing.
	LastImport time.Time `json:"last_import,omitzero"`
	Error      string    `json:"error,omitempty"` // why the last run failed
	// Unreadable names the first few files and directories that the last run could not read.
	Unreadable    []agents.FileProblem `json:"unreadable,omitempty"`
	NotUnderstood int64                `json:"bytes_not_understood"` // since the last run that understood a line
	HadFolder     bool                 `json:"had_folder,omitempty"` // one of its roots has existed

	// Totals over all runs.
	Rows         int64    `json:"rows"`
	DamagedLines int64    `json:"damaged_lines"`           // corrupt, or past the row limit
	DamagedFiles []string `json:"damaged_files,omitempty"` // the latest few that had such a line
	Unplaced     int64    `json:"unplaced_sessions"`       // not recorded, since their directory can't be told
}

// Status is an added client and how its imports have gone.
type Status struct {
	added.Client
	Report
}

// Load returns each added client's status. It fails only if the list of clients can't be read.
// Trouble with the offsets costs no privacy, and is each client's Error.
func Load(state statefile.Dir) ([]Status, error) {
	list, err := added.Load(state)
	if len(list) == 0 {
		return nil, err
	}
	summary, err := loadSummary(state)
	if err == nil {
		err = unsavedFailure(state)
	}
	statuses := make([]Status, len(list))
	for i, client := range list {
		statuses[i] = Status{Client: client, Report: summary.Reports[client.ID]}
		if err != nil {
			statuses[i].Error = fault.Headline(err)
		}
	}
	return statuses, nil
}

func failurePath(state statefile.Dir) string { return state.HypkitPath("import", "failed") }

// NoteUnsaved records a failure that the offsets couldn't take, or with nil that there is none. The file's
// being there is the record, since a full disk leaves it empty.
func NoteUnsaved(state statefile.Dir, failure error) {
	if failure == nil {
		_ = os.Remove(failurePath(state))
		return
	}
	_ = os.WriteFile(failurePath(state), []byte(fault.Headline(failure)), 0o600)
}

func unsavedFailure(state statefile.Dir) error {
	cause, err := os.ReadFile(failurePath(state))
	if err != nil {
		return nil
	}
	return errors.New(cmp.Or(string(cause), "it could write nothing, so the disk may be full"))
}

// Problems returns the reasons why the client's history may not be getting in, each as a clause for
// `hyp-status --check`. It returns none if all is well.
func (s Status) Problems() []string {
	var problems []string
	if s.Error != "" {
		problems = append(problems, fmt.Sprintf("the last import of %s failed: %s", s.ID, s.Error))
	}
	for _, file := range s.Unreadable {
		problems = append(problems, fmt.Sprintf("the last import of %s could not read %s: %s", s.ID, file.Path, file.Cause))
	}
	if !slices.ContainsFunc(s.Roots, statefile.Exists) && (s.HadFolder || s.Rows > 0 || clients.Found(s.ID)) {
		problems = append(problems, fmt.Sprintf("it is read from %s, which doesn't exist; if its transcripts have moved, "+
			"run `hyp-import add %s --from DIR`", strings.Join(s.Roots, " and "), s.ID))
	}
	if s.NotUnderstood >= MaxNotUnderstood {
		problems = append(problems, fmt.Sprintf(
			"the transcripts of %s have grown by %.1f MB of which no line was understood, so hypkit may need an upgrade",
			s.ID, float64(s.NotUnderstood)/1e6))
	}
	return problems
}
