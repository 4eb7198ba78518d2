package row

import (
	"bytes"
	"strconv"

	"hypkit/lib/format/jsonscan"
)

// Tokens is what some requests to a model used. Input leaves out what was read from or written to the
// cache. Output includes Reasoning, and CacheWrite includes CacheWrite1h.
type Tokens struct {
	Input        int64 `json:"input_tokens"`
	Output       int64 `json:"output_tokens"`
	CacheRead    int64 `json:"cache_read_tokens"`
	CacheWrite   int64 `json:"cache_write_tokens"`
	CacheWrite1h int64 `json:"cache_write_1h_tokens"`
	Reasoning    int64 `json:"reasoning_tokens"`
}

// TokenNames are the keys of attributes.usage, in the order of Counts.
var TokenNames = [...]string{
	"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens",
	"reasoning_tokens",
}

// Counts returns the fields, in the order of TokenNames.
func (t *Tokens) Counts() [len(TokenNames)]*int64 {
	return [...]*int64{&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWrite1h, &t.Reasoning}
}

// Add adds more to t.
func (t *Tokens) Add(more Tokens) {
	sums := t.Counts()
	for i, count := range more.Counts() {
		*sums[i] += *count
	}
}

// Prompt is how much the model was given to read, on which the rates for long contexts depend.
func (t *Tokens) Prompt() int64 { return t.Input + t.CacheRead + t.CacheWrite }

// Total counts each token once.
func (t *Tokens) Total() int64 { return t.Prompt() + t.Output }

func readTokens(s *jsonscan.Scanner) *Tokens {
	tokens := &Tokens{}
	counts := tokens.Counts()
	for key := range s.Members() {
		for i, name := range TokenNames {
			if string(key) == name {
				*counts[i] = countOf(s.Value())
			}
		}
	}
	tokens.CacheWrite1h = min(tokens.CacheWrite1h, tokens.CacheWrite)
	return tokens
}

// countOf returns 0 unless the value is a whole number of up to 12 digits, in a string or not. So one
// odd row can't spoil a sum.
func countOf(value jsonscan.Value) int64 {
	const mostDigits = 12
	digits := bytes.Trim(value, `"`)
	if len(digits) > mostDigits {
		return 0
	}
	count, err := strconv.ParseUint(string(digits), 10, 63)
	if err != nil {
		return 0
	}
	return int64(count)
}
