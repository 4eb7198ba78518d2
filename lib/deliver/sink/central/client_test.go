package central

import (
	"testing"
	"time"
)

var now = time.Date(2026, 11, 2, 9, 0, 0, 0, time.UTC)

func TestRetryAfter(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, " 1.5 ": 1500 * time.Millisecond,
		"Mon, 02 Nov 2026 09:00:30 GMT": 30 * time.Second, "1e30": week,
		"": 0, "0": 0, "-5": 0, "soon": 0, "NaN": 0, "Mon, 02 Nov 2026 08:00:00 GMT": 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: %v, want %v", header, got, want)
		}
	}
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("120")
	f.Add("Mon, 02 Nov 2026 09:00:30 GMT")
	f.Fuzz(func(t *testing.T, header string) {
		if wait := retryAfter(header, now); wait < 0 || wait > 7*24*time.Hour {
			t.Errorf("a wait of %v", wait)
		}
	})
}
