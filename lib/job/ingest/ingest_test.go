package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/sessions"
)

func TestTextFormsReadAlike(t *testing.T) {
	const plain = "{\"n\":\"é\"}\n{\"n\":2}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, input := range []string{plain, utf16, "\uFEFF{\"n\":\"é\"}\r\n \r\n\uFEFF { \"n\" : 2 }"} {
		m := newMachine(t, "evals")
		m.ingest(input)
		m.equal(m.column("n"), `["é" 2]`)
	}
}

func TestSegmentCanBeIngestedAgain(t *testing.T) {
	from, to := newMachine(t, catalog.Messages), newMachine(t, catalog.Messages)
	from.ingest(`{"part_id":"a","tool_args":{"k":[1]},"team":"core"}`)
	data, err := os.ReadFile(from.segments()[0].Path)
	from.must(err)
	to.ingest(string(data))
	to.equal(append(to.column("tool_args"), to.column("team")...), `[{"k":[1]} "core"]`)
	to.equal(to.stagingFiles(), "[]")
}

func TestBadLineIsNamedAndNothingIsKept(t *testing.T) {
	for line, want := range map[string]string{
		`{"part_id":"SECRET"`:          "cut short",
		`{"part_id":"SECRET","x":NaN}`: "byte 25; JSON has no NaN",
		`{"part_id":"SECRET",}`:        "comma",
		`{"part_id":"SECRET"},`:        "nothing may follow",
		"{}\r{}":                       "CR alone",
		"# SECRET":                     "no comments",
		"\x1f\x8bSECRET":               "gzip -dc",
		`["SECRET"]`:                   "jq -c",
		`{"role":"SECRET"}`:            "no part_id",
		`{"part_id":""}`:               "no part_id",
		`{"part_id":"a","message_index":"SECRET"}`:                  "message_index must be",
		`{"part_id":"a","x":[{"SECRET":1,"SECRET":2}]}`:             "given twice",
		`{"part_id":"a","SECRET":1,"\u0053ECRET":2}`:                "given twice",
		`{"part_id":"a","cwd":"` + strings.Repeat("x", 4097) + `"}`: "limit of 4 KiB",
		`{"type":"summary","summary":"SECRET","leafUuid":"u"}`:      "hyp-import add",
		`{"part_id":"a","cwd":["SECRET"]}`:                          "cwd must be",
		`{"part_id":"a","cwd":"SECRET","CWD":null}`:                 "cwd is given twice",
		`{"part_id":"a","message_created_at":"2026-11-02 09:00"}`:   "ambiguous",
		`{"part_id":"a","x":` + strings.Repeat("[", 1e6):            "512 levels",
	} {
		m := newMachine(t, catalog.Messages)
		_, err := m.try(parts(1, 2) + "\n" + line + "\nanother bad line")
		said := fmt.Sprint(err)
		if !strings.HasPrefix(said, "stdin:4: ") || !strings.Contains(said, want) || strings.Contains(said, "SECRET") {
			t.Errorf("%.60s: got %v", line, err)
		}
		m.equal(len(m.segments())+len(m.stagingFiles()), 0)
	}
}

