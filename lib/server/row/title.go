package row

import (
	"fmt"
	"math"

	"hypkit/lib/format/dialogue"
	"hypkit/lib/format/jsonscan"
)

// Title is what a row would call its session. The zero value is none.
type Title struct {
	Text       string
	Precedence string // of two titles, the better sorts first, in SQL too
}

// IsBetterThan is dialogue.Quote's.
func (t Title) IsBetterThan(other Title) bool {
	return t.Text != "" && (other.Text == "" || t.Precedence < other.Precedence)
}

// said are the values that a title is made from.
type said struct{ role, partType, text, isSidechain, isSummary, messageIndex, partIndex jsonscan.Value }

// title decodes the text only of a row that could have a title.
func (s *said) title(micros int64) Title {
	part := dialogue.Part{
		Role: s.role.TextLike("assistant"), Type: s.partType.Text(),
		Subagent: s.isSidechain.IsTrue(), IsSummary: s.isSummary.IsTrue(),
	}
	if part.BestTitle().Rank == dialogue.None {
		return Title{}
	}
	part.Text = s.text.Text()
	part.Place.Micros = micros
	part.Place.Message, _ = s.messageIndex.Int()
	part.Place.Part, _ = s.partIndex.Int()
	quote := part.Title()
	unsigned := func(n int64) uint64 { return uint64(n ^ math.MinInt64) } // keeps the order
	return Title{Text: quote.Text, Precedence: fmt.Sprintf("%d %016x %016x %016x",
		quote.Rank, unsigned(quote.Place.Micros), unsigned(quote.Place.Message), unsigned(quote.Place.Part))}
}
