package show

import (
	"errors"
	"flag"
	"path/filepath"
	"strings"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/format/timetext"
	"hypkit/lib/job/filter"
)

// FilterFlags are the flags that narrow a command to some rows.
type FilterFlags struct {
	since, until, dir, session *string // nil unless given
}

// Define adds the flags.
func (f *FilterFlags) Define(flags *flag.FlagSet) {
	*f = FilterFlags{}
	define := func(value **string, name, usage string) {
		flags.Func(name, usage, func(text string) error {
			if *value != nil {
				return errors.New("it may be given only once")
			}
			*value = &text
			return nil
		})
	}
	define(&f.since, "since", "only rows dated from `WHEN`: an age such as 30d, a date, or RFC 3339")
	define(&f.until, "until", "only rows dated before `WHEN`; a date stands for its first moment")
	define(&f.dir, "dir", "only rows made at or under `PATH`")
	define(&f.session, "session", "only rows of the session whose id begins with `ID`")
}

// Filter reads the flags. Its Session is still a prefix. An empty value is an error, since a script's
// unset variable must not widen what is sent.
func (f *FilterFlags) Filter() (result filter.Filter, err error) {
	for name, value := range map[string]*string{"since": f.since, "until": f.until, "dir": f.dir, "session": f.session} {
		if value != nil && strings.TrimSpace(*value) == "" {
			return result, fault.New(fault.Usage, "--%s is empty", name)
		}
	}
	result.Since, err = parseWhen("since", f.since)
	if err != nil {
		return result, err
	}
	result.Until, err = parseWhen("until", f.until)
	if err != nil {
		return result, err
	}
	if f.session != nil {
		result.Session = *f.session
	}
	if f.dir != nil {
		result.Dir, err = filepath.Abs(cli.ExpandHome(*f.dir))
	}
	return result, err
}

func parseWhen(name string, text *string) (time.Time, error) {
	if text == nil {
		return time.Time{}, nil
	}
	when, err := timetext.ParseWhen(*text, time.Now())
	if err != nil {
		return when, fault.New(fault.Usage, "--%s: %w", name, err)
	}
	return when, nil
}
