package sink_test

import (
	"bytes"
	"crypto/sha3"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/fault"
	"hypkit/scripts/fakehome"
	"hypkit/test/homes"
)

// row returns a message of the given day in November 2026. more is further fields, each after a comma.
func row(id, client string, day int, more string) string {
	const layout = `{"part_id":%q,"client_name":%q,"message_created_at":"2026-11-%02dT09:00:00Z"%s}`
	return fmt.Sprintf(layout, id, client, day, more)
}

// canonical sorts lines, and the fields within them.
func canonical(t *testing.T, lines []string) (sorted []string) {
	for _, line := range lines {
		var value any
		must(t, json.Unmarshal([]byte(line), &value))
		text, err := json.Marshal(value)
		must(t, err)
		sorted = append(sorted, string(text))
	}
	slices.Sort(sorted)
	return sorted
}

func TestTheSameRowsArriveOnce(t *testing.T) {
	inEveryPlace(t, func(t *testing.T, p *place) {
		home := filepath.Dir(p.state)
		homes.Unpack(t, "mixed", home)
		var want []string
		for _, expected := range filesUnder(t, filepath.Join(home, "expected")) {
			want = slices.AppendSeq(want, strings.Lines(string(expected)))
		}
		p.run("export")
		got := canonical(t, p.lines())
		want = canonical(t, want)
		if len(got) != len(want) {
			t.Fatalf("got %d rows, want %d", len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("got  %.2000s\nwant %.2000s", got[i], want[i])
			}
		}
		if p.gate != nil {
			p.gate.next(func(http.ResponseWriter, *http.Request, http.Handler) { t.Error("a second tick sent something") })
		}
		p.run("export")
		if len(p.lines()) != len(want) {
			t.Errorf("a second tick left %d rows", len(p.lines()))
		}
	})
}

func TestWithheldRowsSecretsAndCredentialsStay(t *testing.T) {
	inEveryPlace(t, func(t *testing.T, p *place) {
		private := t.TempDir()
		token := "ghp_" + strings.Repeat("a1B2c3", 6)
		secrets := `,"content_text":"use ` + token + `","tool_args":{"password":"hunter2hunter2"},"unknown":{"a":[1]}`
		p.ingest(
			row("sent", "claude", 1, secrets),
			row("client", "codex", 1, ""), row("directory", "claude", 1, `,"cwd":"`+private+`/src"`))
		p.run("policy", "client", "codex", "local-only")
		p.run("policy", "dir", private, "local-only")
		p.run("export")
		p.run("policy", "client", "codex", "sync")
		p.run("export")
		p.wantParts("sent")
		got := canonical(t, p.lines())[0]
		for _, want := range []string{
			`"content_text":"use [REDACTED]"`, `"tool_args":{"password":"[REDACTED]"}`, `"unknown":{"a":[1]}`,
		} {
			if !strings.Contains(got, want) {
				t.Errorf("no %s in %s", want, got)
			}
		}
		for name, data := range filesUnder(t, p.state) {
			if p.secret != "" && bytes.Contains(data, []byte(p.secret)) {
				t.Errorf("%s holds the credential", name)
			}
		}
	})
}

func TestTheReviewWindowHolds(t *testing.T) {
	inEveryPlace(t, func(t *testing.T, p *place) {
		if p.central != nil {
			p.machine = newMachine(t)
		}
		p.ingest(row("a", "claude", 1, ""))
		p.join()
		p.want(fault.ExitRefused, "", "export")
		destination := "lake"
		if p.objects == nil {
			destination = "central"
		}
		p.want(fault.ExitRefused, "", "export", "--to", destination)
		p.wantParts()
	})
}

// failAfterFirstDay makes a directory take the rows of 1 November and then fail.
func (p *place) failAfterFirstDay() (mend func()) {
	blocked := filepath.Join(p.dir, catalog.Messages, "date=2026-11-02")
	must(p.t, os.MkdirAll(filepath.Dir(blocked), 0o700))
	must(p.t, os.WriteFile(blocked, nil, 0o600))
	return func() { must(p.t, os.Remove(blocked)) }
}

func TestABatchResentAfterALostAcknowledgementIsStoredOnce(t *testing.T) {
	inEveryPlace(t, func(t *testing.T, p *place) {
		// Logs have no part_id for a server to deduplicate on.
		dataset := "logs"
		mend := func() { p.gate.intercept.Store(nil) }
		if p.gate == nil {
			dataset = catalog.Messages
			mend = p.failAfterFirstDay()
		} else {
			p.gate.next(func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
				server.ServeHTTP(httptest.NewRecorder(), r)
				p.gate.answerAll(http.StatusForbidden)
				panic(http.ErrAbortHandler)
			})
		}
		rows := row("a", "claude", 1, `,"timestamp":"2026-11-01T09:00:00Z"`) + "\n" +
			row("b", "claude", 2, `,"timestamp":"2026-11-02T09:00:00Z"`)
		p.want(fault.ExitOK, rows, "ingest", "--dataset", dataset)
		p.want(fault.ExitFailed, "", "export")
		mend()
		if len(p.lines()) == 0 {
			t.Fatal("nothing landed before the failure")
		}
		p.want(fault.ExitOK, row("c", "claude", 1, `,"timestamp":"2026-11-01T10:00:00Z"`), "ingest", "--dataset", dataset)
		p.run("export")
		p.wantParts("a", "b", "c")
	})
}

