package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestEachExemptionAloneSparesItsExample(t *testing.T) {
	for i, e := range exemptions {
		example := []byte(e.example)
		for dice := newDice(); slices.Contains(example, "§"[1]); {
			example = []byte(strings.Replace(string(example), "§", madeUp(dice, alphanumeric, 41), 1))
		}
		m := newMasker(t)
		if out, hits, err := m.Text(example); len(hits) > 0 || err != nil {
			t.Errorf("%s: %s became %s (error %v)", e.name, example, out, err)
		}
		m.exemptions = fileExemptions(slices.Delete(slices.Clone(exemptions), i, i+1))
		if _, hits, _ := m.Text(example); len(hits) == 0 {
			t.Errorf("%s: %s is left alone without it too", e.name, example)
		}
	}
}
