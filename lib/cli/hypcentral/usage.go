package hypcentral

import (
	"cmp"
	"context"
	"flag"
	"io"
	"os"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
	"hypkit/lib/server/answers"
	"hypkit/lib/server/prices"
	"hypkit/lib/server/store"
)

const usageHelp = `Sums the tokens of the org's messages. KEYS are any of machine, client, model,
repo, day, week and month, with commas between. Days are in UTC, and a week goes
by its Monday. Input leaves out what was read from or written to the cache, and
output includes reasoning.

--prices takes LiteLLM's model_prices_and_context_window.json, and adds the cost
in its currency. A model that it lacks is named, and adds nothing to any cost.

WHEN is an age such as 30d, a local date, or RFC 3339.`

type usageOptions struct {
	questionFlags
	by, prices string
	csv        bool
}

func usageCommand(db *database) *cli.Command {
	var o usageOptions
	return &cli.Command{
		Name:    "usage",
		Args:    "ORG [--by KEYS] [FILTER...] [--prices FILE] [--csv]",
		Summary: "sum tokens and their cost by machine, client, model, repository or time",
		Help:    usageHelp,
		Examples: []cli.Example{
			{Does: "See who uses which agent", Line: "hyp-central usage acme --since 30d"},
			{Does: "Price each repository's weeks", Line: "hyp-central usage acme --by repo,week --prices prices.json"},
			{Does: "Save it for a spreadsheet", Line: "hyp-central usage acme --by month,machine,model --csv > usage.csv"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			o.define(flags)
			textFlag(flags, &o.by, "by", "group by `KEYS` (default machine,client)")
			textFlag(flags, &o.prices, "prices", "add the cost, by the price list in `FILE`")
			flags.BoolVar(&o.csv, "csv", false, "print CSV")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error { return o.run(ctx, env, db, args) },
	}
}

func (o *usageOptions) run(ctx context.Context, env *cli.Env, db *database, args []string) error {
	if err := o.check(args); err != nil {
		return err
	}
	if err := cli.AtMostOne(map[string]bool{"csv": o.csv, "json": env.JSON}); err != nil {
		return err
	}
	by, err := dimensionsOf(cmp.Or(o.by, "machine,client"))
	if err != nil {
		return err
	}
	list, err := readPrices(o.prices)
	if err != nil {
		return err
	}
	report := usageReport{by: by, isPriced: list != nil}
	err = db.useOrg(ctx, env, args[0], func(db *store.Store) error {
		q, err := o.question(ctx, db, args[0])
		if err == nil {
			report.groups, report.total, err = answers.Usage(ctx, db, q, by, list)
		}
		return err
	})
	if err != nil {
		return err
	}
	text := func(w *cli.Text) { report.write(w, cli.StyleOf(env.Stdout), cli.IsTerminal(env.Stdout)) }
	if o.csv {
		text = report.writeCSV
	}
	err = env.Result(report.document(), text)
	if len(report.groups) == 0 {
		env.Note("No message matches.")
	}
	if unpriced := report.total.Unpriced(); len(unpriced) > 0 {
		if unpriced[0] == "" {
			unpriced[0] = "responses that name no model"
		}
		env.Note("The price list lacks these, so no cost includes them: %s.", cli.List(unpriced))
	}
	return err
}

func dimensionsOf(keys string) (by []answers.Dimension, err error) {
	var names []string
	for _, dimension := range answers.Dimensions {
		names = append(names, dimension.Name)
	}
	seen := map[int]bool{}
	for key := range strings.SplitSeq(strings.ToLower(keys), ",") {
		i := slices.Index(names, strings.TrimSpace(key))
		if i < 0 || seen[i] {
			return nil, fault.New(fault.Usage, "--by takes any of %s, each once, with commas between", cli.List(names))
		}
		seen[i] = true
		by = append(by, answers.Dimensions[i])
	}
	return by, nil
}

// readPrices returns nil for no file.
func readPrices(path string) (*prices.List, error) {
	if path == "" {
		return nil, nil
	}
	const longest = 64 << 20 // LiteLLM's own has a few MB
	file, err := os.Open(cli.ExpandHome(path))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, longest+1))
	if err != nil {
		return nil, err
	}
	if len(data) > longest {
		return nil, fault.New(fault.BadInput, "%s is not a price list: it is over 64 MiB", path)
	}
	list, err := prices.Parse(string(statefile.Text(data)))
	if err != nil {
		return nil, fault.New(fault.BadInput, "%s is not a price list: %w", path, err)
	}
	return list, nil
}
