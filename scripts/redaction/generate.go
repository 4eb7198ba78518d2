package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A group is one row of the table of recall.
type group struct {
	name  string
	cases []testCase
}

type testCase struct{ kind, text, secret string }

func (g *group) add(kind, text, secret string) {
	g.cases = append(g.cases, testCase{kind, text, secret})
}

const casesPerKind = 40

// alphabets are what a shape's {letter count} is drawn from.
var alphabets = map[string]string{
	"d": "0123456789",
	"h": "0123456789abcdef",
	"H": "0123456789ABCDEF",
	"l": "0123456789abcdefghijklmnopqrstuvwxyz",
	"U": "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"a": alphanumeric,
	"u": alphanumeric + "-_",
	"b": alphanumeric + "+/",
	"s": alphanumeric + "!@#%^*-_+",
}

const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var slot = regexp.MustCompile(`\{(\w)(\d+)\}`)

type generator struct{ *rand.Rand }

func (g generator) pick(options []string) string { return options[g.IntN(len(options))] }

// fill makes a secret of a shape. It also returns the longest random part, which is what must not be left.
func (g generator) fill(shape string) (secret, core string) {
	shape = strings.ReplaceAll(shape, "{uuid}", "{h8}-{h4}-4{h3}-a{h3}-{h12}")
	secret = slot.ReplaceAllStringFunc(shape, func(match string) string {
		alphabet := alphabets[match[1:2]]
		length, _ := strconv.Atoi(match[2 : len(match)-1])
		part := make([]byte, length)
		for i := range part {
			part[i] = alphabet[g.IntN(len(alphabet))]
		}
		if length >= len(core) {
			core = string(part)
		}
		return string(part)
	})
	return secret, core
}

var words = strings.Fields("Amber Falcon Harbor Juniper Lantern Meadow Nimbus Orchid Pepper Quartz Saffron Timber")

// password makes a password of one of the kinds that people and password managers choose.
func (g generator) password() string {
	first, second := g.pick(words), g.pick(words)
	secret, _ := g.fill(g.pick([]string{
		first + "{d4}!", first + "-" + second + "{d2}", strings.ToLower(first+second) + "{d2}", first + second,
		"{a12}", "{a20}", "{a1}{s15}", "{h32}",
	}))
	return secret
}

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

// generate makes the cases of each row of the table of recall.
func generate(k kinds) []group {
	g := generator{rand.New(rand.NewPCG(2, 3))}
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
			secret := g.password()
			core := secret
			if form.Shape != "" {
				secret, core = g.fill(form.Shape)
			}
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
