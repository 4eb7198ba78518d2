// Package owner lets a client's tests act as a machine's owner does, with the real commands and the real policy.
package owner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypexport"
	"hypkit/lib/cli/hypimport"
	"hypkit/lib/cli/hyppolicy"
	"hypkit/lib/cli/hypstatus"
	"hypkit/lib/job/transcript/transcripttest"
)

const (
	// Work and Diary are directories. A new machine keeps Diary local.
	Work  = "/home/dev/work"
	Diary = "/home/dev/diary"
	// SignIn stands where a client keeps its tokens. No redaction rule matches it.
	SignIn = "kept-beside-the-history"
)

var commands = map[string]func() *cli.Command{
	"hyp-export": hypexport.Command, "hyp-import": hypimport.Command, "hyp-policy": hyppolicy.Command,
	"hyp-status": hypstatus.Command,
}

// Machine is a scratch home.
type Machine struct{ *transcripttest.Machine }

// New returns a machine that has no history. The test fails if SignIn ever gets into its state.
func New(t *testing.T) Machine {
	m := Machine{transcripttest.New(t)}
	t.Setenv("PATH", t.TempDir()) // so that status finds no scheduler of the developer's to ask
	m.Do("hyp-policy", "dir", Diary, "local-only")
	t.Cleanup(func() { m.checkStateLacks(SignIn) })
	return m
}

func (m Machine) checkStateLacks(text string) {
	if strings.Contains(strings.Join(m.Rows(), ""), text) {
		m.Fatalf("a row has %q", text)
	}
	m.Must(filepath.WalkDir(string(m.Importer.State), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			return fmt.Errorf("%s has %q", path, text)
		}
		return err
	}))
}

func (m Machine) run(want fault.Exit, words ...string) (stdout, stderr string) {
	m.Helper()
	var out, diagnostics strings.Builder
	args := slices.Concat(words[1:], []string{"--state", string(m.Importer.State)})
	code := cli.Run(context.Background(), commands[words[0]](), args, strings.NewReader(""), &out, &diagnostics)
	if code != want {
		m.Fatalf("%s: exit %d, want %d: %s%s", words, code, want, &out, &diagnostics)
	}
	return out.String(), diagnostics.String()
}

// Do runs a command that must succeed, and returns its output.
func (m Machine) Do(words ...string) string {
	m.Helper()
	stdout, _ := m.run(fault.ExitOK, words...)
	return stdout
}

// Import adds clients, or reads what is new of them, and returns the first one's counts.
func (m Machine) Import(clients ...string) gjson.Result {
	m.Helper()
	said := m.Do(append([]string{"hyp-import", "add", "--no-review", "--json"}, clients...)...)
	return gjson.Get(said, `clients.#(id=="`+clients[0]+`")`)
}

// Leaving returns the sessions that have rows which may leave, sorted.
func (m Machine) Leaving() (sessions []string) {
	m.Helper()
	for row := range strings.Lines(m.Do("hyp-export", "--print")) {
		sessions = append(sessions, gjson.Get(row, "session_id").Str)
	}
	slices.Sort(sessions)
	return slices.Compact(sessions)
}

// Tokens returns the sums of the cached rows' input, output, cache reads, cache writes and reasoning.
func (m Machine) Tokens() (sums [5]int64) {
	for _, row := range m.Rows() {
		for i, kind := range []string{"input", "output", "cache_read", "cache_write", "reasoning"} {
			sums[i] += gjson.Get(row, "attributes.usage."+kind+"_tokens").Int()
		}
	}
	return sums
}

// CheckRefused checks that importing a client fails with some words, as does `hyp-status --check`, and that another
// client is read all the same.
func (m Machine) CheckRefused(client, words string) {
	m.Helper()
	m.WriteIdle(transcripttest.ClaudeFile, transcripttest.Prompt("other"))
	for _, command := range [][]string{{"hyp-import", "add", client, "claude", "--no-review"}, {"hyp-status", "--check"}} {
		_, stderr := m.run(1, command...)
		if !strings.Contains(strings.Join(strings.Fields(stderr), " "), words) {
			m.Fatalf("%s doesn't say %q: %s", command, words, stderr)
		}
	}
	if !slices.Contains(m.Fields("content_text"), "other") {
		m.Fatalf("%s blocked another client", client)
	}
}
