package encode

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"hypkit/lib/redact"
)

// withCounts returns a line whose attributes, which lie at line[start:end], count the masks by rule under "redacted".
// A row that was masked before it was cached keeps its counts, and these are added. Attributes that are no object have
// no place for them.
func withCounts(line []byte, start, end int, masks []redact.Rule) []byte {
	attributes := gjson.ParseBytes(line[start:end])
	if !attributes.IsObject() && attributes.Type != gjson.Null {
		return line
	}
	counts := map[string]int64{}
	for _, rule := range masks {
		counts[rule.String()]++
	}
	object := []byte{'{'}
	for key, member := range attributes.ForEach {
		if key.Str == "redacted" {
			addCounts(counts, member)
		} else if key.Exists() {
			object = append(object, key.Raw+":"+member.Raw+","...)
		}
	}
	text, _ := json.Marshal(counts) // numbers by name always can be
	object = append(append(object, `"redacted":`...), text...)
	return slices.Replace(line, start, end, append(object, '}')...)
}

func addCounts(counts map[string]int64, earlier gjson.Result) {
	for rule, count := range earlier.Map() {
		counts[rule] += count.Int()
	}
}
