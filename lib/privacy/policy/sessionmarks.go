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
	Recalled  []string `json:"recalled"` // local for good
}

// NewSessionMarks returns the file for these sessions.
func NewSessionMarks(localOnly, recalled []string) *SessionMarks {
	return &SessionMarks{statefile.V1, append([]string{}, localOnly...), append([]string{}, recalled...)}
}

// ObeyedKeys makes this a file that people edit.
func (*SessionMarks) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "local_only": nil, "recalled": nil}
}

// Validate refuses a file that lacks a list.
func (m *SessionMarks) Validate() error {
	if m.LocalOnly == nil || m.Recalled == nil {
		return errors.New(`it needs the lists "local_only" and "recalled"`)
	}
	return m.Version.Validate()
}
