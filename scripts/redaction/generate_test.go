package main

import (
	"testing"

	"hypkit/lib/redact"
)

func mustReadKinds(t *testing.T, path string) kinds {
	t.Helper()
	k, err := readKinds(path)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func newMasker(t *testing.T) *redact.Masker {
	t.Helper()
	redactor, err := redact.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return redactor.Masker(redact.Key{})
}

// A secret that can't be seen in its own text would count as masked.
func TestEachCaseHoldsItsSecret(t *testing.T) {
	for _, path := range []string{"testdata/tuning.json", "testdata/held-out.json"} {
		for _, g := range generate(mustReadKinds(t, path)) {
			for _, c := range g.cases {
				if len(c.secret) < 4 || !leaks(c.text, c.secret) {
					t.Fatalf("%s: %q does not hold %q", path, c.text, c.secret)
				}
			}
		}
	}
}

// The floors are just below today's figures, so that a rule which spares more code can't quietly let secrets through.
func TestRecallOnTheTuningKinds(t *testing.T) {
	masker := newMasker(t)
	floors := []float64{99, 98.5, 94}
	for i, g := range generate(mustReadKinds(t, "testdata/tuning.json")) {
		missed, err := g.missedBy(masker)
		if err != nil {
			t.Fatal(err)
		}
		if recall := g.percent(len(g.cases) - len(missed)); recall < floors[i] {
			t.Errorf("%s: %.1f%%, want at least %.1f%%", g.name, recall, floors[i])
		}
	}
}

func TestFewHarmlessTextsAreMasked(t *testing.T) {
	masker := newMasker(t)
	harmless := mustReadKinds(t, "testdata/tuning.json").Harmless
	var masked []string
	for _, text := range harmless {
		out, hits, err := masker.Text([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if len(hits) > 0 {
			masked = append(masked, string(out))
		}
	}
	if len(harmless) < 500 || len(masked) > len(harmless)/40 {
		t.Errorf("masked %d of %d: %q", len(masked), len(harmless), masked)
	}
}
