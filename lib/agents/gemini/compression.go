package gemini

import (
	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// A compression writes a summary as the user's, an acknowledgement as the model's, and the turns that it
// keeps, all under new ids. Only the line after them, which removes the old ids, shows them to be copies.

// The values of lines.Log.Response.
const (
	unfinished  = "unfinished"
	compressing = "compressing"
)

const acknowledgement = "Got it. Thanks for the additional context!"

// mayBeCopy reports whether a message of the model's may have come from the history, and not from a request.
func (r *reader) mayBeCopy(record jsonscan.Value) bool {
	if !record.Get("tokens").IsNull() || !record.Get("model").IsNull() {
		return false
	}
	content := record.Get("content")
	return r.log.Response == compressing || content.IsArray() || content.Is(acknowledgement)
}

func (r *reader) beginCopies() {
	if r.log.Response != compressing {
		r.log.Response = compressing
		r.copiesFrom = len(r.log.Messages)
		r.beforeCopies = r.state.Response
	}
}

func (r *reader) dropCopies() {
	if r.log.Response != compressing {
		return
	}
	for i := range r.log.Messages[r.copiesFrom:] {
		r.log.Messages[r.copiesFrom+i].Replayed = true
	}
	if r.copiesFrom > 0 && r.log.Messages[r.copiesFrom-1].Role == "user" {
		r.log.Messages[r.copiesFrom-1].IsCompactSummary = agents.True
	}
	r.state.Response = r.beforeCopies
	r.log.Response = ""
}
