package policy

import (
	"errors"
	"os"
	"time"

	"hypkit/lib/base/statefile"
)

// ISOTime is how HypAware's files spell a time, in UTC.
const ISOTime = "2006-01-02T15:04:05.000Z"

// ReviewPath returns the path of the review window's marker.
func ReviewPath(state statefile.Dir) string { return storePath(state, "first-sync-hold.json") }

// Window is the review window, in which nothing is sent. The zero value is closed.
type Window struct {
	UntilMS int64 `json:"until_ms,omitempty"`
	// ByImport is set if `hyp-import add` opened it. The org can't end such a window.
	ByImport bool `json:"by_import,omitempty"`
}

// NewWindow returns a window that opens now, and ends at the next 23:59 that is four hours off.
func NewWindow(now time.Time) Window {
	for day := now.Day(); ; day++ {
		end := time.Date(now.Year(), now.Month(), day, 23, 59, 0, 0, now.Location())
		if end.Sub(now) >= 4*time.Hour {
			return Window{UntilMS: end.UnixMilli()}
		}
	}
}

// Until returns the end of the window.
func (w Window) Until() time.Time { return time.UnixMilli(w.UntilMS) }

// ReviewMarker is the file that holds the review window open.
type ReviewMarker struct {
	statefile.Version
	CreatedAt  string   `json:"created_at"`
	Deadline   string   `json:"deadline"`
	DeadlineMS *float64 `json:"deadline_ms"`
	PID        int      `json:"pid"`
	ByImport   bool     `json:"hypkit_import,omitempty"`
}

// NewReviewMarker returns the marker of a window.
func NewReviewMarker(window Window) *ReviewMarker {
	return &ReviewMarker{
		Version:    statefile.V1,
		CreatedAt:  time.Now().UTC().Format(ISOTime),
		Deadline:   window.Until().UTC().Format(ISOTime),
		DeadlineMS: new(float64(window.UntilMS)),
		PID:        os.Getpid(),
		ByImport:   window.ByImport,
	}
}

// ObeyedKeys makes this a file that people edit.
func (*ReviewMarker) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "deadline_ms": nil}
}

// Validate refuses a marker that doesn't say when the window ends.
func (m *ReviewMarker) Validate() error {
	const year9999 = 253402214400e3
	if m.DeadlineMS == nil || *m.DeadlineMS < 0 || *m.DeadlineMS > year9999 {
		return errors.New(`it has no usable "deadline_ms"`)
	}
	return m.Version.Validate()
}

// Window returns the window that the marker stands for.
func (m *ReviewMarker) Window() Window { return Window{int64(*m.DeadlineMS), m.ByImport} }