func TestLinesAreCountedByFileAcrossBlocks(t *testing.T) {
	m := newMachine(t, "evals")
	path := filepath.Join(t.TempDir(), "rows.ndjson")
	m.must(os.WriteFile(path, []byte(strings.Repeat("{}\n", 4*maxBlockLines)+"bad\n"), 0o600))
	request := m.request("{}\n")
	request.Files = []string{"-", path, "missing"}
	_, err := Run(t.Context(), request)
	if !strings.HasPrefix(fmt.Sprint(err), fmt.Sprintf("%s:%d: ", path, 4*maxBlockLines+1)) {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestFailedInputKeepsNothing(t *testing.T) {
	broken := errors.New("broken")
	for rest, want := range map[io.Reader]error{endless{}: rowfile.ErrTooLong, iotest.ErrReader(broken): broken} {
		m := newMachine(t, catalog.Messages)
		request := m.request(parts(1, 3))
		request.Stdin = io.MultiReader(request.Stdin, rest)
		if _, err := Run(t.Context(), request); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		m.equal(len(m.segments()), 0)
	}
}

func TestInterruptDoesNotWaitForInput(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	defer writer.Close() //nolint:errcheck // a pipe
	go func() {
		_, _ = io.WriteString(writer, parts(1, 3))
		cancel()
	}()
	request := m.request("")
	request.Stdin = reader
	if _, err := Run(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	m.equal(len(m.segments())+len(m.stagingFiles()), 0)
}

func TestRefusedCommitKeepsNothing(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.refusal = errors.New("damaged policy")
	_, err := m.try(parts(1, 3))
	m.equal(errors.Is(err, m.refusal), true)
	m.refusal = nil
	m.equal(m.ingest(parts(1, 3)).Rows, 3)
	m.equal(m.stagingFiles(), "[]")
}

func TestIgnoredRowsAreNotRecorded(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	result := m.ingest(`{"part_id":"a","cwd":"/ignored"}
		{"part_id":"b","Cwd":"\/ignored"}
		{"part_id":"c"}
		{"part_id":"c","cwd":"/work"}
		{"part_id":"d","cwd":"/work"}`)
	m.equal([]int64{result.Rows, result.Ignored, result.Duplicates}, "[2 2 1]")
	m.equal(m.column("part_id"), `["c" "d"]`)
}

func TestDatasetNames(t *testing.T) {
	if dataset, err := Dataset("AI_Gateway_Messages"); err != nil || dataset.Open {
		t.Errorf("got %v, %v", dataset, err)
	}
	for _, name := range []string{
		"", "..", "a/b", ".hidden", "a b", "a%2f", "a\n", "Proxy", "node", "enrichment_x", strings.Repeat("a", 65),
	} {
		if _, err := Dataset(name); fault.ExitOf(err) != fault.ExitUsage {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestEqualRepeatsOfAKeyAreKeptOnce(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(`{"part_id":"a","tool_args":[{"k":1,"j":{"i":0,"i":0},"k":1}],"own":2,"own":2}`)
	m.equal(m.column("tool_args"), `[[{"j":{"i":0},"k":1}]]`)
	m.equal(m.column("own"), "[2]")
}

func TestTranscriptsAndClientsNamesAreRefused(t *testing.T) {
	for _, c := range []struct{ dataset, line string }{
		{"notes", `{"type":"user","sessionId":"s","uuid":"u","message":{}}`},
		{"notes", `{"timestamp":"?","type":"response_item","payload":{}}`},
		{"notes", `{"record_type":"state"}`},
		{"notes", `{"sessionId":"s","projectHash":"h"}`},
		{"logs", `{"type":"user.message","id":"e","parentId":null,"data":{}}`},
		{"codex", `{}`},
		{"claude_code", `{}`},
	} {
		m := newMachine(t, c.dataset)
		_, err := m.try(c.line)
		if !strings.Contains(fmt.Sprint(err, fault.Hints(err)), "hyp-import") || len(m.segments()) > 0 {
			t.Errorf("%s %s: got %v", c.dataset, c.line, err)
		}
	}
	m := newMachine(t, "chats")
	m.equal(m.ingest(`{"type":"user","message":"hello","session":{"id":1}}`).Rows, 1)
}

func TestLeftOutRowsAreNoted(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(`{"part_id":"m#0","session_id":"parent","cwd":"/work"}`)
	m.ingest(`{"part_id":"n#0","message_id":"own","session_id":"moved","cwd":"/ignored","repo_root":"/"}
		{"part_id":"m#0","session_id":"fork","cwd":"/work","parent_thread_id":"parent"}`)
	var want sessions.Notes
	want.Saw("moved", dirs.Place{Cwd: "/ignored", RepoRoot: "/"})
	want.Message("moved", []byte("own"))
	want.Saw("fork", dirs.Place{Cwd: "/work"})
	want.Link("fork", "parent")
	want.Message("fork", []byte("m"))
	m.equal(*m.notes, want)
}

func TestDirectoriesSupplyTheColumnsThatAParquetFileLacks(t *testing.T) {
	var file bytes.Buffer
	writer := rowfile.NewWriter(&file, []catalog.Column{{Name: "part_id", Type: catalog.String}})
	m := newMachine(t, catalog.Messages)
	m.must(writer.Append([]byte(`{"part_id":"a"}`)))
	m.must(writer.Append([]byte(`{"part_id":"b","Role":"own"}`)))
	m.must(writer.Close())
	dir := filepath.Join(t.TempDir(), "cwd=far", "cwd=%2Fmy%20work", "role=user", "part_index=3", "model=NULL")
	m.must(os.MkdirAll(dir, 0o700))
	m.must(os.WriteFile(filepath.Join(dir, "0.parquet"), file.Bytes(), 0o600))
	t.Chdir(dir)
	request := m.request("")
	request.Files = []string{"0.parquet"}
	_, err := Run(t.Context(), request)
	m.must(err)
	got := slices.Concat(m.column("cwd"), m.column("role"), m.column("part_index"), m.column("model"))
	m.equal(got, `["/my work" "/my work" "user" "own" 3 3 null null]`)
}
