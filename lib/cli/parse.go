package cli

import (
	"errors"
	"flag"
	"io"
	"slices"

	"github.com/peterbourgon/ff/v3"
)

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
		args = flags.Args()
		if len(args) == 0 {
			break
		}
		word, subs := args[0], path[len(path)-1].Sub
		args = args[1:]
		i := slices.IndexFunc(subs, func(c *Command) bool { return c.Name == word })
		if i >= 0 && len(rest) == 0 {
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
