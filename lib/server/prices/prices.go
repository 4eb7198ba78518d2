// Package prices reads LiteLLM's model_prices_and_context_window.json, and says what tokens cost.
//
//	list, err := prices.Parse(`{"big": {"input_cost_per_token": 1e-6, "output_cost_per_token": 5e-6}}`)
//	if model := list.Model("big"); model != nil {
//		cost := model.Cost(tokens, tokens.Prompt())
//	}
//
// It knows the standard rates, with those for the cache and for long contexts. Rows don't say whether a
// request had a batch's discount or paid for priority.
package prices

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/server/row"
)

// The keys of a model's rates, each for one token.
const (
	input        = "input_cost_per_token"
	output       = "output_cost_per_token"
	cacheRead    = "cache_read_input_token_cost"
	cacheWrite   = "cache_creation_input_token_cost"
	cacheWrite1h = "cache_creation_input_token_cost_above_1hr"
)

// standIns gives the rate that applies where a model has none of its own.
var standIns = map[string]string{cacheWrite1h: cacheWrite, cacheWrite: input, cacheRead: input}

// longContextKey is a rate's key, followed by the thousands of tokens in a prompt above which it applies.
var longContextKey = regexp.MustCompile(`^(.*)_above_([0-9]{1,9})k_tokens$`)

// Model is one model's rates: by key, and then by the size of prompt above which they apply, or 0.
type Model map[string]map[int64]float64

// List is a price list. It is for one goroutine.
type List struct {
	entries map[string]gjson.Result // by name, in lower case
	found   map[string]Model
}

// Parse refuses text that is not a price list.
func Parse(text string) (*List, error) {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not valid JSON at line %d", 1+strings.Count(text[:fault.Offset], "\n"))
	}
	list := &List{entries: map[string]gjson.Result{}, found: map[string]Model{}}
	hasPrices := false
	for name, entry := range gjson.Parse(text).Map() {
		list.entries[strings.ToLower(name)] = entry
		hasPrices = hasPrices || modelOf(entry) != nil
	}
	if !hasPrices {
		return nil, errors.New("it gives no model an " + input + " and an " + output + ", as LiteLLM's price list does")
	}
	return list, nil
}

// Model returns nil if the list has no prices for the name. Letter case doesn't count, nor does a provider
// in front of the name, as in "gemini/", as long as that leaves no doubt. Nothing is guessed from a like name.
func (l *List) Model(name string) Model {
	model, isKnown := l.found[name]
	if !isKnown {
		model = l.find(strings.ToLower(name))
		l.found[name] = model
	}
	return model
}

func (l *List) find(name string) Model {
	if entry, ok := l.entries[name]; ok {
		return modelOf(entry)
	}
	if _, bare, hasProvider := strings.Cut(name, "/"); hasProvider {
		return modelOf(l.entries[bare])
	}
	var agreed Model
	for listed, entry := range l.entries {
		if _, bare, hasProvider := strings.Cut(listed, "/"); !hasProvider || bare != name {
			continue
		}
		model := modelOf(entry)
		if model == nil || agreed != nil && !reflect.DeepEqual(model, agreed) {
			return nil
		}
		agreed = model
	}
	return agreed
}

// modelOf returns nil for an entry that doesn't price both input and output.
func modelOf(entry gjson.Result) Model {
	m := Model{input: {}, output: {}, cacheRead: {}, cacheWrite: {}, cacheWrite1h: {}}
	m.take(entry, 0)
	for _, tier := range entry.Get("tiered_pricing").Array() {
		m.take(tier, tier.Get("range.0").Int())
	}
	_, hasInput := m[input][0]
	_, hasOutput := m[output][0]
	if !hasInput || !hasOutput {
		return nil
	}
	return m
}

func (m Model) take(rates gjson.Result, above int64) {
	for name, rate := range rates.ForEach {
		key, size := name.Str, above
		if parts := longContextKey.FindStringSubmatch(key); parts != nil {
			thousands, _ := strconv.ParseInt(parts[2], 10, 64) // the pattern allows only digits
			key, size = parts[1], thousands*1000
		}
		if m[key] != nil && rate.Type == gjson.Number && rate.Num >= 0 && rate.Num < math.MaxInt32 {
			m[key][size] = rate.Num
		}
	}
}

// PromptSizes returns the sizes of prompt above which a rate changes.
func (m Model) PromptSizes() (sizes []int64) {
	for _, rates := range m {
		sizes = slices.AppendSeq(sizes, maps.Keys(rates))
	}
	return sizes
}

// Cost returns the cost of requests whose prompts had this size. A long prompt raises the rates of all
// of a request's tokens, and not just of those beyond the limit.
func (m Model) Cost(t row.Tokens, prompt int64) float64 {
	return float64(t.Input)*m.rate(input, prompt) +
		float64(t.Output)*m.rate(output, prompt) +
		float64(t.CacheRead)*m.rate(cacheRead, prompt) +
		float64(t.CacheWrite-t.CacheWrite1h)*m.rate(cacheWrite, prompt) +
		float64(t.CacheWrite1h)*m.rate(cacheWrite1h, prompt)
}

func (m Model) rate(key string, prompt int64) float64 {
	var largest int64
	for size := range m[key] {
		if size < prompt {
			largest = max(largest, size)
		}
	}
	if rate, ok := m[key][largest]; ok {
		return rate
	}
	return m.rate(standIns[key], prompt) // input and output have a rate for 0
}
