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
	kinds int
	cases []testCase
}

type testCase struct{ text, secret string }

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

// embed puts a text where a transcript would have it.
func (g generator) embed(text string) string {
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

func generate() []group {
	g := generator{rand.New(rand.NewPCG(2, 3))}
	named := group{name: "Vendors' keys beside their name", kinds: len(vendorKeys)}
	unnamed := group{name: "Vendors' keys with no name", kinds: len(vendorKeys)}
	surrounded := group{name: "Secrets known only by their surroundings", kinds: len(surroundings)}
	for range casesPerKind {
		for _, vendor := range vendorKeys {
			key, core := g.fill(vendor.shape)
			text := strings.NewReplacer("NAME", vendor.name, "§", key).Replace(g.pick(namedForms))
			named.cases = append(named.cases, testCase{g.embed(text), core})
			text = strings.ReplaceAll(g.pick(unnamedForms), "§", key)
			unnamed.cases = append(unnamed.cases, testCase{g.embed(text), core})
		}
		for _, form := range surroundings {
			password := g.password()
			text := strings.ReplaceAll(form, "§", password)
			surrounded.cases = append(surrounded.cases, testCase{g.embed(text), password})
		}
	}
	return []group{named, unnamed, surrounded}
}
