package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
)

// tickOften runs ticks that each send a row and withhold one, and returns the ids of those sent.
func tickOften(m *machine, ticks int) (ids []string) {
	for range ticks {
		ids = append(ids, m.ingest("sent", "claude", 1, 5)...)
		m.ingest("held", "codex", 1, 5)
		// As the clock would, between ticks that are minutes apart.
		m.serial++
		next := time.Now().Add(time.Duration(m.serial) * time.Hour).UnixMicro()
		writeFile(m.t, m.state+"/hypkit/ingest-counter.json", fmt.Sprintf(`{"version":1,"next":%d}`, next))
		succeed(m.t, m.state, "", "hyp-export")
	}
	return ids
}

func TestACursorStaysSmallAndForgetsNothing(t *testing.T) {
	m := newMachine(t)
	succeed(t, m.state, "", "hyp-policy", "client", "codex", "local-only")
	ids := tickOften(m, 60) // enough for merges, which have old rows read again
	holdsOnce(t, "the server", m.server.lines(""), ids)
	cursors, err := filepath.Glob(m.state + "/hypkit/cursors/*.json")
	check(t, err)
	if info, err := os.Stat(cursors[0]); err != nil || info.Size() > 900 {
		t.Errorf("the cursor has %d bytes, %v", info.Size(), err)
	}
	status := succeed(t, m.state, "", "hyp-status", "--json")
	if got := gjson.Get(status, `clients.#(source=="claude").sent`).Int(); got != 60 {
		t.Errorf("status counts %d as sent", got)
	}

	archive := strings.TrimSuffix(cursors[0], "json") + "archive"
	writeFile(t, archive, "{")
	if code, _, said := inProcess(m.state, "", "hyp-status", "--check"); code != fault.ExitFailed {
		t.Errorf("with a damaged archive: %s", said)
	}
	succeed(t, m.state, "", "hyp-policy", "repair")
	ids = append(ids, tickOften(m, 10)...)
	holdsOnce(t, "the server", m.server.lines(""), ids)
}
