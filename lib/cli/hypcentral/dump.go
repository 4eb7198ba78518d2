package hypcentral

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server"
	"hypkit/lib/server/store"
)

const dumpHelp = `Writes each row as it was sent, with "machine" added: the name of the machine
that sent it, or its gateway's id if it has none. One session's rows come in the
order of the conversation, and others in no order.

WHEN is an age such as 30d, a local date, or RFC 3339. A row that gives no time
counts from its arrival. A unique prefix will do for a session's id.`

type dumpOptions struct {
	rowFlags
	dataset, session string
}

func dumpCommand(db *database) *cli.Command {
	var o dumpOptions
	return &cli.Command{
		Name:    "dump",
		Args:    "ORG [FILTER...]",
		Summary: "write an org's rows as NDJSON",
		Help:    dumpHelp,
		Examples: []cli.Example{
			{Does: "Get one session's rows", Line: "hyp-central dump acme --session 3f2a91"},
			{Does: "Save a week of one machine", Line: "hyp-central dump acme --machine laptop-7 --since 7d > week.ndjson"},
		},
		MaxArgs: 1,
		Flags: func(flags *flag.FlagSet) {
			textFlag(flags, &o.dataset, "dataset", "only the dataset `NAME`")
			textFlag(flags, &o.session, "session", "only the session `ID`")
			o.define(flags)
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := o.check(env, args); err != nil {
				return err
			}
			org := args[0]
			return db.useOrg(ctx, env, org, func(db *store.Store) error { return o.dump(ctx, env, db, org) })
		},
	}
}

func (o *dumpOptions) check(env *cli.Env, args []string) error {
	if env.JSON {
		return fault.New(fault.Usage, "dump writes a line for each row, so it doesn't take --json")
	}
	return o.rowFlags.check(args)
}

func (o *dumpOptions) filter(ctx context.Context, db *store.Store, org string) (store.Filter, error) {
	gateways, err := o.gateways(ctx, db, org)
	filter := store.Filter{
		Org: org, Dataset: server.DatasetName(o.dataset), Gateways: gateways, Since: o.since, Before: o.until,
	}
	if err != nil || o.session == "" {
		return filter, err
	}
	session, err := findSession(ctx, db, org, o.session)
	filter.Session = session
	return filter, err
}

func (o *dumpOptions) dump(ctx context.Context, env *cli.Env, db *store.Store, org string) error {
	filter, err := o.filter(ctx, db, org)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(env.Stdout, 256<<10)
	onTerminal := cli.IsTerminal(env.Stdout)
	labels := map[string]string{}
	var written int64
	err = db.Dump(ctx, filter, func(record store.Record) error {
		label, err := labelOf(ctx, db, labels, record.Gateway)
		if err != nil {
			return err
		}
		line := withMachine(record.Line, label)
		written++
		if onTerminal {
			line = cli.Escape(line)
		} else {
			env.Progress("Wrote %d rows", written)
		}
		_, _ = out.WriteString(line) // an error stays, so the next write returns it
		return out.WriteByte('\n')
	})
	if err != nil {
		return err
	}
	if written == 0 {
		env.Note("No row matches.")
	}
	return out.Flush()
}

// labelOf looks a gateway's label up, and remembers it in known.
func labelOf(ctx context.Context, db *store.Store, known map[string]string, id string) (string, error) {
	if label, ok := known[id]; ok {
		return label, nil
	}
	gateway, err := db.Gateway(ctx, id)
	if errors.Is(err, store.ErrNotFound) { // removed by hand
		return id, nil
	}
	known[id] = gateway.Label()
	return known[id], err
}

// withMachine adds the key "machine" to a JSON object. If the row has such a key of its own, that
// gains an underscore, so that a row can't pass for another machine's and loses nothing.
func withMachine(object, label string) string {
	if gjson.Get(object, "machine").Exists() {
		object = renameMachineKeys(object)
	}
	fields := strings.TrimLeft(object[len("{"):], " \t\r")
	if fields != "}" {
		fields = "," + fields
	}
	return `{"machine":` + string(gjson.AppendJSONString(nil, label)) + fields
}

// renameMachineKeys puts an underscore before "machine", and one more before "_machine" and the like.
func renameMachineKeys(object string) string {
	var fields []string
	for key, value := range gjson.Parse(object).ForEach {
		name := key.Raw
		if strings.TrimLeft(key.Str, "_") == "machine" {
			name = `"_` + key.Str + `"`
		}
		fields = append(fields, name+":"+value.Raw)
	}
	return "{" + strings.Join(fields, ",") + "}"
}
