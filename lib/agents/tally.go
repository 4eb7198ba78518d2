package agents

import "slices"

// Tally counts tokens by model, for a client that gives some requests only as part of a session's totals.
// Its methods leave it unchanged, so it may be shared with a saved state.
type Tally []ModelUsage

// ModelUsage is one model's part of a Tally.
type ModelUsage struct {
	Model string `json:"model"`
	Usage
}

// Plus returns the tally with some more tokens.
func (t Tally) Plus(model string, usage Usage) Tally {
	if usage.IsZero() {
		return t
	}
	i := t.index(model)
	if i < 0 {
		return append(slices.Clip(t), ModelUsage{model, usage})
	}
	sum := slices.Clone(t)
	sum[i].Usage = sum[i].Plus(usage)
	return sum
}

func (t Tally) index(model string) int {
	return slices.IndexFunc(t, func(part ModelUsage) bool { return part.Model == model })
}

// Of returns a model's tokens.
func (t Tally) Of(model string) Usage {
	if i := t.index(model); i >= 0 {
		return t[i].Usage
	}
	return Usage{}
}

// Sum returns the tokens of all models.
func (t Tally) Sum() (sum Usage) {
	for _, part := range t {
		sum = sum.Plus(part.Usage)
	}
	return sum
}

// Beyond returns what the totals hold that has not been counted. Totals and messages may spell a model
// differently, so what was counted beyond a model's total is taken from the others.
func (t Tally) Beyond(counted Tally) (rest Tally) {
	var surplus Usage
	for _, part := range counted {
		surplus = surplus.Plus(part.Beyond(t.Of(part.Model)))
	}
	for _, part := range t {
		uncounted := part.Beyond(counted.Of(part.Model))
		rest = rest.Plus(part.Model, uncounted.Beyond(surplus))
		surplus = surplus.Beyond(uncounted)
	}
	return rest
}
