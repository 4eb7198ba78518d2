package row

import (
	"fmt"
	"math"

	"hypkit/lib/format/dialogue"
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

// title decodes the text only of a row that could have a title.
func (s *Said) title(micros int64) Title {
	part := s.Outline(micros)
	if part.BestTitle().Rank == dialogue.None {
		return Title{}
	}
	part.Text = s.Text.Text()
	quote := part.Title()
	unsigned := func(n int64) uint64 { return uint64(n ^ math.MinInt64) } // keeps the order
	return Title{Text: quote.Text, Precedence: fmt.Sprintf("%d %016x %016x %016x",
		quote.Rank, unsigned(quote.Position.Micros), unsigned(quote.Position.Message), unsigned(quote.Position.Part))}
}
