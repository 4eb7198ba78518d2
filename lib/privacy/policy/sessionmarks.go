package policy

import (
	"errors"

	"hypkit/lib/base/statefile"
)

// SessionMarksPath returns the path of the session marks.
func SessionMarksPath(state statefile.Dir) string { return state.HypkitPath("session-marks.json") }

// SessionMarks is the file that lists the sessions that the owner keeps local.
type SessionMarks struct {
	statefile.Version
	LocalOnly []string `json:"local_only"`
	Recalled  []string `json:"recalled"`       // local for good
	Synced    []string `json:"sync,omitempty"` // that may leave though they may have seen other sessions
}

// NewSessionMarks returns the file for the sessions of these settings.
func NewSessionMarks(s Settings) *SessionMarks {
	return &SessionMarks{statefile.V1, append([]string{}, s.Sessions...), append([]string{}, s.Recalled...), s.Synced}
}

// ObeyedKeys makes this a file that people edit.
func (*SessionMarks) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "local_only": nil, "recalled": nil, "sync": nil}
}

// Validate refuses a file that lacks a list.
func (m *SessionMarks) Validate() error {
	if m.LocalOnly == nil || m.Recalled == nil {
		return errors.New(`it needs the lists "local_only" and "recalled"`)
	}
	return m.Version.Validate()
}
