package cli

import (
	"flag"
	"slices"
	"strings"
)

// Flag describes a flag for help, man pages and completions.
type Flag struct {
	Name, Value, Usage string // Value is "" for a switch
	Default, Variable  string
}

// FlagsOf describes the flags of the last command in path, which starts at the program.
func FlagsOf(path []*Command) []Flag {
	var all []Flag
	settings := settingsOf(path)
	flagSet(&Env{}, path).VisitAll(func(f *flag.Flag) {
		described := Flag{Name: f.Name}
		described.Value, described.Usage = flag.UnquoteUsage(f)
		if described.Value != "" {
			described.Default = f.DefValue
		}
		if slices.Contains(settings, f.Name) {
			described.Variable = "HYP_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		}
		all = append(all, described)
	})
	return all
}

// Description is the flag's usage with its default and variable.
func (f Flag) Description() string {
	text := f.Usage
	if f.Default != "" {
		text += " (default " + f.Default + ")"
	}
	if f.Variable != "" {
		text += " [" + f.Variable + "]"
	}
	return text
}

func usageLine(path []*Command) string {
	return strings.TrimSpace(pathName(path) + " " + path[len(path)-1].Args)
}

func helpText(path []*Command) string {
	command := path[len(path)-1]
	var w Text
	w.Wrap("", pathName(path)+": "+command.Summary)
	w.Line("\nUsage:")
	if command.Run != nil {
		w.Line("  %s", usageLine(path))
	}
	for _, sub := range command.Sub {
		w.Line("  %s", usageLine(append(slices.Clip(path), sub)))
		w.Wrap("      ", sub.Summary)
	}
	if command.Help != "" {
		w.WriteString("\n" + command.Help + "\n")
	}
	w.Line("\nFlags:")
	for _, f := range FlagsOf(path) {
		w.Line("  %s", strings.TrimSpace("--"+f.Name+" "+f.Value))
		w.Wrap("      ", f.Description())
	}
	if len(command.Examples) > 0 {
		w.Line("\nExamples:")
	}
	for _, example := range command.Examples {
		w.Line("  # %s\n  %s", example.Does, example.Line)
	}
	return w.String()
}
