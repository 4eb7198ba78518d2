package hyppolicy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/fault"
	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/deliver/cursor"
	"hypkit/lib/job/status"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

func dirCommand() *cli.Command {
	return &cli.Command{
		Name:    "dir",
		Args:    "[PATH [local-only|ignore|sync|unset]]",
		Summary: "list, explain or set a directory",
		Help: `A mark covers every row whose cwd is at or under PATH, for org-managed clients
too. local-only keeps those rows on this machine, and ignore also stops
hyp-ingest from recording them. sync makes an exception under another mark. The
deepest mark wins, but a .hypignore file can only be overruled by removing it.

unset removes the mark, and also one remembered from a .hypignore or a symlink
that was at PATH.`,
		Examples: []cli.Example{
			{Does: "Keep a directory on this machine", Line: "hyp-policy dir ~/private local-only"},
			{Does: "Ask what applies here", Line: "hyp-policy dir ."},
		},
		MaxArgs:  2,
		Complete: []string{"@dirs", "local-only ignore sync unset"},
		Run:      runDir,
	}
}

type directory struct {
	Dir     string `json:"dir"`
	Class   string `json:"class"` // in effect
	By      string `json:"by"`    // the marked directory, if any
	Dotfile bool   `json:"by_dotfile"`
	Rows    int64  `json:"rows"` // cached, at or under it
	Sent    int64  `json:"rows_sent"`
	*behind
}

var classes = map[string]policy.Class{"local-only": policy.LocalOnly, "ignore": policy.Ignore, "sync": policy.Full, "full": policy.Full, "unset": ""}

func runDir(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 {
		return listDirs(ctx, env)
	}
	if strings.TrimSpace(args[0]) == "" {
		return fault.New(fault.Usage, "the path is empty")
	}
	dir, err := filepath.Abs(cli.ExpandHome(args[0]))
	if err != nil {
		return err
	}
	var view *seam.View
	var before policy.Place
	if len(args) == 1 {
		view, err = read(ctx, env)
	} else if class, ok := classes[strings.ToLower(args[1])]; !ok {
		err = fault.New(fault.Usage, "a directory is local-only, ignore, sync or unset")
	} else {
		view, err = edit(ctx, env, func(e *seam.Editor) error {
			before = *e.Locate(dir)
			return e.SetDir(dir, class)
		})
		if info, missing := os.Stat(dir); err == nil && class != "" && (missing != nil || !info.IsDir()) {
			env.Note("Warning: %s doesn't exist as a directory. The mark stands; check the spelling.", dir)
		}
	}
	if err != nil {
		return err
	}
	d := survey(ctx, env, view, dir)
	if before.Withholds() && !view.Locate(dir).Withholds() {
		d.behind = leftBehind(ctx, env, view, under(view, dir))
	}
	if len(args) == 2 {
		if err := view.Remember(ctx); err != nil {
			return err
		}
	}
	return env.Result(d, d.write)
}

// under picks the rows at or under a directory, by any spelling.
func under(view *seam.View, dir string) func(*cache.Row) bool {
	marks := view.Marks.Clone()
	marks.Listed, marks.Dotfiles = nil, nil
	for _, spelling := range view.Locate(dir).Spellings {
		marks.Listed = append(marks.Listed, policy.Mark{Dir: spelling, Class: policy.LocalOnly})
	}
	var answers sync.Map
	matcher := policy.NewMatcher(marks)
	return func(row *cache.Row) bool {
		cwd := row.Origin().Cwd
		answer, known := answers.Load(cwd)
		if !known {
			answer = matcher.Match(cwd, view.Locate(cwd).Spellings...).Withholds()
			answers.Store(cwd, answer)
		}
		return answer.(bool)
	}
}

func survey(ctx context.Context, env *cli.Env, view *seam.View, dir string) *directory {
	accounts, err := status.Census(ctx, view, under(view, dir))
	if err != nil {
		env.Note("The count leaves out what can't be read: %s", fault.Headline(err))
	}
	place := view.Locate(dir)
	return &directory{
		Dir: dir, Class: place.String(), By: place.By, Dotfile: place.ByDotfile,
		Rows: accounts[0].Count(func(status.Tally) bool { return true }),
		Sent: accounts[0].Count(func(t status.Tally) bool { return t.Fate == cursor.Sent || t.Fate == cursor.Replayed }),
	}
}

func (d *directory) write(w *cli.Text) {
	w.Line("%s: %s", d.Dir, d.Class)
	text := fmt.Sprintf("It covers %s", cli.Count(d.Rows, "cached row"))
	if d.Sent > 0 {
		text += fmt.Sprintf(", of which %s had already been sent", humanize.Comma(d.Sent))
	}
	switch {
	case d.Dotfile:
		text += ". It is marked by " + filepath.Join(d.By, policy.DotfileName)
		if _, err := os.Lstat(filepath.Join(d.By, policy.DotfileName)); err != nil {
			text += ", which is gone but remembered until `hyp-policy dir " + d.By + " unset`"
		}
	case d.By != "" && d.By != d.Dir:
		text += ". It is marked by the entry for " + d.By
	}
	if w.Wrap("", text+"."); d.behind != nil {
		d.behind.write(w, "")
	}
}

func listDirs(ctx context.Context, env *cli.Env) error {
	view, err := read(ctx, env)
	if err != nil {
		return err
	}
	view.LookForMarks(ctx)
	dirs := view.MarkedDirs()
	return env.Result(map[string]any{"directories": dirs}, func(w *cli.Text) {
		if len(dirs) == 0 {
			w.Line("No directory is marked.")
		} else {
			show.Dirs(w, dirs)
		}
	})
}
