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
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"time"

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
	// Flags defines the flags of this command alone, and SharedFlags those that its subcommands have too.
	Flags, SharedFlags func(*flag.FlagSet)
	// Settings names those of its flags that HYP_* variables may set. Consent never is.
	Settings []string
	Run      func(ctx context.Context, env *Env, args []string) error
	Sub      []*Command
	// GarbageMiB is set for a program that reads many rows. Go's default pace of collection would double its
	// large buffers, and run too often while it has none. More garbage means fewer collections and more memory.
	GarbageMiB uint64
}

// Example is a command line and what it does.
type Example struct{ Does, Line string }

// Main runs the program and exits.
func Main(root *Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if root.GarbageMiB > 0 && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		go paceCollector(root.GarbageMiB << 20)
	}
	os.Exit(int(Run(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)))
}

// paceCollector lets garbage reach the given bytes or a twentieth of the live heap, or fill a small heap. Short runs
// seldom collect, and long ones stay near their live size. A memory limit would thrash once that size passed it.
// A collection costs as much as the heap that holds pointers, so garbage may also reach half of that.
func paceCollector(garbage uint64) {
	const smallHeap = 32 << 20
	const baseHeap = 4 << 20 // Go lets any heap reach the percentage of this
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	for pacedFor := uint64(0); ; time.Sleep(10 * time.Millisecond) { // a cleanup can come a whole cycle late
		metrics.Read(sample)
		live := max(sample[0].Value.Uint64(), 1)
		if live != pacedFor {
			pacedFor = live
			withPointers := sample[1].Value.Uint64()
			goal := max(live+garbage, live+live/20, live+withPointers/2, smallHeap)
			debug.SetGCPercent(int(min(100*(goal-live)/live, 100*goal/baseHeap)))
		}
	}
}

// Run runs the program with the given arguments and streams.
func Run(ctx context.Context, root *Command, args []string, stdin io.Reader, stdout, stderr io.Writer) fault.Exit {
	env := &Env{Stdin: stdin, Stdout: stdout, stderr: stderr, program: root.Name}
	program := tree(env, []*Command{root})
	command, args := arrange(program, args)
	err := program.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(stdout, command.UsageFunc(command))
		return fault.ExitOK
	}
	if err != nil {
		env.JSON = env.JSON || slices.Contains(args, "--json") // parsing stopped at the bad flag
		return env.finish(usageError(command.FlagSet, errors.Unwrap(err)))
	}
	return env.finish(program.Run(ctx))
}

// execute runs the last command in path, once its flags are parsed.
func execute(ctx context.Context, env *Env, path []*Command, flags *flag.FlagSet, args []string) error {
	if err := fillFromEnvironment(env, flags, settingsOf(path)); err != nil {
		return usageError(flags, err)
	}
	if env.version {
		document := map[string]string{"version": build.Version}
		return env.Result(document, func(w *Text) { w.Line("%s %s", env.program, build.Version) })
	}
	if err := checkArguments(path, args); err != nil {
		return usageError(flags, err)
	}
	return path[len(path)-1].Run(ctx, env, args)
}

func usageError(flags *flag.FlagSet, err error) error {
	return fault.WithHint(fault.New(fault.Usage, "%w", err), "See `%s --help`.", flags.Name())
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
