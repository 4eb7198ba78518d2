package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// kinds is a file in testdata: the patterns from which secrets and the texts around them are made. In each text, §
// stands for the secret. In a shape, {h32} stands for 32 random characters from the alphabet h.
//
// The rules were tuned on tuning.json, and held-out.json measures them. Once a rule is changed to catch one of its
// kinds, move them all to tuning.json, and have new ones written by someone who has not seen the rules.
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

func readKinds(path string) (k kinds, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return k, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&k); err != nil {
		return k, fmt.Errorf("%s: %w", path, err)
	}
	return k, nil
}
