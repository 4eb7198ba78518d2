package timetext

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestValuesThatSpellATime(t *testing.T) {
	const nine = 1793610000_000000 // 2026-11-02T09:00:00Z
	for value, want := range map[string]int64{
		`"2026-11-02T09:00:00Z"`: nine, `"2026-11-02 14:30:00.5+0530"`: nine + 500_000,
		`1793610000`: nine, `1793610000.000123`: nine + 123, `1.79361e9`: nine, `"1793610000"`: nine,
		`1793610000123`: nine + 123_000, `1793610000123.5`: nine + 123_500, `1793610000123456`: nine + 123_456,
		`1793610000123456789`: nine + 123_456, `"1793610000123456789"`: nine + 123_456, `0`: 0, `-1`: -1_000_000,
	} {
		got, ok := ParseValue(gjson.Parse(value))
		if !ok || got != want {
			t.Errorf("%s: got %d, %t; want %d", value, got, ok, want)
		}
	}
	for _, value := range []string{
		`null`, `true`, `""`, `"20261102"`, `"2026-11-02"`, `"2026-11-02T09:00:00"`, `1e20`, `1e999`, `[1793610000]`,
	} {
		if got, ok := ParseValue(gjson.Parse(value)); ok {
			t.Errorf("%s: got %d", value, got)
		}
	}
}

func TestAges(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "90m": 90 * time.Minute, "12h": 12 * time.Hour, "30d": 30 * day, "2w": 14 * day,
	} {
		got, err := ParseAge(text)
		if err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "-1d", "1.5d", "6M", "1y", "999999999w"} {
		if got, err := ParseAge(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
