package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"hypkit/lib/redact"
)

// kinds is testdata/texts.json: the patterns from which secrets and the texts around them are made. In each text, §
// stands for the secret. In a shape, {h32} stands for 32 random characters from the alphabet h.
type kinds struct {
	Keys []struct {
		Name, Shape string
		// NeedsName marks a key that nobody could know by its shape. It is tried only beside its name.
		NeedsName bool
	}
	// Named texts have a key's Name as NAME, name or camelName. Unnamed ones have only the key.
	Named, Unnamed []string
	// Surroundings give a secret away. It is a password, unless it has a Shape.
	Surroundings []struct{ Text, Shape string }
	// Harmless texts hold no secret, but come close.
	Harmless []string
}

// A group is the cases that one floor of recall applies to.
type group struct {
	name  string
	cases []testCase
}

type testCase struct{ kind, text, secret string }

func (g *group) add(kind, text, secret string) {
	g.cases = append(g.cases, testCase{kind, text, secret})
}

const casesPerKind = 40

// embed puts a secret in a text, and the text where a transcript would have it.
func (g generator) embed(text, secret string) string {
	text = strings.ReplaceAll(text, "§", secret)
	switch g.IntN(4) {
	case 0:
		arguments, _ := json.Marshal(map[string]string{"command": text})
		return string(arguments)
	case 1:
		var file strings.Builder
		for i, line := range strings.Split(text+"\n", "\n") {
			fmt.Fprintf(&file, "%6d\t%s\n", i+8, line)
		}
		return file.String()
	case 2:
		return "This is what I have:\n\n```\n" + text + "\n```\nWhy does it fail?"
	}
	return text
}

// generate makes the cases of each group.
func generate(k kinds) []group {
	g := newGenerator()
	named := group{name: "Vendors' keys beside their name"}
	unnamed := group{name: "Vendors' keys with no name"}
	surrounded := group{name: "Secrets known only by their surroundings"}
	for range casesPerKind {
		for _, key := range k.Keys {
			secret, core := g.fill(key.Shape)
			named.add(key.Shape, g.embed(withName(g.pick(k.Named), key.Name), secret), core)
			if !key.NeedsName {
				unnamed.add(key.Shape, g.embed(g.pick(k.Unnamed), secret), core)
			}
		}
		for _, form := range k.Surroundings {
			secret, core := g.secret(form.Shape)
			surrounded.add(form.Text, g.embed(form.Text, secret), core)
		}
	}
	return []group{named, unnamed, surrounded}
}

// withName writes a variable's name into a text, in the spelling that each place asks for.
func withName(text, name string) string {
	if strings.Contains(text, "NAME") {
		return strings.ReplaceAll(text, "NAME", name)
	}
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "_", " "))
	if !strings.Contains(text, "camelName") {
		return strings.ReplaceAll(text, "name", strings.Join(words, "_"))
	}
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.ReplaceAll(text, "camelName", strings.Join(words, ""))
}

func mustReadKinds(t *testing.T) (k kinds) {
	t.Helper()
	if err := readJSON("testdata/texts.json", &k); err != nil {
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

// The floors are just below today's figures, so that an exemption which spares more can't quietly let secrets through.
func TestRecallOnSingleTexts(t *testing.T) {
	masker := newMasker(t)
	floors := []float64{99, 98.5, 94}
	for i, g := range generate(mustReadKinds(t)) {
		masked := 0
		for _, c := range g.cases {
			out, _, err := masker.Text([]byte(c.text))
			if err != nil || len(c.secret) < 4 || !leaks(c.text, c.secret) {
				t.Fatalf("%q does not hold %q, or can't be masked: %v", c.text, c.secret, err)
			}
			if !leaks(string(out), c.secret) {
				masked++
			}
		}
		if recall := 100 * float64(masked) / float64(len(g.cases)); recall < floors[i] {
			t.Errorf("%s: %.1f%%, want at least %.1f%%", g.name, recall, floors[i])
		}
	}
}

func TestFewHarmlessTextsAreMasked(t *testing.T) {
	masker := newMasker(t)
	harmless := mustReadKinds(t).Harmless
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
