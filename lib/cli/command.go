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

	"github.com/peterbourgon/ff/v3"

	"hypkit/lib/base/fault"
)

// Version is set by the linker.
var Version = "dev"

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
}

// Example is a command line and what it does.
type Example struct{ Does, Line string }

// Main runs the program and exits.
func Main(root *Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	ballast := tuneCollector()
	code := Run(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(int(code))
}

// tuneCollector lets garbage reach a twentieth of the live heap and a ballast, which is never touched
// and so takes no memory. Short runs seldom collect, and long ones stay near their live size. A memory
// limit would thrash once that size passed it.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
		ballast = make([]byte, 160<<20)
		debug.SetGCPercent(5)
	}
	return ballast
}

// Run runs the program with the given arguments and streams.
func Run(ctx context.Context, root *Command, args []string, stdin io.Reader, stdout, stderr io.Writer) fault.Exit {
	env := &Env{Stdin: stdin, Stdout: stdout, stderr: stderr, program: root.Name}
	path, args, err := parse(root, env, args)
	command := path[len(path)-1]
	switch {
	case errors.Is(err, flag.ErrHelp):
		writeHelp(stdout, path)
		return fault.ExitOK
	case err != nil:
	case env.version:
		return env.finish(env.Result(map[string]string{"version": Version}, func(w *Text) { w.Line("%s %s", root.Name, Version) }))
	case len(args) > 0 && len(command.Sub) > 0 && command.MaxArgs == 0:
		err = fmt.Errorf("unknown command %.12q", args[0]) // cut short: it may be a token
	case command.Run == nil:
		err = errors.New("a command is needed")
	case command.MaxArgs >= 0 && len(args) > command.MaxArgs:
		// The argument isn't echoed: it may be a token.
		err = fmt.Errorf("too many arguments; usage: %s", usageLine(path))
	default:
		return env.finish(command.Run(ctx, env, args))
	}
	return env.finish(fault.WithHint(fault.New(fault.Usage, "%w", err), "See `%s --help`.", pathName(path)))
}

// parse takes flags from anywhere among the arguments and follows subcommand names.
func parse(root *Command, env *Env, args []string) (path []*Command, rest []string, err error) {
	path = []*Command{root}
	flags := flagSet(env, path)
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			env.JSON = env.JSON || slices.Contains(args, "--json")
			return path, nil, err
		}
		if args = flags.Args(); len(args) == 0 {
			break
		}
		word, subs := args[0], path[len(path)-1].Sub
		args = args[1:]
		if i := slices.IndexFunc(subs, func(c *Command) bool { return c.Name == word }); i >= 0 && len(rest) == 0 {
			path = append(path, subs[i])
			subs[i].define(flags)
		} else {
			rest = append(rest, word)
		}
	}
	return path, append(rest, literal...), fillFromEnvironment(flags, settingsOf(path))
}

// fillFromEnvironment shows ff the settings alone, since it would fill any flag.
func fillFromEnvironment(flags *flag.FlagSet, settings []string) error {
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if given["state"] && flags.Lookup("state").Value.String() == "" {
		return errors.New("--state is empty")
	}
	unset := flag.NewFlagSet("", flag.ContinueOnError)
	for _, name := range settings {
		if !given[name] {
			unset.Var(flags.Lookup(name).Value, name, "")
		}
	}
	return ff.Parse(unset, nil, ff.WithEnvVarPrefix("HYP"))
}

func flagSet(env *Env, path []*Command) *flag.FlagSet {
	flags := flag.NewFlagSet(path[0].Name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&env.state, "state", "", "the state directory `DIR`; else $HYP_HOME/hypaware, else ~/.hyp/hypaware")
	flags.BoolVar(&env.JSON, "json", false, "print one JSON document, also on failure")
	flags.BoolVar(&env.Quiet, "quiet", false, "print only on exit 1, 2 or 3")
	flags.BoolVar(&env.DryRun, "dry-run", false, "show what would happen, and change nothing")
	flags.BoolVar(&env.version, "version", false, "print the version")
	for _, command := range path {
		command.define(flags)
	}
	return flags
}

func (c *Command) define(flags *flag.FlagSet) {
	if c.Flags != nil {
		c.Flags(flags)
	}
}

func settingsOf(path []*Command) []string {
	settings := []string{"state", "json", "quiet", "dry-run"}
	for _, command := range path {
		settings = append(settings, command.Settings...)
	}
	return settings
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
