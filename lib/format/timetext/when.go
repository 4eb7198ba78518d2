package timetext

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	agePattern = regexp.MustCompile(`^([0-9]{1,9})([smhdw])$`)
	ageUnits   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}

	errAge  = errors.New("an age is a whole number and a unit, such as 30d: s, m (minutes), h, d or w, up to 200 years")
	errWhen = errors.New("a time is an age such as 30d, a date such as 2026-11-02, or RFC 3339 with its offset")
)

// ParseAge reads an age such as 30d, 12h or 2w.
func ParseAge(text string) (time.Duration, error) {
	match := agePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, errAge
	}
	count, _ := strconv.Atoi(match[1]) // the pattern allows only digits
	unit := ageUnits[match[2]]
	if time.Duration(count) > 200*365*day/unit {
		return 0, errAge
	}
	return time.Duration(count) * unit, nil
}

// ParseWait reads an age, or a duration as Go spells it, such as 1h30m or 0.
func ParseWait(text string) (time.Duration, error) {
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return ParseAge(text)
	}
	return wait, nil
}

// ParseWhen reads a moment as a user types it: an age before now, the start of a local date, or RFC 3339.
func ParseWhen(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	age, err := ParseAge(text)
	if err == nil {
		return now.Add(-age), nil
	}
	date, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	if err == nil {
		return date, nil
	}
	micros, ok := Parse(text)
	if !ok {
		return time.Time{}, errWhen
	}
	return time.UnixMicro(micros), nil
}
