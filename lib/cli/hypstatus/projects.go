package hypstatus

import (
	"context"
	"errors"

	"hypkit/lib/cache"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/account"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/snapshot"
)

func projectsCommand() *cli.Command {
	var flags listFlags
	return &cli.Command{
		Name:    "projects",
		Args:    "[FILTER...]",
		Summary: "list where the work was done, and how much of it would leave",
		Help: `A project is a repository with its worktrees, or else a directory. The newest
comes first. Pending rows are those that the next export would send. The counts
are for your org, or else your first destination, or else an org yet to be joined.`,
		Examples: []cli.Example{
			{Does: "List every project", Line: "hyp-status projects"},
			{Does: "See where Codex has worked this month", Line: "hyp-status projects --client codex --since 30d"},
		},
		Flags: flags.define,
		Run:   func(ctx context.Context, env *cli.Env, _ []string) error { return runProjects(ctx, env, &flags) },
	}
}

func runProjects(ctx context.Context, env *cli.Env, flags *listFlags) error {
	take := func(snap *snapshot.Snapshot, pick func(*cache.Row) bool) (*review.Overview, error) {
		accounts, err := account.Take(ctx, snap, pick)
		return review.NewOverview(snap, accounts[0]), err
	}
	overview, failed := flags.list(ctx, env, snapshot.Counting, take)
	if overview == nil {
		return failed
	}
	document := map[string]any{"projects": overview.Projects}
	if len(overview.Projects) == 0 {
		noteNoRows(env)
		return errors.Join(failed, env.Result(document, nil))
	}
	rows := [][]any{{"LAST", "SESSIONS", "SENT", "PENDING", "WITHHELD", "PROJECT"}}
	for _, p := range overview.Projects {
		rows = append(rows, []any{cli.Date(p.Last), p.Sessions, p.Sent, p.Pending, p.Withheld, show.Project(p.Dir)})
	}
	table := cli.FittedTable{Rows: rows, Spare: []string{"SESSIONS", "SENT", "LAST"}, Cut: show.CutStart}
	err := env.Result(document, func(w *cli.Text) { table.Write(w, cli.StyleOf(env.Stdout)) })
	if env.Attended() {
		env.Note("Look inside one with `hyp-status sessions --dir PATH`, and choose with `hyp-policy scope`.")
	}
	return errors.Join(failed, err)
}
