package ingest

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"

	"hypkit/lib/base/catalog"
)

const testNow = 42

func parserFor(name string) *parser {
	dataset, _ := catalog.Lookup(name)
	return newLayout(dataset, testNow).newParser()
}

func (p *parser) extra() string { return string(p.row.Values[len(p.row.Values)-1]) }

func TestRuleFieldsAreCopiedAsTheyAreSent(t *testing.T) {
	p := parserFor("evals")
	for _, c := range []struct{ line, field, copied, extra string }{
		{`{"client\u005fname":"cod\u0065x"}`, "client_name", "codex", `{"client_name":"cod\u0065x"}`},
		{`{"Client_Name":"codex","client_name":"codex"}`, "client_name", "codex", `{"client_name":"codex"}`},
		{`{"_hyp_cwd":"/a","_hyp_extra":{"cwd":"/b"},"n":1}`, "cwd", "", `{"n":1}`},
		{`{"session_id":17}`, "session_id", "17", `{"session_id":17}`},
		{`{"tool_call_id":17,"Other":null}`, "tool_call_id", "17", `{"tool_call_id":17,"Other":null}`},
	} {
		err := p.parse([]byte(c.line))
		if err != nil || string(p.row.Values[p.index[c.field]]) != c.copied || p.extra() != c.extra {
			t.Errorf("%s: got %q and %s, %v", c.line, p.row.Values[p.index[c.field]], p.extra(), err)
		}
	}
}

func TestRuleFieldsThatCouldMisleadAreRefused(t *testing.T) {
	for _, dataset := range []string{catalog.Messages, "logs", "evals"} {
		for _, fields := range []string{
			`"client_name":["codex"]`, `"cwd":{"path":"/a"}`, `"entrypoint":1`, `"git_remote":true`, `"session_id":["s"]`,
			`"client_name":"claude","client_name":"codex"`, `"cwd":null,"CWD":"/a"`, `"cwd":"","c\u0077d":null`,
		} {
			if parserFor(dataset).parse([]byte(`{"part_id":"a",`+fields+`}`)) == nil {
				t.Errorf("%s took %s", dataset, fields)
			}
		}
	}
}

func TestRowsAreDated(t *testing.T) {
	const one, two = `"1970-01-01T00:00:00.000001Z"`, `"1970-01-01T00:00:00.000002Z"`
	for _, c := range []struct {
		dataset, line string
		want          uint64
	}{
		{catalog.Messages, `{"part_id":"a","message_created_at":` + one + `}`, 1},
		{catalog.Messages, `{"part_id":"a","timestamp":` + one + `}`, testNow},
		{"traces", `{"starttimestamp":` + one + `}`, 1},
		{"linear_events", `{"created_at":` + one + `,"updated_at":` + two + `}`, 2},
		{"evals", `{"time":` + one + `,"created_at":` + two + `,"timestamp":null}`, 2},
		{"evals", `{"Timestamp":1793610000.25,"time":"soon"}`, 1793610000250000},
		{"evals", `{"time":1793610000123456789}`, 1793610000123456},
		{"evals", `{"timestamp":` + one + `,"time":` + two + `}`, 1},
		{"evals", `{}`, testNow},
	} {
		p := parserFor(c.dataset)
		err := p.parse([]byte(c.line))
		if err != nil || binary.LittleEndian.Uint64(p.row.Values[len(p.fields)]) != c.want {
			t.Errorf("%s %s: got %v, %v", c.dataset, c.line, p.row.Values[len(p.fields)], err)
		}
	}
}

func TestUnreadableTimeIsABadLine(t *testing.T) {
	for _, line := range []string{
		`{"timestamp":"soon"}`, `{"time":"2026-11-02 09:00:00"}`, `{"created_at":true}`, `{"time":1,"Time":2}`,
	} {
		if err := parserFor("evals").parse([]byte(line)); err == nil {
			t.Errorf("took %s", line)
		}
	}
}

// FuzzJudgedIsSent checks the copies against what another JSON parser finds in the row that would leave.
func FuzzJudgedIsSent(f *testing.F) {
	f.Add(`{"Client_Name":"a\ud800\\","c\u0077d":"/\u0000","x":{"cwd":[1e9]},"git_remote":null}`)
	p := parserFor("evals")
	f.Fuzz(func(t *testing.T, line string) {
		if p.parse([]byte(line)) != nil {
			return
		}
		var sent map[string]json.RawMessage
		err := json.Unmarshal([]byte(p.extra()), &sent)
		if !json.Valid([]byte(line)) || p.extra() != "" && err != nil {
			t.Fatalf("accepted, with extra %s", p.extra())
		}
		for key, raw := range sent {
			column, copied := p.index[strings.ToLower(key)]
			if !copied || !p.judged[column] {
				continue
			}
			text := string(raw) // a number stays as its text
			if text == "null" || raw[0] == '"' {
				text = ""
				_ = json.Unmarshal(raw, &text)
			}
			if judged := string(p.row.Values[column]); judged != text {
				t.Fatalf("%s is judged as %q and sent as %s", key, judged, raw)
			}
		}
	})
}
