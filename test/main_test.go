// Package test tries the commands as their users do.
package test

import (
	"context"
	"flag"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypcentral"
	"hypkit/lib/cli/hypexport"
	"hypkit/lib/cli/hypimport"
	"hypkit/lib/cli/hypingest"
	"hypkit/lib/cli/hyppolicy"
	"hypkit/lib/cli/hypreplay"
	"hypkit/lib/cli/hypstatus"
)

var soak = flag.Bool("soak", false, "run the model and the kills long")

var commands = map[string]func() *cli.Command{
	"hyp-central": hypcentral.Command, "hyp-export": hypexport.Command, "hyp-ingest": hypingest.Command,
	"hyp-policy": hyppolicy.Command, "hyp-replay": hypreplay.Command, "hyp-status": hypstatus.Command,
	"hyp-import": hypimport.Command,
}

// TestMain puts the commands on PATH.
func TestMain(m *testing.M) {
	// Status asks for the user's crontab, which no scratch HOME hides. This one is empty.
	mains := map[string]func(){"crontab": func() {}}
	for name, command := range commands {
		mains[name] = func() {
			_, _ = syscall.Setsid() // leaves the developer's terminal, though not one that a test gave it
			uid, err := strconv.Atoi(os.Getenv("TEST_UID"))
			if err == nil && os.Getuid() == 0 {
				_ = syscall.Setuid(uid) // root heeds no file mode
			}
			cli.Main(command())
		}
	}
	testscript.Main(cleanEnvironment{m}, mains)
}

// cleanEnvironment keeps the developer's own settings out of the tests.
type cleanEnvironment struct{ *testing.M }

func (m cleanEnvironment) Run() int {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HYP_") {
			_ = os.Unsetenv(name)
		}
	}
	return m.M.Run()
}

// inProcess runs a command line against a state directory without starting a process.
func inProcess(state, stdin string, words ...string) (code fault.Exit, stdout, stderr string) {
	var out, diagnostics strings.Builder
	args := append(words[1:], "--state", state)
	code = cli.Run(context.Background(), commands[words[0]](), args, strings.NewReader(stdin), &out, &diagnostics)
	return code, out.String(), diagnostics.String()
}

// failer is a test of any kind.
type failer interface{ Fatalf(string, ...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// succeed is inProcess for a command that must exit 0.
func succeed(t failer, state, stdin string, words ...string) (stdout string) {
	code, stdout, stderr := inProcess(state, stdin, words...)
	if code != fault.ExitOK {
		t.Fatalf("%s: exit %d: %s", words, code, stderr)
	}
	return stdout
}
