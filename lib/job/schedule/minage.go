package schedule

import (
	"context"
	"regexp"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
)

// defaultMinAge gives the owner most of an hour to mark a session after it is first listed.
const defaultMinAge = time.Hour

// settings is what `schedule on` keeps from one time to the next.
type settings struct {
	statefile.Version
	MinAge time.Duration `json:"min_age"`
}

func settingsPath(state statefile.Dir) string { return state.HypkitPath("schedule.json") }

// LastMinAge returns the last --min-age that the owner gave for the job, or else the default.
func LastMinAge(state statefile.Dir) time.Duration {
	var kept settings
	if found, err := statefile.Read(settingsPath(state), &kept); !found || err != nil {
		return defaultMinAge
	}
	return kept.MinAge
}

// KeepMinAge records the owner's choice.
func KeepMinAge(ctx context.Context, state statefile.Dir, age time.Duration) error {
	return state.WithLock(ctx, statefile.PolicyLock, func() error {
		return statefile.WriteJSON(settingsPath(state), settings{statefile.V1, age})
	})
}

// AgeInWords spells an age as --min-age takes it, such as 1h or 1h30m.
func AgeInWords(age time.Duration) string {
	text := age.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// minAgeIn returns the --min-age in a job's definition, or "".
func minAgeIn(definition string) string {
	match := regexp.MustCompile(`--min-age(?:[ =]|</string>\s*<string>)([0-9][0-9a-z.]*)`).FindStringSubmatch(definition)
	if match == nil {
		return ""
	}
	return match[1]
}
