// Package timetext reads the ways in which rows spell a time.
package timetext

import (
	"strconv"
	"strings"
	"time"
)

// Parse returns the microseconds of an RFC 3339 time. It also takes the spellings that databases
// write: a space for the T, lower case, and an offset such as +00, +0530 or UTC.
func Parse(text string) (micros int64, ok bool) {
	if len(text) > len("+012026") && (text[0] == '+' || text[0] == '-') {
		return parseExpandedYear(text)
	}
	const clockEnd, longest = len("2006-01-02T15:04:05"), 64
	if len(text) <= clockEnd || len(text) > longest || !strings.Contains("Tt ", text[10:11]) {
		return 0, false
	}
	zone := strings.TrimLeftFunc(text[clockEnd:], func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
	standard := append(make([]byte, 0, longest+8), text[:len(text)-len(zone)]...)
	standard[10] = 'T'
	zone = strings.TrimPrefix(zone, " ")
	switch {
	case zone == "z" || zone == "UTC":
		standard = append(standard, 'Z')
	case len(zone) == len("+00"):
		standard = append(append(standard, zone...), ":00"...)
	case len(zone) == len("+0000"):
		standard = append(append(append(standard, zone[:3]...), ':'), zone[3:]...)
	default:
		standard = append(standard, zone...)
	}
	if text[clockEnd-3:clockEnd] == ":60" { // a leap second counts as the one after it
		copy(standard[clockEnd-2:], "59")
		micros = 1e6
	}
	var t time.Time
	if err := t.UnmarshalText(standard); err != nil {
		return 0, false
	}
	return micros + t.UnixMicro(), true
}

// parseExpandedYear reads the signed six-digit year that the wire gives a time outside 0000 to 9999.
func parseExpandedYear(text string) (micros int64, ok bool) {
	const cycleYears, cycleMicros = 400, 146097 * 86400 * 1_000_000 // the calendar repeats
	year, err := strconv.Atoi(text[:7])
	if err != nil || year < -290_000 || year > 290_000 { // past 64 bits of microseconds
		return 0, false
	}
	micros, ok = Parse(strconv.Itoa(2000+year%cycleYears) + text[7:])
	return micros + int64(year/cycleYears-2000/cycleYears)*cycleMicros, ok
}
