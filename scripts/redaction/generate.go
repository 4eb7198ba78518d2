package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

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

func newGenerator() generator { return generator{rand.New(rand.NewPCG(2, 3))} }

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

// secret is fill, or password if there is no shape.
func (g generator) secret(shape string) (secret, core string) {
	if shape == "" {
		secret = g.password()
		return secret, secret
	}
	return g.fill(shape)
}

// leaks reports whether any eight bytes in a row of the secret are left.
func leaks(out, secret string) bool {
	width := min(8, len(secret))
	for i := range len(secret) - width + 1 {
		if strings.Contains(out, secret[i:i+width]) {
			return true
		}
	}
	return false
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
