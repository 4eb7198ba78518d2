package cli

import (
	"context"
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/peterbourgon/ff/v3"
	"github.com/peterbourgon/ff/v3/ffcli"
)

// tree returns ffcli's tree for the last command in path, which starts at the program.
func tree(env *Env, path []*Command) *ffcli.Command {
	command, flags := path[len(path)-1], flagSet(env, path)
	node := &ffcli.Command{
		Name:      command.Name,
		FlagSet:   flags,
		UsageFunc: func(*ffcli.Command) string { return helpText(path) },
		Exec:      func(ctx context.Context, args []string) error { return execute(ctx, env, path, flags, args) },
	}
	for _, sub := range command.Sub {
		node.Subcommands = append(node.Subcommands, tree(env, append(slices.Clip(path), sub)))
	}
	return node
}

// arrange lets flags stand anywhere. It returns the command that args name, and args in the order that ffcli
// wants: subcommands, flags, "--" and arguments.
func arrange(root *ffcli.Command, args []string) (command *ffcli.Command, arranged []string) {
	command = root
	var names, flags, rest []string
	isLiteral := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		isFlag := !isLiteral && len(word) > 1 && word[0] == '-'
		sub := slices.IndexFunc(command.Subcommands, func(c *ffcli.Command) bool { return strings.EqualFold(c.Name, word) })
		switch {
		case isFlag && word == "--":
			isLiteral = true
		case isFlag && takesValue(command, strings.TrimLeft(word, "-")):
			i++
			if i == len(args) || args[i] == "--" {
				return command, slices.Concat(names, flags, []string{word}) // for the parser to refuse
			}
			flags = append(flags, word, args[i])
		case isFlag:
			flags = append(flags, word)
		case sub >= 0 && len(rest) == 0:
			command = command.Subcommands[sub]
			names = append(names, word)
		default:
			rest = append(rest, word)
		}
	}
	return command, slices.Concat(names, flags, []string{"--"}, rest)
}

// takesValue reports whether the command's flag of that name, or else a subcommand's, takes the next word.
func takesValue(command *ffcli.Command, name string) bool {
	if f := command.FlagSet.Lookup(name); f != nil {
		valueName, _ := flag.UnquoteUsage(f)
		return valueName != ""
	}
	return slices.ContainsFunc(command.Subcommands, func(sub *ffcli.Command) bool { return takesValue(sub, name) })
}

// fillFromEnvironment shows ff the settings alone, since it would fill any flag, consent included.
func fillFromEnvironment(env *Env, flags *flag.FlagSet, settings []string) error {
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	env.hasStateFlag = given["state"]
	if given["state"] && flags.Lookup("state").Value.String() == "" {
		return errors.New("--state is empty")
	}
	unset := flag.NewFlagSet("", flag.ContinueOnError)
	flags.VisitAll(func(f *flag.Flag) {
		if slices.Contains(settings, f.Name) && !given[f.Name] {
			unset.Var(f.Value, f.Name, "")
		}
	})
	return ff.Parse(unset, nil, ff.WithEnvVarPrefix("HYP"))
}

// flagSet returns the flags that apply to the last command in path.
func flagSet(env *Env, path []*Command) *flag.FlagSet {
	flags := flag.NewFlagSet(pathName(path), flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&env.state, "state", "", "the state directory `DIR`; else $HYP_HOME/hypaware, else ~/.hyp/hypaware")
	flags.BoolVar(&env.JSON, "json", false, "print one JSON document, also on failure")
	flags.BoolVar(&env.Quiet, "quiet", false, "print only on exit 1, 2 or 3")
	flags.BoolVar(&env.DryRun, "dry-run", false, "show what would happen, and change nothing")
	flags.BoolVar(&env.version, "version", false, "print the version")
	for _, command := range path {
		if command.SharedFlags != nil {
			command.SharedFlags(flags)
		}
	}
	if command := path[len(path)-1]; command.Flags != nil {
		command.Flags(flags)
	}
	return flags
}

func settingsOf(path []*Command) []string {
	settings := []string{"state", "json", "quiet", "dry-run"}
	for _, command := range path {
		settings = append(settings, command.Settings...)
	}
	return settings
}
