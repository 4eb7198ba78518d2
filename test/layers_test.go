package test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers says what each package under lib/ may import from there. A name stands for a package and those
// below it, and the first entry that fits is the one that counts.
var layers = []struct {
	name      string
	mayImport []string
}{
	{"base", []string{"base"}},
	{"format", []string{"base", "format"}},
	{"agents", []string{"base", "format", "agents"}},
	{"cache", []string{"base", "format", "cache"}},
	{"privacy/policy", []string{"base"}},
	{"redact", []string{"base", "format", "redact"}},
	{"privacy", []string{"base", "format", "cache", "redact", "privacy"}},
	// A sink can't make a snapshot, so the seam gives it nothing but the batches that it is handed.
	{"deliver/sink", []string{"base", "format", "privacy/seam", "privacy/enrol", "deliver/health", "deliver/sink"}},
	{"deliver/replaylog", []string{"base", "privacy", "deliver/ship", "deliver/internal"}},
	{"deliver/cursor", []string{"base", "cache", "privacy", "deliver/ship", "deliver/internal"}},
	{"deliver", []string{"base", "cache", "privacy", "deliver/health", "deliver/sink"}},
	// A replay can't reach a cursor, nor anything that can.
	{"job/replay", []string{
		"base", "cache", "privacy", "deliver/replaylog", "deliver/ship", "deliver/sink", "job/filter",
	}},
	{"job/filter", []string{"base", "format", "cache", "privacy"}},
	{"job", []string{"base", "format", "agents", "cache", "redact", "privacy", "deliver", "job"}},
	{"server", []string{"base", "format", "privacy/config", "privacy/policy", "server"}},
	{"cli", []string{"base", "format", "agents", "cache", "privacy", "deliver/cursor", "job", "server", "cli"}},
}

const lib = "hypkit/lib/"

func isWithin(path, name string) bool { return path == name || strings.HasPrefix(path, name+"/") }

func mayImport(importer, imported string) bool {
	for _, layer := range layers {
		if isWithin(importer, layer.name) {
			return slices.ContainsFunc(layer.mayImport, func(name string) bool { return isWithin(imported, name) })
		}
	}
	return false
}

// goCommand runs go as if the files, named from the module's root, had that content.
func goCommand(t *testing.T, files map[string]string, verb string, args ...string) (said string, err error) {
	t.Helper()
	dir := t.TempDir()
	replaced := map[string]string{}
	for name, content := range files {
		path, err := filepath.Abs("../" + name)
		check(t, err)
		replaced[path] = filepath.Join(dir, name)
		writeFile(t, replaced[path], content)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	check(t, err)
	writeFile(t, dir+"/overlay.json", string(overlay))
	words := append([]string{verb, "-overlay", dir + "/overlay.json"}, args...)
	output, err := exec.Command("go", words...).CombinedOutput()
	return string(output), err
}

// breaches returns the imports that layers doesn't allow, as if the files had been added.
func breaches(t *testing.T, added map[string]string) (found []string) {
	t.Helper()
	listing, err := goCommand(t, added, "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, lib+"...")
	check(t, err)
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], lib)
		for _, path := range paths[1:] {
			imported := strings.TrimPrefix(path, lib)
			if isWithin(path, "hypkit") && !mayImport(importer, imported) {
				found = append(found, importer+" imports "+imported)
			}
		}
	}
	return found
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, breach := range breaches(t, nil) {
		t.Error(breach)
	}
}

func TestAttemptsToBreakTheLayersAreFound(t *testing.T) {
	for importer, imported := range map[string]string{
		"deliver/sink/blob":    "privacy/snapshot", // which is what seam.Classify needs
		"deliver/sink/central": "cache",
		"job/replay":           "deliver/cursor",
	} {
		source := fmt.Sprintf("package %s\nimport _ %q\n", filepath.Base(importer), lib+imported)
		found := breaches(t, map[string]string{"lib/" + importer + "/attempt.go": source})
		if !slices.Contains(found, importer+" imports "+imported) {
			t.Errorf("%s may import %s", importer, imported)
		}
	}
}

func TestTheCompilerKeepsALedgerAndABatchFromOthers(t *testing.T) {
	for _, attempt := range []struct{ pkg, source, refusal string }{
		{"job/replay", `import _ "hypkit/lib/deliver/internal/ledger"`, "use of internal package"},
		{"deliver/sink", `import "hypkit/lib/privacy/seam"; var _ = seam.Batch{body: nil}`, "unexported field"},
	} {
		source := "package " + filepath.Base(attempt.pkg) + "\n" + attempt.source
		said, _ := goCommand(t, map[string]string{"lib/" + attempt.pkg + "/attempt.go": source}, "build", lib+attempt.pkg)
		if !strings.Contains(said, attempt.refusal) {
			t.Errorf("%s: %s: %s", attempt.pkg, attempt.source, said)
		}
	}
}

// What a command doesn't link can't slow its start, or be reached from it.
func TestEachCommandLinksOnlyWhatItNeeds(t *testing.T) {
	onlyIn := map[string][]string{
		"github.com/aws/":         {"hyp-export"},
		"github.com/jackc/":       {"hyp-central"},
		lib + "server":            {"hyp-central"},
		lib + "cache/segment":     {"hyp-import", "hyp-ingest"},
		lib + "deliver/sink/blob": {"hyp-export"},
		lib + "deliver/cursor":    {"hyp-export", "hyp-ingest", "hyp-policy", "hyp-status"},
		"bubbletea":               {"hyp-policy"},
		lib + "privacy/seam":      {"hyp-export", "hyp-import", "hyp-ingest", "hyp-policy", "hyp-replay", "hyp-status"},
	}
	for command := range commands {
		linked, err := goCommand(t, nil, "list", "-deps", "hypkit/cmd/"+command)
		check(t, err)
		for part, allowed := range onlyIn {
			if strings.Contains(linked, part) && !slices.Contains(allowed, command) {
				t.Errorf("%s links %s", command, part)
			}
		}
	}
}
