package dialogue

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/charlievieth/strcase"
)

// NoTitle stands in a list for the title of a session that has none.
const NoTitle = "(no prompt)"

// longestQuote is in characters.
const longestQuote = 120

// Quote is a line from one part that could stand for its session: a title, or the hit of a search.
// The zero value is none.
type Quote struct {
	Text string
	// Of two quotes the better has the lower Rank, and then the lower Position.
	Rank     Rank
	Position Position
}

// Rank is the kind of part that a quote is from.
type Rank int

// The ranks, the best first.
const (
	None Rank = iota
	ClientsTitle
	OwnersPrompt
	Reply // what the assistant said
	SubagentsPrompt
	ToolCall
	Other
)

// IsBetterThan doesn't look at the text, so a caller can ask before it pays for reading that.
func (q Quote) IsBetterThan(other Quote) bool {
	if q.Rank == None || other.Rank == None {
		return q.Rank != None
	}
	return cmp.Or(cmp.Compare(q.Rank, other.Rank), q.Position.compare(other.Position)) < 0
}

// BestTitle returns the best that Title could be, whatever the part's text.
func (p *Part) BestTitle() Quote {
	switch {
	case p.Type == TitleType: // the latest counts, so its position runs backwards
		at := p.Position
		return Quote{Rank: ClientsTitle, Position: Position{^at.Micros, ^at.Message, ^at.Part, ^at.Row}}
	case !p.isPrompt():
		return Quote{}
	case p.Subagent:
		return Quote{Rank: SubagentsPrompt, Position: p.Position}
	}
	return Quote{Rank: OwnersPrompt, Position: p.Position}
}

// Title returns what the part would call its session, if anything: the client's own title, or the start
// of a request.
func (p *Part) Title() Quote {
	title := p.BestTitle()
	switch title.Rank {
	case None:
	case ClientsTitle:
		title.Text = oneLine(p.Text)
	default:
		title.Text = titleOf(p.Text)
	}
	if title.Text == "" {
		return Quote{}
	}
	return title
}

// TitleOf returns the title of a session that has been read.
func TitleOf(parts []Part) string {
	var best Quote
	for i := range parts {
		if !parts[i].BestTitle().IsBetterThan(best) {
			continue
		}
		if title := parts[i].Title(); title.IsBetterThan(best) {
			best = title
		}
	}
	return best.Text
}

// BestHit returns the best that Hit could be, whatever the part's text.
func (p *Part) BestHit() Quote {
	hit := Quote{Rank: Other, Position: p.Position}
	switch {
	case p.isPrompt() && !p.Subagent:
		hit.Rank = OwnersPrompt
	case p.isPrompt():
		hit.Rank = SubagentsPrompt
	case p.Type == TitleType, p.Role == "assistant" && p.isText() && !p.IsSummary:
		hit.Rank = Reply
	case p.Type == "tool_call":
		hit.Rank = ToolCall
	}
	return hit
}

// Hit returns the words around the phrase, in a part in which it was found. If the phrase has been
// masked since, it returns those around the first mask.
func (p *Part) Hit(phrase Phrase) Quote {
	const mask = "[REDACTED]"
	hit, text, wanted := p.BestHit(), p.Text, string(phrase.text)
	if p.Type == "tool_call" {
		text = string(unescaped([]byte(text)))
	}
	if !strcase.Contains(text, wanted) {
		wanted = mask
	}
	if p.isPrompt() {
		if request := requestIn(text); strcase.Contains(request, wanted) {
			text = request
		} else {
			hit.Rank = Other // it is in what the client added
		}
	}
	hit.Text = excerpt(text, max(strcase.Index(text, wanted), 0))
	return hit
}

// excerpt starts a few words before an offset.
func excerpt(text string, offset int) string {
	const lead = 24 // bytes
	if offset <= lead {
		return oneLine(text)
	}
	start := offset - lead
	if space := strings.IndexAny(text[start:offset], " \n\t"); space >= 0 {
		start += space
	}
	for !utf8.RuneStart(text[start]) && start < offset {
		start++
	}
	return oneLine("…" + strings.TrimSpace(text[start:min(len(text), offset+utf8.UTFMax*longestQuote)]))
}

// oneLine returns the start of the text, with single spaces between its words.
func oneLine(text string) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(word[:min(len(word), utf8.UTFMax*(longestQuote+1))])...)
		if len(line) > longestQuote {
			return string(line[:longestQuote-1]) + "…"
		}
	}
	return string(line)
}