func TestAnOptOutDuringARetryTakesEffect(t *testing.T) {
	inEveryPlace(t, func(t *testing.T, p *place) {
		p.ingest(row("a", "claude", 1, ""), row("b", "claude", 2, ""), row("private", "codex", 2, ""))
		optOut := func() {
			code, said := p.try("", "policy", "client", "codex", "local-only")
			if code != fault.ExitOK {
				t.Error(said)
			}
		}
		if p.gate == nil { // a directory is tried again by the next run
			mend := p.failAfterFirstDay()
			p.want(fault.ExitFailed, "", "export")
			mend()
			optOut()
		} else {
			p.gate.next(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				optOut()
				w.WriteHeader(http.StatusServiceUnavailable)
			})
		}
		p.run("export")
		p.wantParts("a", "b")
	})
}

func TestOnlyADateShapesAPath(t *testing.T) {
	inEveryStore(t, func(t *testing.T, p *place) {
		table, err := fakehome.Open(p.state, catalog.Messages, "source=..%2F..")
		must(t, err)
		var rows []fakehome.Row
		for i, date := range []any{
			time.Date(2026, 11, 2, 23, 30, 0, 0, time.FixedZone("", -3600)), time.Date(56000, 1, 1, 0, 0, 0, 0, time.UTC),
			time.Date(-5, 1, 1, 0, 0, 0, 0, time.UTC), time.Time{}, nil,
		} {
			rows = append(rows, fakehome.Row{
				fakehome.Seq: i + 1, "part_id": fmt.Sprint("../", i), "message_created_at": date,
				"date": "../../x", "client_name": "../y", "session_id": "/z",
			})
		}
		must(t, table.Append(rows))
		p.run("export")
		p.wantParts("../0", "../1", "../2", "../3", "../4")
		names := slices.Sorted(maps.Keys(p.objects()))
		object := `/[0-9a-f]{32}\.(ndjson\.zst|parquet)`
		want := `^ai_gateway_messages/date=1970-01-01` + object + ` ai_gateway_messages/date=2026-11-03` + object + `$`
		if !regexp.MustCompile(want).MatchString(strings.Join(names, " ")) {
			t.Errorf("got %q", names)
		}
		for name, data := range p.objects() {
			kind := columnTypes(t, name, data)["message_created_at"]
			if p.format == "parquet" && kind != catalog.Timestamp {
				t.Errorf("%s: an odd date made its column %s", name, kind)
			}
		}
	})
}

func TestDaysThatTakeTurnsInABatchAreKeptApart(t *testing.T) {
	inEveryStore(t, func(t *testing.T, p *place) {
		p.ingest(row("a", "claude", 1, ""), row("b", "claude", 2, ""), row("c", "claude", 1, ""), row("d", "claude", 3, ""))
		p.run("export")
		p.wantParts("a", "b", "c", "d")
		if objects := p.objects(); len(objects) != 3 {
			t.Errorf("got %d objects", len(objects))
		}
	})
}

func TestABinaryColumnArrivesUnmasked(t *testing.T) {
	type record struct {
		Digest []byte `parquet:"digest"`
	}
	p := inDirectory(t, "ndjson")
	var records []record
	var want []string
	random := func(length int) []byte { return sha3.SumSHAKE128([]byte{byte(length)}, length) }
	// The doubles of a shape, whose base64 has a vendor's prefix in the middle.
	shape, err := binary.Append([]byte{1, 0xeb, 3, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0}, binary.LittleEndian,
		[]float64{30, 10, 40, 40, 40, 80, 20, 40, 60, 10, 20, 30})
	must(t, err)
	for _, data := range [][]byte{random(24), random(32), random(100), random(3000), shape} {
		records = append(records, record{data})
		want = append(want, `{"digest":{"base64":"`+base64.StdEncoding.EncodeToString(data)+`"}}`+"\n")
	}
	var file bytes.Buffer
	must(t, parquet.Write(&file, records))
	p.want(fault.ExitOK, file.String(), "ingest", "--dataset", "digests")
	p.run("export")
	if got := p.lines(); !slices.Equal(got, want) {
		t.Errorf("got %.200q", got)
	}
}

func TestAStoreCannotReplay(t *testing.T) {
	p := inDirectory(t, "ndjson")
	p.ingest(row("a", "claude", 1, ""))
	said := p.want(fault.ExitFailed, "", "replay", "claude", "--yes")
	if !strings.Contains(said, "lake") {
		t.Errorf("the destination is not named: %s", said)
	}
	p.wantParts()
}

func TestARowThatParquetRefusesDoublesNoOther(t *testing.T) {
	p := inDirectory(t, "parquet")
	var deep any = "x"
	for range 600 {
		deep = []any{deep}
	}
	table, err := fakehome.Open(p.state, catalog.Messages, "source=claude")
	must(t, err)
	day := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	must(t, table.Append([]fakehome.Row{
		{fakehome.Seq: 1, "part_id": "a", "message_created_at": day},
		{fakehome.Seq: 2, "part_id": "deep", "message_created_at": day.AddDate(0, 0, 1), "attributes": deep},
	}))
	p.want(fault.ExitPartial, "", "export")
	p.wantParts("a")
}
