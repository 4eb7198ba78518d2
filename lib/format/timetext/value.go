package timetext

import (
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// ParseValue returns the microseconds of a JSON value that spells a time: a string that Parse takes,
// or a count since 1970. The count's size tells its unit, which is right for any time from 1974 to 5138:
//
//	below 1e11  seconds         below 1e17  microseconds
//	below 1e14  milliseconds    below 1e20  nanoseconds
//
// A count may have a fraction. One of nine digits or more may be in a string, as the wire sends
// nanoseconds; fewer digits there are more likely a date.
func ParseValue(value gjson.Result) (micros int64, ok bool) {
	switch {
	case value.Type == gjson.Number:
		return parseEpoch(value.Raw)
	case isLongNumber(value.Str):
		return parseEpoch(value.Str)
	}
	return Parse(value.Str)
}

func isLongNumber(text string) bool {
	const digits = "0123456789"
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return len(whole) >= 9 && strings.Trim(whole, digits) == "" && strings.Trim(fraction, digits) == ""
}

func parseEpoch(text string) (micros int64, ok bool) {
	count, err := strconv.ParseFloat(text, 64)
	size := math.Abs(count)
	switch {
	case err != nil || size >= 1e20:
		return 0, false
	case size < 1e11:
		return int64(math.Round(count * 1e6)), true
	case size < 1e14:
		return int64(math.Round(count * 1e3)), true
	case size < 1e17:
		return int64(math.Round(count)), true
	}
	if nanos, err := strconv.ParseInt(text, 10, 64); err == nil { // a float has too few digits
		return nanos / 1e3, true
	}
	return int64(count / 1e3), true
}
