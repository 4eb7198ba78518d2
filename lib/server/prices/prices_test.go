package prices

import (
	"math"
	"testing"

	"hypkit/lib/server/row"
)

const sample = `{
	"sample_spec": {"input_cost_per_token": "what a token costs"},
	"long": {
		"input_cost_per_token": 1, "output_cost_per_token": 10, "cache_read_input_token_cost": 0.5,
		"cache_creation_input_token_cost": 2, "cache_creation_input_token_cost_above_1hr": 3,
		"input_cost_per_token_above_200k_tokens": 4, "output_cost_per_token_above_200k_tokens": 20,
		"cache_creation_input_token_cost_above_1hr_above_200k_tokens": 6,
		"input_cost_per_token_above_100k_tokens_priority": 99, "input_cost_per_token_batches": 99
	},
	"plain": {"input_cost_per_token": 1, "output_cost_per_token": 2},
	"free": {"input_cost_per_token": 0, "output_cost_per_token": 0},
	"painter": {"output_cost_per_image": 1},
	"maker/tiers": {"tiered_pricing": [
		{"range": [0, 1000], "input_cost_per_token": 1, "output_cost_per_token": 1},
		{"range": [1000, 9000], "input_cost_per_token": 2, "output_cost_per_token": 5}
	]},
	"cheap/resold": {"input_cost_per_token": 1, "output_cost_per_token": 1},
	"dear/resold": {"input_cost_per_token": 2, "output_cost_per_token": 2}
}`

func TestCost(t *testing.T) {
	list, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		model  string
		tokens row.Tokens
		want   float64
	}{
		{"long", row.Tokens{Input: 1, Output: 1, Reasoning: 1, CacheRead: 199_996, CacheWrite: 3, CacheWrite1h: 1}, 100_016},
		{"long", row.Tokens{Input: 2, Output: 1, CacheRead: 199_996, CacheWrite: 3, CacheWrite1h: 1}, 100_036},
		{"Gateway/PLAIN", row.Tokens{Output: 1, CacheRead: 10, CacheWrite: 100, CacheWrite1h: 50}, 112},
		{"free", row.Tokens{Input: 5}, 0},
		{"tiers", row.Tokens{Input: 1000, Output: 1}, 1001},
		{"tiers", row.Tokens{Input: 1001, Output: 1}, 2007},
	} {
		if got := list.Model(c.model).Cost(c.tokens, c.tokens.Prompt()); got != c.want {
			t.Errorf("%+v of %s cost %v, want %v", c.tokens, c.model, got, c.want)
		}
	}
	for _, name := range []string{"", "sample_spec", "painter", "resold", "long-2", "lon"} {
		if list.Model(name) != nil {
			t.Errorf("%q has a price", name)
		}
	}
}

func FuzzACostIsANumber(f *testing.F) {
	f.Add(sample, "long")
	f.Add(`{"a":{"input_cost_per_token":1e999,"output_cost_per_token":-1,"tiered_pricing":7}}`, "a")
	f.Fuzz(func(t *testing.T, text, name string) {
		list, err := Parse(text)
		if err != nil || list.Model(name) == nil {
			return
		}
		cost := list.Model(name).Cost(row.Tokens{Input: 1, Output: 1, CacheRead: 1, CacheWrite: 1}, 300_000)
		if cost < 0 || math.IsNaN(cost) || math.IsInf(cost, 0) {
			t.Fatal(cost)
		}
	})
}
