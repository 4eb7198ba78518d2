// Package cli holds the conventions that every command shares: flags, output, prompts, exit codes.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"hypkit/lib/base/build"
	"hypkit/lib/base/fault"
)

// Command is a program or one of its subcommands. Help, man pages and completions come from it.
type Command struct {
	Name     string
	Args     string // the arguments, as the usage line shows them
	Summary  string // one line
	Help     string // paragraphs, wrapped at 80 columns
	Examples []Example
	MaxArgs  int // negative for no limit
	// Complete says what each argument may be: words, or @clients, @dirs, @files.
	Complete []string
	// Flags defines the command's own flags. Subcommands inherit them.
	Flags func(*flag.FlagSet)
	// Settings names those of its flags that HYP_* variables may set. Consent never is.
	Settings []string
	Run      func(ctx context.Context, env *Env, args []string) error
	Sub      []*Command
	// BallastMiB is set for a program that reads many rows. Go's default pace of collection would double its
	// large buffers, and run too often while it has none. More ballast means fewer collections and more memory.
	BallastMiB int
}

// Example is a command line and what it does.
type Example struct{ Does, Line string }

// Main runs the program and exits.
func Main(root *Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	var ballast []byte
	if root.BallastMiB > 0 {
		ballast = tuneCollector(root.BallastMiB)
	}
	code := Run(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(int(code))
}

// tuneCollector lets garbage reach a twentieth of the live heap and a ballast, which is never touched
// and so takes no memory. Short runs seldom collect, and long ones stay near their live size. A memory
// limit would thrash once that size passed it.
func tuneCollector(ballastMiB int) (ballast []byte) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
		ballast = make([]byte, ballastMiB<<20)
		debug.SetGCPercent(5)
	}
	return ballast
}

// Run runs the program with the given arguments and streams.
func Run(ctx context.Context, root *Command, args []string, stdin io.Reader, stdout, stderr io.Writer) fault.Exit {
	env := &Env{Stdin: stdin, Stdout: stdout, stderr: stderr, program: root.Name}
	path, args, err := parse(root, env, args)
	if errors.Is(err, flag.ErrHelp) {
		writeHelp(stdout, path)
		return fault.ExitOK
	}
	if err == nil && env.version {
		document := map[string]string{"version": build.Version}
		return env.finish(env.Result(document, func(w *Text) { w.Line("%s %s", root.Name, build.Version) }))
	}
	if err == nil {
		err = checkArguments(path, args)
	}
	if err != nil {
		return env.finish(fault.WithHint(fault.New(fault.Usage, "%w", err), "See `%s --help`.", pathName(path)))
	}
	return env.finish(path[len(path)-1].Run(ctx, env, args))
}

// checkArguments echoes little or nothing of an argument, since it may be a token.
func checkArguments(path []*Command, args []string) error {
	command := path[len(path)-1]
	switch {
	case len(args) > 0 && len(command.Sub) > 0 && command.MaxArgs == 0:
		return fmt.Errorf("unknown command %.12q", args[0])
	case command.Run == nil:
		return errors.New("a command is needed")
	case command.MaxArgs >= 0 && len(args) > command.MaxArgs:
		return fmt.Errorf("too many arguments; usage: %s", usageLine(path))
	}
	return nil
}

func pathName(path []*Command) string {
	names := make([]string, len(path))
	for i, command := range path {
		names[i] = command.Name
	}
	return strings.Join(names, " ")
}

// AtMostOne is a usage error if more than one of the named flags is on.
func AtMostOne(flags map[string]bool) error {
	var on []string
	for name, set := range flags {
		if set {
			on = append(on, "--"+name)
		}
	}
	if len(on) < 2 {
		return nil
	}
	slices.Sort(on)
	return fault.New(fault.Usage, "%s can't be used together", strings.Join(on, " and "))
}
