package statefile

import (
	"fmt"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
)

// HandEdited is a Document that people edit. A slip in one of its keys could leave a rule without
// effect, so Parse refuses a key that is repeated, or that is nearly one which hypkit obeys.
type HandEdited interface {
	ObeyedKeys() Keys
}

// Keys lists the keys that hypkit obeys in an object, or in each object of a list, each with those
// that it obeys under that key. AnyKey stands for names that the file's author chooses.
type Keys map[string]Keys

// AnyKey matches every key of an object.
const AnyKey = "*"

func checkKeys(document []byte, obeyed Keys) error {
	return checkValue(gjson.ParseBytes(document), obeyed, 0)
}

func checkValue(value gjson.Result, obeyed Keys, depth int) (err error) {
	const deepest = 64 // each level reads its content again, so this keeps the time linear
	if !value.IsObject() && !value.IsArray() {
		return nil
	}
	if depth == deepest {
		return fmt.Errorf("it is nested more than %d levels deep", deepest)
	}
	seen := map[string]bool{}
	value.ForEach(func(key, member gjson.Result) bool {
		below := obeyed
		if value.IsObject() {
			below, err = checkKey(key.Str, obeyed, seen)
		}
		if err == nil {
			err = checkValue(member, below, depth+1)
		}
		return err == nil
	})
	return err
}

// checkKey returns the keys that are obeyed under this one.
func checkKey(key string, obeyed Keys, seen map[string]bool) (Keys, error) {
	if seen[key] {
		return nil, fmt.Errorf("the key %.64q is repeated in one object", key)
	}
	seen[key] = true
	if below, ok := obeyed[key]; ok {
		return below, nil
	}
	if below, ok := obeyed[AnyKey]; ok {
		return below, nil
	}
	for known := range obeyed {
		if catalog.IsNearMiss(key, known) {
			return nil, fmt.Errorf("the key %q would have no effect; did you mean %q?", key, known)
		}
	}
	return nil, nil
}
