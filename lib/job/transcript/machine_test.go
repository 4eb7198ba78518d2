package transcript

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
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/cache/imports"
	"hypkit/lib/format/rowfile"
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

// machine is a scratch home, with a policy that ignores /ignored.
type machine struct {
	tester
	Importer
	home        string
	stopAt      int
	destination bool
	reviews     int
	notes       sessions.Notes
}

func newMachine(t tester, home string) *machine {
	m := &machine{tester: t, home: home}
	m.State = statefile.Dir(filepath.Join(home, "state"))
	m.Policy = func() (Policy, error) { return m, nil }
	return m
}

func (m *machine) Ignores(cwd string) bool                { return cwd == "/ignored" }
func (m *machine) IgnoresSession(id string) (bool, error) { return id == "ignored-before", nil }
func (m *machine) HasDestination() bool                   { return m.destination }
func (m *machine) IsOrgManaged(string) bool               { return false }

func (m *machine) Repository(cwd string) (root, origin string) {
	if cwd == "/repo" {
		return cwd, "https://me:secret@git.example/acme/repo"
	}
	return "", ""
}

func (m *machine) OpenReviewWindow(context.Context) (time.Time, error) {
	m.reviews++
	return time.Now(), nil
}

func (m *machine) Commit(_ context.Context, notes *sessions.Notes, publish func() error) error {
	if m.stopAt == beforeRows {
		return errStopped
	}
	m.notes.Merge(notes)
	if err := publish(); err != nil || m.stopAt == never {
		return err
	}
	return errStopped
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatalf("%v", err)
	}
}

func (m *machine) equal(got, want any) {
	m.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		m.Fatalf("\ngot  %.2000v\nwant %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (m *machine) addition(id string) Addition {
	dir := "." + strings.TrimSuffix(id, "-desktop")
	return Addition{ID: id, Roots: imports.RootsUnder(id, filepath.Join(m.home, dir))}
}

// add adds the clients, or all of them.
func (m *machine) add(ids ...string) *Result {
	m.Helper()
	if len(ids) == 0 {
		ids = imports.IDs
	}
	var additions []Addition
	for _, id := range ids {
		additions = append(additions, m.addition(id))
	}
	_, result, err := m.Add(context.Background(), additions)
	m.must(err)
	return result
}

func (m *machine) run() *Result {
	m.Helper()
	result, err := m.Run(context.Background())
	m.must(err)
	return result
}

// write appends text to a file under the home.
func (m *machine) write(name, text string) {
	path := filepath.Join(m.home, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	m.must(err)
	_, err = file.WriteString(text)
	m.must(errors.Join(err, file.Close()))
}

// writeIdle appends lines to a file, and dates it an hour back.
func (m *machine) writeIdle(name string, lines ...string) {
	m.write(name, joinLines(lines...))
	earlier := time.Now().Add(-time.Hour)
	m.must(os.Chtimes(filepath.Join(m.home, name), earlier, earlier))
}

func joinLines(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// rows returns every cached row as JSON, in the order recorded.
func (m *machine) rows() (rows []string) {
	live, _, err := cache.ListSegments(cache.SegmentDir(m.State, catalog.Messages))
	m.must(err)
	for _, segment := range live {
		data, err := os.ReadFile(segment.Path)
		m.must(err)
		m.must(rowfile.Lines(bytes.NewReader(data), segment.Size, func(line []byte) error {
			rows = append(rows, string(line))
			return nil
		}))
	}
	return rows
}

// fields returns some fields of each row, joined by colons and sorted.
func (m *machine) fields(paths ...string) (values []string) {
	for _, row := range m.rows() {
		var parts []string
		for _, path := range paths {
			parts = append(parts, gjson.Get(row, path).String())
		}
		values = append(values, strings.Join(parts, ":"))
	}
	slices.Sort(values)
	return values
}

func (m *machine) status(id string) imports.Status {
	statuses, err := imports.Load(m.State)
	m.must(err)
	return statuses[slices.IndexFunc(statuses, func(s imports.Status) bool { return s.ID == id })]
}

const (
	claudeFile = ".claude/projects/p/s.jsonl"
	codexFile  = ".codex/sessions/rollout-t1.jsonl"
)

// prompt returns a Claude line whose uuid is its text. A pair of changes replaces some of the line.
func prompt(text string, changes ...string) string {
	line := `{"type":"user","uuid":"` + text + `","sessionId":"s","cwd":"/work","timestamp":"2026-11-02T09:00:00Z",` +
		`"message":{"role":"user","content":"` + text + `"}}`
	return strings.NewReplacer(changes...).Replace(line)
}

// reply returns a line of a Claude response.
func reply(text, response string, outputTokens int) string {
	fields := fmt.Sprintf(`"role":"assistant","id":%q,"usage":{"input_tokens":3,"output_tokens":%d}`,
		response, outputTokens)
	return prompt(text, `"type":"user"`, `"type":"assistant"`, `"role":"user"`, fields)
}

func codexLine(kind, payload string) string {
	return `{"timestamp":"2026-11-02T09:00:00Z","type":"` + kind + `","payload":{` + payload + `}}`
}

func codexHeader(thread, more string) string {
	return codexLine("session_meta", `"id":"`+thread+`","cwd":"/work"`+more)
}

func codexSays(role, text string) string {
	return codexLine("response_item", `"type":"message","role":"`+role+`","content":[{"text":"`+text+`"}]`)
}

func codexTurn(id string) string {
	return codexLine("event_msg", `"type":"task_started","turn_id":"`+id+`"`)
}

func codexCount(output, total int) string {
	return codexLine("event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"total_tokens":%d},`+
		`"last_token_usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":%d}}`, total, output))
}
