package enrol_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
	"hypkit/test/fixture"
)

const sink = `"sinks":{"central":{"plugin":"@hypaware/central","config":{"url":"https://hyp.test"}}}`

func load(m *fixture.Machine) *enrol.Machine {
	machine, err := enrol.Load(m.State, nil)
	m.Check(err)
	return machine
}

func TestOnlyTheOrgsLayerManagesAClient(t *testing.T) {
	m := fixture.New(t)
	m.Write("hypaware-config.json", `{"version":2,"plugins":[{"name":"@hypaware/codex"}]}`)
	if machine := load(m); machine.By != "" || len(machine.Managed())+len(machine.Destinations()) > 0 {
		t.Errorf("with only a local layer: %+v", machine)
	}
	m.Write("hypaware/config-control/seed.json", `{"version":2,"plugins":[{"name":"@hypaware/claude"}],`+sink+`}`)
	machine := load(m)
	if machine.By != enrol.ByHypAware || !slices.Equal(machine.Managed(), []string{"claude"}) || machine.Answered {
		t.Errorf("with a seed: %+v", machine)
	}
}

func TestLeavingRemovesEveryCopyOfTheCredential(t *testing.T) {
	m := fixture.New(t)
	record := enrol.Record{Version: statefile.V1, Org: enrol.Org{URL: "https://hyp.test"}}
	m.Check(enrol.Join(m.State, record, enrol.Identity{"jwt": "the-credential"}, nil))
	if machine := load(m); machine.By != enrol.ByHypkit || machine.Answered {
		t.Errorf("after a join that the org's config didn't reach: %+v", machine)
	}
	_, err := enrol.Leave(m.State)
	m.Check(err)
	m.Check(filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("the-credential")) {
			t.Errorf("%s has it", path)
		}
		return err
	}))
}

func TestPlainHTTPIsInTheClearExceptOnLoopback(t *testing.T) {
	for url, want := range map[string]bool{
		"http://hyp.test": true, "http://127.0.0.1.hyp.test": true, "https://hyp.test": false,
		"http://localhost:8080": false, "http://127.0.0.1:8080": false, "http://[::1]:8080": false,
	} {
		if enrol.InTheClear(url) != want {
			t.Errorf("%s: want %v", url, want)
		}
	}
}
