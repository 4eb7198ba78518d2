// Package transcripttest imports made-up histories into a scratch home, for the tests of any client.
package transcripttest

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/agents/clients"
	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/job/imports"
	"hypkit/lib/job/transcript"
	"hypkit/lib/privacy/sessions"
)

func init() { // the command line may choose others
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "15")
}

// tester is a test of any kind.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// The moments at which a machine can be made to stop, as a kill would stop it.
const (
	never = iota
	beforeRows
	beforeOffsets
)

var errStopped = errors.New("stopped")

// Machine is a scratch home, with a policy that ignores /ignored.
type Machine struct {
	tester
	cleanup     func(func())
	Importer    transcript.Importer
	Home        string
	stopAt      int
	BlockedDir  string // whose .hypignore can't be opened
	Destination bool
	Reviews     int
	Notes       sessions.Notes // all that policy was told
	// SameSessions holds pairs of sessions that CheckGrowth takes for one, since either may get a shared row.
	SameSessions []string
}

// New returns a machine with an empty home, which is also HOME until the test ends.
func New(t testing.TB) *Machine { return newMachine(t, t) }

// newMachine is New for a test that reports its failures to another, as a property's does.
func newMachine(t testing.TB, reporter tester) *Machine {
	m := &Machine{tester: reporter, cleanup: t.Cleanup, Home: t.TempDir()}
	for _, variable := range os.Environ() { // none may lead a client to a real history
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasSuffix(name, "_HOME") || strings.HasSuffix(name, "_DIR") || strings.HasSuffix(name, "_DB") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", m.Home)
	m.Importer.State = statefile.Dir(filepath.Join(m.Home, "state"))
	m.Importer.Policy = func() (transcript.Policy, error) { return policy{m}, nil }
	return m
}

// policy stands in for capture.Policy.
type policy struct{ *Machine }

func (m policy) Ignores(cwd string) bool                { return cwd == "/ignored" }
func (m policy) IgnoresSession(id string) (bool, error) { return id == "ignored-before", nil }
func (m policy) HasDestination() bool                   { return m.Destination }
func (m policy) IsOrgManaged(string) bool               { return false }

func (m policy) Blocked(cwd string) string {
	if cwd == m.BlockedDir {
		return cwd + "/.hypignore"
	}
	return ""
}

func (m policy) AnyNewMayLeave(context.Context, []cache.Origin) (bool, error) { return false, nil }

func (m policy) Repository(cwd string) (root, origin string) {
	if cwd == "/repo" {
		return cwd, "https://me:secret@git.example/acme/repo"
	}
	return "", ""
}

func (m policy) OpenReviewWindow(context.Context) (time.Time, error) {
	m.Reviews++
	return time.Now(), nil
}

func (m policy) Commit(_ context.Context, notes *sessions.Notes, publish func() error) error {
	if m.stopAt == beforeRows {
		return errStopped
	}
	m.Notes.Merge(notes)
	if err := publish(); err != nil || m.stopAt == never {
		return err
	}
	return errStopped
}

// Must fails the test on an error.
func (m *Machine) Must(err error) {
	m.Helper()
	if err != nil {
		m.Fatalf("%v", err)
	}
}

// Equal fails the test unless the two print alike.
func (m *Machine) Equal(got, want any) {
	m.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		m.Fatalf("\ngot  %.2000v\nwant %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Addition returns a client with the roots that it would have in this home.
func (m *Machine) Addition(id string) transcript.Addition {
	client, _ := clients.Lookup(id)
	roots, _ := client.Home.Roots()
	return transcript.Addition{ID: id, Roots: roots}
}

// Add adds the clients, or all of them.
func (m *Machine) Add(ids ...string) *transcript.Result {
	m.Helper()
	if len(ids) == 0 {
		ids = clients.IDs()
	}
	var additions []transcript.Addition
	for _, id := range ids {
		additions = append(additions, m.Addition(id))
	}
	_, result, err := m.Importer.Add(context.Background(), additions)
	m.Must(err)
	return result
}

// Run reads what is new.
func (m *Machine) Run() *transcript.Result {
	m.Helper()
	result, err := m.Importer.Run(context.Background())
	m.Must(err)
	return result
}

// Write appends text to a file under the home.
func (m *Machine) Write(name, text string) {
	path := filepath.Join(m.Home, name)
	m.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	m.Must(err)
	_, err = file.WriteString(text)
	m.Must(errors.Join(err, file.Close()))
}

// WriteIdle appends lines to a file, and dates it an hour back.
func (m *Machine) WriteIdle(name string, lines ...string) {
	m.Write(name, Lines(lines...))
	earlier := time.Now().Add(-time.Hour)
	m.Must(os.Chtimes(filepath.Join(m.Home, name), earlier, earlier))
}

// Lines ends each line with LF.
func Lines(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// Rows returns every cached row as JSON, in the order recorded.
func (m *Machine) Rows() (rows []string) {
	live, _, err := cache.ListSegments(cache.SegmentDir(m.Importer.State, catalog.Messages))
	m.Must(err)
	for _, segment := range live {
		data, err := os.ReadFile(segment.Path)
		m.Must(err)
		m.Must(rowfile.Lines(bytes.NewReader(data), segment.Size, func(line []byte) error {
			rows = append(rows, string(line))
			return nil
		}))
	}
	return rows
}

// Fields returns some fields of each row, joined by colons and sorted.
func (m *Machine) Fields(paths ...string) (values []string) {
	for _, row := range m.Rows() {
		var parts []string
		for _, path := range paths {
			parts = append(parts, gjson.Get(row, path).String())
		}
		values = append(values, strings.Join(parts, ":"))
	}
	slices.Sort(values)
	return values
}

// Status returns how an added client's imports have gone.
func (m *Machine) Status(id string) imports.Status {
	statuses, err := imports.Load(m.Importer.State)
	m.Must(err)
	return statuses[slices.IndexFunc(statuses, func(s imports.Status) bool { return s.ID == id })]
}
