package hyppolicy

import (
	"context"
	"path/filepath"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

func dirCommand() *cli.Command {
	return &cli.Command{
		Name:    "dir",
		Args:    "[PATH [local-only|ignore|sync|unset]]",
		Summary: "list, explain or set a directory",
		Help: `A mark covers every session that has worked at or under PATH, or in a git
worktree of it, or whose tools named or showed a file there. That holds for
org-managed clients too. local-only keeps those sessions on this machine, and
ignore also stops those that work there from being recorded. sync removes the
mark, or makes an exception under a parent's. The deepest mark wins, but no
exception overrules a .hypignore file.

Once a .hypignore, a symlink or a worktree has been seen at PATH, it counts even
after it is gone. unset removes the mark and forgets those.`,
		Examples: []cli.Example{
			{Does: "Keep a directory on this machine", Line: "hyp-policy dir ~/private local-only"},
			{Does: "Ask what applies here", Line: "hyp-policy dir ."},
		},
		MaxArgs:  2,
		Complete: []string{"@dirs", "local-only ignore sync unset"},
		Run:      runDir,
	}
}

// classes are what a directory can be set to. unset has none.
var classes = map[string]policy.Class{
	"local-only": policy.LocalOnly, "ignore": policy.Ignore, "sync": policy.Full, "full": policy.Full, "unset": "",
}

func runDir(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 {
		return listDirs(ctx, env)
	}
	dir, slip := meantDir(args[0])
	if len(args) == 2 && dir != "" && strings.EqualFold(args[1], "unset") {
		slip = nil // it may be on the list from when it existed
	}
	if slip != nil {
		return slip
	}
	if len(args) == 2 {
		return setDir(ctx, env, dir, args[1])
	}
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	report := describeDir(snap, count(ctx, env, snap, nil), dir)
	return env.Result(report, report.write)
}

func meantDir(word string) (string, error) {
	if strings.TrimSpace(word) == "" {
		return "", fault.New(fault.Usage, "the path is empty")
	}
	if !statefile.Exists(word) {
		word = strings.TrimSpace(word)
	}
	if meanings := dirs.Meanings(word); strings.HasPrefix(word, "file:") && len(meanings) > 0 {
		word = meanings[len(meanings)-1]
	}
	dir, err := filepath.Abs(cli.ExpandHome(word))
	if err != nil || statefile.Exists(dir) {
		return dir, err
	}
	dir, err = policy.MeantDir(dir)
	if err != nil {
		return dir, fault.New(fault.Usage, "%w", err)
	}
	return dir, nil
}

func setDir(ctx context.Context, env *cli.Env, dir, word string) error {
	class, ok := classes[strings.ToLower(word)]
	if !ok {
		return fault.New(fault.Usage, "a directory is local-only, ignore, sync or unset")
	}
	var isException bool
	after, err := edit(ctx, env, func(e *snapshot.Editor) error {
		switch class {
		case "":
			e.UnsetDir(dir)
		case policy.Full:
			isException = e.SyncDir(dir)
		default:
			e.KeepDir(dir, class)
		}
		return nil
	})
	if err != nil {
		return err
	}
	accounts := count(ctx, env, after, nil)
	report := describeDir(after, accounts, dir)
	report.Exception = isException
	report.wasFreed = !class.Withholds()
	if class != "" && report.Rows+report.Withheld == 0 && !statefile.Exists(dir) {
		env.Note("Warning: %s doesn't exist, and covers no cached row. The mark stands; check the spelling.", dir)
	}
	if class.Withholds() && policy.IsUnder(accounts[0].Disk.Homes()[0], dir) {
		env.Note("This mark passes over files in hidden folders, go, Library and AppData that are read from elsewhere. " +
			"Mark such a folder itself to keep its readers local.")
	}
	err = env.Result(report, report.write)
	noteRecall(env, after, accounts[0], isCoveredBy(policy.Directory, dir))
	return err
}

func listDirs(ctx context.Context, env *cli.Env) error {
	snap, err := read(ctx, env)
	if err != nil {
		return err
	}
	accounts := count(ctx, env, snap, nil) // which looks for a .hypignore above every cached row
	marked := accounts[0].Disk.Marked()
	return env.Result(map[string]any{"directories": marked}, func(w *cli.Text) {
		if len(marked) == 0 {
			w.Line("No directory is marked.")
		} else {
			show.Dirs(w, marked)
		}
	})
}
