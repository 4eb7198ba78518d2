package test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/scripts/fakehome"
	"hypkit/test/homes"
)

// TestScripts runs script/*.txtar. Each has an empty $HOME, whose state directory is $STATE, and a
// server at $URL. A row's part_id is its label and a number.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("STATE", env.WorkDir+"/.hyp/hypaware")
			env.Setenv("POLICY", env.WorkDir+"/.hyp/hypaware/usage-policy")
			env.Setenv("TERM", "dumb")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			s := &script{server: newFakeServer(httptest.NewServer), nextSeq: 1}
			env.Values[scriptKey{}] = s
			env.Setenv("URL", s.server.URL)
			env.Defer(s.server.Close)
			return nil
		},
		Cmds: scriptCommands(),
		Condition: func(name string) (bool, error) {
			if name != "birth-time" {
				return false, fmt.Errorf("unknown condition %s", name)
			}
			return hasBirthTime(t.TempDir()), nil
		},
	})
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands refuses a ! before any of ours, since it would otherwise be ignored and the line still pass.
func scriptCommands() map[string]scriptCommand {
	all := map[string]scriptCommand{}
	for name, command := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "join": join, "ingest": ingest, "capture": capture, "sample": sample, "write": write,
		"server": server, "stored": stored, "same": same, "json": jsonIs, "snapshot": snapshot, "unchanged": unchanged,
	} {
		all[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s can't be negated", name)
			}
			command(ts, args)
		}
	}
	return all
}

type scriptKey struct{}

type script struct {
	server   *fakeServer
	nextSeq  int
	files    map[string]string
	requests int
}

func scriptOf(ts *testscript.TestScript) *script { return ts.Value(scriptKey{}).(*script) }

// exits CODE COMMAND... runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// join [FLAG...] joins the org acme at $URL, with no review window.
func join(ts *testscript.TestScript, args []string) {
	write(ts, []string{"token", "acme"})
	words := []string{"join", ts.Getenv("URL"), "--token-file", "token", "--no-review"}
	ts.Check(ts.Exec("hyp-policy", append(words, args...)...))
}

// write FILE TEXT makes a file and its directory. $NAMES in the text are expanded.
func write(ts *testscript.TestScript, args []string) {
	writeFile(ts, ts.MkAbs(args[0]), os.Expand(args[1], ts.Getenv))
}

// makeRows reads CLIENT LABEL COUNT [FIELD=TEXT | FIELD:=JSON]... The client - is none, and at= is the date.
func makeRows(ts *testscript.TestScript, args []string) (rows []fakehome.Row) {
	count, err := strconv.Atoi(args[2])
	ts.Check(err)
	for i := range count {
		row := fakehome.Row{
			"part_id": fmt.Sprintf("%s-%d", args[1], i), "session_id": args[1],
			"cwd": "/home/dev/work", "message_created_at": time.Now(),
		}
		if args[0] != "-" {
			row["client_name"] = args[0]
		}
		for _, field := range args[3:] {
			name, text, _ := strings.Cut(field, "=")
			if name == "at" {
				row["message_created_at"], err = time.Parse(time.RFC3339Nano, text)
			} else if name, isJSON := strings.CutSuffix(name, ":"); isJSON {
				var value any
				err = json.Unmarshal([]byte(text), &value)
				row[name] = value
			} else {
				row[name] = text
			}
			ts.Check(err)
		}
		rows = append(rows, row)
	}
	return rows
}

func ndjson(rows []fakehome.Row) string {
	var text strings.Builder
	for _, row := range rows {
		_ = json.NewEncoder(&text).Encode(row)
	}
	return text.String()
}

// ingest CLIENT LABEL COUNT [FIELD]... gives rows to hyp-ingest.
func ingest(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs("ingested.ndjson"), []byte(ndjson(makeRows(ts, args))), 0o600))
	ts.Check(ts.Exec("hyp-ingest", "ingested.ndjson"))
}

