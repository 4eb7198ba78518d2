package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// doors are the ways out of a process, each with the only packages that may use it. A name stands for a
// package and those below it. The server's packages are not on a laptop.
var doors = []struct {
	imports []string
	users   []string
}{
	{
		[]string{"net", "crypto/tls", "log/syslog", "golang.org/x/net", "github.com/aws", "github.com/jackc"},
		[]string{"deliver/sink", "server", "cli/hypcentral"},
	},
	{ // ps, to find HypAware's daemon; the schedulers; and hyp-policy scope, from the plan of a release
		[]string{"os/exec", "plugin"},
		[]string{"privacy/enrol", "job/schedule", "cli/hypexport", "server/servertest"},
	},
	{ // which hold a connection to a destination
		[]string{lib + "deliver/sink", lib + "deliver/ship"},
		[]string{"deliver", "job/export", "job/replay", "job/join", "job/recall"},
	},
}

// onlyParse are below a door, and open nothing.
var onlyParse = []string{"net/url", "net/netip"}

// usesOfDoors returns the imports that doors doesn't allow, as if the files had been added.
func usesOfDoors(t *testing.T, added map[string]string) (found []string) {
	t.Helper()
	const format = `{{.ImportPath}} {{join .Imports " "}}`
	listing, err := goCommand(t, added, "list", "-e", "-f", format, lib+"...", "hypkit/cmd/...")
	check(t, err)
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], lib)
		for _, imported := range paths[1:] {
			for _, door := range doors {
				isDoor := isWithinAny(imported, door.imports) && !slices.Contains(onlyParse, imported)
				if isDoor && !isWithinAny(importer, door.users) {
					found = append(found, importer+" imports "+imported)
				}
			}
		}
	}
	return found
}

func isWithinAny(path string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isWithin(path, name) })
}

func TestOnlyNamedPackagesReachTheNetworkOrRunPrograms(t *testing.T) {
	for _, use := range usesOfDoors(t, nil) {
		t.Error(use)
	}
}

func TestAttemptsToReachTheNetworkAreFound(t *testing.T) {
	for _, imported := range []string{"net", "net/http", "os/exec", lib + "deliver/sink", lib + "deliver/sink/central"} {
		source := fmt.Sprintf("package status\nimport _ %q\n", imported)
		found := usesOfDoors(t, map[string]string{"lib/job/status/attempt.go": source})
		if !slices.Contains(found, "job/status imports "+imported) {
			t.Errorf("job/status may import %s", imported)
		}
	}
}

// A library could open a door for a package that may not, and so could a bare system call.
func TestNoLibraryOrSystemCallGoesRoundTheDoors(t *testing.T) {
	listing, err := goCommand(t, nil, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, lib+"...")
	check(t, err)
	speakHTTP := librariesThatImport(t, "net/http")
	// Brotli's package has a helper for web servers, and parquet-go imports it. Neither has a client.
	delete(speakHTTP, "github.com/andybalholm/brotli")
	delete(speakHTTP, "github.com/parquet-go/parquet-go")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], lib)
		for _, imported := range paths[1:] {
			if speakHTTP[imported] && !isWithinAny(importer, doors[0].users) {
				t.Errorf("%s imports %s, which can make requests", importer, imported)
			}
		}
	}
	systemCall := regexp.MustCompile(
		`\b(syscall|unix)\.(Socket|Connect|ForkExec|Exec|StartProcess|(Raw)?Syscall\d?)\(|os\.StartProcess`)
	check(t, filepath.WalkDir("../lib", func(path string, _ fs.DirEntry, err error) error {
		source, _ := os.ReadFile(path) // a directory has none
		if strings.HasSuffix(path, ".go") && systemCall.Match(source) {
			t.Errorf("%s calls %s", path, systemCall.Find(source))
		}
		return err
	}))
}

// librariesThatImport returns the packages of other modules that depend on the given one.
func librariesThatImport(t *testing.T, dependency string) map[string]bool {
	listing, err := goCommand(t, nil, "list", "-deps", "-f", `{{.ImportPath}} {{join .Deps " "}}`, lib+"...")
	check(t, err)
	found := map[string]bool{}
	for line := range strings.Lines(listing) {
		if paths := strings.Fields(line); !isWithin(paths[0], "hypkit") && slices.Contains(paths[1:], dependency) {
			found[paths[0]] = true
		}
	}
	return found
}
