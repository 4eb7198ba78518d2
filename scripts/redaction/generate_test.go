package main

import "testing"

// A secret that can't be seen in its own text would count as masked.
func TestEachCaseHoldsItsSecret(t *testing.T) {
	for _, g := range generate() {
		for _, c := range g.cases {
			if len(c.secret) < 7 || !leaks(c.text, c.secret) {
				t.Fatalf("%s: %q does not hold %q", g.name, c.text, c.secret)
			}
		}
	}
}