// capture CLIENT LABEL COUNT [FIELD]... commits rows to one of HypAware's tables, as HypAware would.
// seq= gives the first number, or none; dataset= another dataset; source= the partition.
func capture(ts *testscript.TestScript, args []string) {
	s := scriptOf(ts)
	rows := makeRows(ts, args)
	dataset, _ := rows[0]["dataset"].(string)
	source, _ := rows[0]["source"].(string)
	table, err := fakehome.Open(ts.Getenv("STATE"), cmp.Or(dataset, catalog.Messages), "source="+cmp.Or(source, "all"))
	ts.Check(err)
	first, _ := rows[0]["seq"].(string)
	if seq, err := strconv.Atoi(first); err == nil {
		s.nextSeq = seq
	}
	for _, row := range rows {
		if first != "none" {
			row[fakehome.Seq] = s.nextSeq
			s.nextSeq++
		}
	}
	ts.Check(table.Append(rows))
}

// sample NAME replaces HypAware's tables with a sample home's.
func sample(ts *testscript.TestScript, args []string) {
	homes.Unpack(ts, args[0], ts.MkAbs(".hyp"))
}

// stored [LABEL:COUNT]... checks that the server holds just those rows, each once.
func stored(ts *testscript.TestScript, args []string) {
	var got, want []string
	for _, line := range scriptOf(ts).server.lines("") {
		got = append(got, rowID(line))
	}
	for _, arg := range args {
		label, text, _ := strings.Cut(arg, ":")
		count, _ := strconv.Atoi(text)
		for i := range count {
			want = append(want, fmt.Sprintf("%s-%d", label, i))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		ts.Fatalf("the server holds %d rows: %.300s", len(got), fmt.Sprint(got))
	}
}

// same ROUTE FILE [QUERY] checks that the server holds the file's rows, or those that a gjson query
// matches, and that each of their fields has the same value.
func same(ts *testscript.TestScript, args []string) {
	var want []gjson.Result
	names := map[string]bool{}
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		if len(args) == 2 || gjson.Get("["+line+"]", args[2]).Exists() {
			want = append(want, gjson.Parse(line))
			for name := range gjson.Parse(line).Map() {
				names[name] = true
			}
		}
	}
	if len(want) == 0 {
		ts.Fatalf("%s has no such row, so there is nothing to compare", args[1])
	}
	canonical := func(row gjson.Result) string {
		fields := row.Value().(map[string]any)
		maps.DeleteFunc(fields, func(name string, value any) bool { return value == nil || !names[name] })
		text, _ := json.Marshal(fields)
		return string(text)
	}
	balance := map[string]int{}
	for _, row := range want {
		balance[canonical(row)]--
	}
	for _, line := range scriptOf(ts).server.lines(args[0]) {
		balance[canonical(gjson.Parse(line))]++
	}
	for row, surplus := range balance {
		if surplus != 0 {
			ts.Fatalf("%+d of %.600s", surplus, row)
		}
	}
}

// json PATH VALUE... checks the last command's JSON, by gjson paths.
func jsonIs(ts *testscript.TestScript, args []string) {
	document := ts.ReadFile("stdout")
	if !json.Valid([]byte(document)) {
		ts.Fatalf("stdout is not one JSON document")
	}
	for pair := range slices.Chunk(args, 2) {
		got := gjson.Get(gjson.Get(document, "@ugly").Raw, pair[0])
		if cmp.Or(got.Str, got.Raw, "absent") != pair[1] {
			ts.Fatalf("%s is %s, want %s", pair[0], got.Raw, pair[1])
		}
	}
}

func filesUnder(t failer, dir string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); len(data) > 0 {
				files[path] = string(data)
			}
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	return files
}

// snapshot notes the state's files and the number of requests.
func snapshot(ts *testscript.TestScript, _ []string) {
	s := scriptOf(ts)
	s.files = filesUnder(ts, ts.Getenv("STATE"))
	s.server.locked(func() { s.requests = len(s.server.requests) })
}

// unchanged [files] checks that since the snapshot no file has changed and no request was made.
func unchanged(ts *testscript.TestScript, args []string) {
	s := scriptOf(ts)
	files, requests := s.files, s.requests
	snapshot(ts, nil)
	if !maps.Equal(files, s.files) {
		ts.Fatalf("files changed")
	}
	if requests != s.requests && len(args) == 0 {
		ts.Fatalf("requests were made: %s", s.server.requests[requests:])
	}
}
