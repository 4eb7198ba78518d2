package agents

import "hypkit/lib/format/jsonscan"

// TokenKind is a kind of token that Usage counts.
type TokenKind int

// The kinds of token. Bookmarks hold them by number.
const (
	CacheReadTokens    TokenKind = iota
	CacheWriteTokens             // of any lifetime
	InputTokens                  // less those read from the cache or written to it
	OutputTokens                 // reasoning included
	ReasoningTokens              // a part of the output
	TotalTokens                  // as the client gives it
	CacheWrite1hTokens           // the part of the cache writes that is kept for an hour
	TokenKinds
)

// Usage counts a request's tokens. The zero value has no counts.
type Usage struct {
	Counts [TokenKinds]int64 `json:"counts"`
	Given  uint8             `json:"given"` // a bit for each kind that has a count
}

// UsageKeys gives a client's name for each kind of token that it counts.
type UsageKeys [TokenKinds]string

// Read returns the counts in an object.
func (keys *UsageKeys) Read(object jsonscan.Value) Usage {
	var usage Usage
	for key, value := range object.Members() {
		for kind, wanted := range keys {
			if wanted != "" && string(key) == wanted {
				usage.SetValue(TokenKind(kind), value)
			}
		}
	}
	return usage
}

// Has reports whether a kind of token has a count.
func (u *Usage) Has(kind TokenKind) bool { return u.Given&(1<<kind) != 0 }

// IsZero reports whether no token is counted.
func (u Usage) IsZero() bool { return u.Counts == [TokenKinds]int64{} }

// Set sets a count.
func (u *Usage) Set(kind TokenKind, count int64) {
	u.Counts[kind] = count
	u.Given |= 1 << kind
}

// SetValue sets a count, if the value is a number.
func (u *Usage) SetValue(kind TokenKind, value jsonscan.Value) {
	if count, ok := value.Int(); ok {
		u.Set(kind, count)
	}
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	for kind, count := range other.Counts {
		u.Counts[kind] += count
	}
	u.Given |= other.Given
	return u
}

// Beyond returns what the usage has of each kind that the other hasn't.
func (u Usage) Beyond(other Usage) Usage {
	for kind, count := range other.Counts {
		u.Counts[kind] = max(u.Counts[kind]-count, 0)
	}
	return u
}

// LessCached mends the usage of a client whose input includes what was read from the cache or written to it.
func (u Usage) LessCached() Usage {
	u.Counts[InputTokens] = max(u.Counts[InputTokens]-u.Counts[CacheReadTokens]-u.Counts[CacheWriteTokens], 0)
	return u
}

// PlusReasoning mends the usage of a client whose output leaves out the reasoning.
func (u Usage) PlusReasoning() Usage {
	if u.Counts[ReasoningTokens] > 0 {
		u.Set(OutputTokens, u.Counts[OutputTokens]+u.Counts[ReasoningTokens])
	}
	return u
}
