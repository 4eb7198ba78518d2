package hypcentral

import (
	"context"
	"errors"
	"flag"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/format/timetext"
	"hypkit/lib/server/row"
	"hypkit/lib/server/store"
)

var errRepeated = errors.New("it is given twice")

// textFlag defines a flag that chooses rows. It refuses an empty value, as from an unset shell
// variable, which would choose all.
func textFlag(flags *flag.FlagSet, into *string, name, usage string) {
	*into = ""
	flags.Func(name, usage, func(value string) error {
		switch {
		case *into != "":
			return errRepeated
		case value == "":
			return errors.New("it is empty")
		case !store.ValidText(value):
			return errors.New("it is not UTF-8 text")
		}
		*into = value
		return nil
	})
}

// whenFlag defines a flag that takes a WHEN.
func whenFlag(flags *flag.FlagSet, into *store.Time, name, usage string) {
	*into = ""
	flags.Func(name, usage, func(value string) error {
		if *into != "" {
			return errRepeated
		}
		when, err := timetext.ParseWhen(value, time.Now())
		if err != nil {
			return err
		}
		*into = store.TimeOf(when)
		if *into == "" {
			return errors.New("its year is not from 1 to 9999")
		}
		return nil
	})
}

// findSession returns the key of the session that an id or a unique prefix stands for. If the org
// has no such session, it takes the id to be whole.
func findSession(ctx context.Context, db *store.Store, org, id string) (string, error) {
	const shown = 5
	keys, err := db.FindSessions(ctx, org, id, shown)
	if err != nil {
		return "", err
	}
	switch len(keys) {
	case 0:
		return row.SessionKey(id), nil
	case 1:
		return keys[0], nil
	}
	for i, key := range keys {
		keys[i] = cell(key, 64)
	}
	err = fault.New(fault.Ambiguous, "several sessions start with %s, such as %s", id, strings.Join(keys, ", "))
	return "", fault.WithHint(err, "Give more of the id.")
}

// findMachine returns the ids of the gateways that an id or a name stands for. An id wins, since a
// machine could take another's id as its name.
func findMachine(gateways []store.Gateway, idOrName string) ([]string, error) {
	var named []string
	for _, gateway := range gateways {
		if gateway.ID == idOrName {
			return []string{gateway.ID}, nil
		}
		if gateway.Name == idOrName {
			named = append(named, gateway.ID)
		}
	}
	if len(named) == 0 {
		err := fault.New(fault.UnknownID, "no machine of that org has that name or id")
		return nil, fault.WithHint(err, "See `hyp-central machines ORG`.")
	}
	return named, nil
}
