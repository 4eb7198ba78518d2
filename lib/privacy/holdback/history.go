// Package holdback makes every loosening of policy future-only. It keeps the last policy seen, and
// when the present one is looser it records a period, whose rows no export may send.
package holdback

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"github.com/google/uuid"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// History is what hypkit remembers of a machine's policy.
type History struct {
	statefile.Version
	ID   string `json:"id"` // tells it from a history that was lost
	Last Seen   `json:"last"`
	// Since says when each client or directory of Last became local-only, in microseconds, if that was seen.
	Since   map[string]int64 `json:"since,omitempty"`
	Periods []*Period        `json:"periods,omitempty"`
	// Landmarks show, by partition, whether the cache has been rebuilt.
	Landmarks map[string]cache.Witnesses `json:"landmarks,omitempty"`
	// Moves counts changes of org. Each gives the org's server a new cursor.
	Moves int `json:"org_moves,omitempty"`

	state    statefile.Dir
	saved    []byte
	withheld func() (*RowList, error)
}

// Seen is a policy as one command saw it.
type Seen struct {
	HasStore    bool         `json:"has_store"`
	HasList     bool         `json:"has_list"`
	Stored      []string     `json:"stored,omitempty"`  // every entry of the client store
	Clients     []string     `json:"clients,omitempty"` // those in force
	Marks       policy.Marks `json:"marks"`
	Known       []string     `json:"known,omitempty"` // rows' directories, looked at again by each command
	Org         enrol.Org    `json:"org,omitzero"`    // the last one joined
	ReviewUntil int64        `json:"review_until_ms,omitempty"`
}

// Path returns the history's path.
func Path(state statefile.Dir) string { return state.HypkitPath("history.json") }

// IsExpected reports whether commands have left other state, so that a missing history was lost.
func IsExpected(state statefile.Dir, machine *enrol.Machine) bool {
	for _, name := range []string{"cursors", "held", "withheld"} {
		if _, err := os.Stat(state.HypkitPath(name)); err == nil {
			return true
		}
	}
	return machine.By == enrol.ByHypkit || len(machine.Stores) > 0
}

// Validate refuses a period that is null.
func (h *History) Validate() error {
	for _, period := range h.Periods {
		if period == nil {
			return errors.New("it has an empty period")
		}
	}
	return h.Version.Validate()
}

// Load reads the history. It is empty if there is none, or if it is damaged.
func Load(state statefile.Dir, watch *statefile.Watch) (h *History, found bool, err error) {
	h = &History{}
	if found, err = watch.Load(Path(state), h); !found || err != nil {
		h = &History{Version: statefile.V1, ID: uuid.NewString()}
	} else if _, missing := os.Stat(Path(state)); missing == nil {
		h.saved, err = json.Marshal(h)
	}
	h.state, h.withheld = state, sync.OnceValues(func() (*RowList, error) { return readWithheld(state) })
	return h, found, err
}

// Save writes the history if it has changed. The caller holds the policy lock.
func (h *History) Save() error {
	now, err := json.Marshal(h)
	if err != nil || bytes.Equal(now, h.saved) {
		return err
	}
	for _, period := range h.Periods {
		if err := period.saveRows(h.state); err != nil {
			return err
		}
	}
	if err = statefile.Save(Path(h.state), h); err == nil {
		h.saved = now
	}
	return err
}
