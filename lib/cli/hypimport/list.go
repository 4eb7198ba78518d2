package hypimport

import (
	"context"
	"slices"
	"strings"
	"time"

	"hypkit/lib/agents/clients"
	"hypkit/lib/cli"
	"hypkit/lib/job/imports"
)

func listCommand() *cli.Command {
	return &cli.Command{
		Name:     "list",
		Summary:  "show the clients found here, and which are added",
		Help:     "Shows each client, whether it has transcripts here, and whether it is added.\nIt changes nothing.",
		Examples: []cli.Example{{Does: "See what could be imported", Line: "hyp-import list"}},
		Run:      runList,
	}
}

// listed is one client as list shows it.
type listed struct {
	ID    string    `json:"id"`
	Found bool      `json:"found"`
	Added bool      `json:"added"`
	Roots []string  `json:"roots"`
	Since time.Time `json:"since,omitzero"`
	imports.Report
}

func runList(_ context.Context, env *cli.Env, _ []string) error {
	state, err := env.State()
	if err != nil {
		return err
	}
	added, err := imports.Load(state)
	if err != nil {
		return err
	}
	var shown []listed
	for _, known := range clients.All {
		id := known.ID
		client := listed{ID: id}
		client.Roots, _ = known.Home.Roots()
		if i := slices.IndexFunc(added, func(s imports.Status) bool { return s.ID == id }); i >= 0 {
			client = listed{ID: id, Added: true, Roots: added[i].Roots, Since: added[i].Since, Report: added[i].Report}
		}
		client.Found = known.FoundIn(client.Roots)
		shown = append(shown, client)
	}
	err = env.Result(map[string]any{"clients": shown}, func(w *cli.Text) { describeList(w, shown) })
	for _, status := range added {
		for _, problem := range status.Problems() {
			env.Note("Warning: %s.", problem)
		}
	}
	if slices.ContainsFunc(shown, func(c listed) bool { return c.Found && !c.Added }) {
		env.Note("`hyp-import add CLIENT` starts recording one, and `hyp-import add --all` all that were found.")
	}
	return err
}

func describeList(w *cli.Text, shown []listed) {
	rows := [][]any{{"CLIENT", "STATE", "ROWS", "LAST IMPORT", "FROM"}}
	for _, client := range shown {
		state := "not found"
		if client.Added {
			state = "added"
		} else if client.Found {
			state = "found"
		}
		last := "-"
		if !client.LastImport.IsZero() {
			last = cli.Time(client.LastImport)
		}
		rows = append(rows, []any{client.ID, state, client.Rows, last, strings.Join(shownRoots(client.Roots), ", ")})
	}
	w.Table(rows)
}
