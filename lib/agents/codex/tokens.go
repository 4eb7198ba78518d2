package codex

import (
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/agents"
)

// This file counts each request's tokens once. A token_count tells of the last request, and is often
// repeated. Newer versions also write a token_usage_record, which is all that some requests have.

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "input_tokens", agents.CacheReadTokens: "cached_input_tokens",
	agents.CacheWriteTokens: "cache_write_input_tokens", agents.OutputTokens: "output_tokens",
	agents.ReasoningTokens: "reasoning_output_tokens", agents.TotalTokens: "total_tokens",
}

// tokens is what a reader remembers of the requests so far.
type tokens struct {
	Total agents.Usage `json:"total,omitzero"` // the running total in the last token_count
	// Last is the last request, until the other kind of line has told of it too.
	Last     agents.Usage `json:"last,omitzero"`
	ByRecord bool         `json:"by_record,omitempty"`
	Requests int          `json:"requests,omitempty"`
}

// The values of lines.Log.Response.
const (
	uncounted = "uncounted"
	// Some versions count a response before they write it, and then again after.
	countedEarly = "counted early"
	// A counted text may yet turn out to be a compaction's summary. The next line tells.
	maybeSummary = "maybe a summary"
)

func (r *reader) applyCount(micros int64) {
	t := &r.state.Tokens
	usage := usageKeys.Read(r.line.info.Get("last_token_usage"))
	total := usageKeys.Read(r.line.info.Get("total_token_usage"))
	if usage.Given == 0 {
		return
	}
	isRepeat := total.Given != 0 && total == t.Total
	isParents := r.state.IsFork && t.Total.Given == 0 && r.log.Response == ""
	t.Total = total
	switch {
	case isRepeat:
		r.moveEarlyCount()
	case !isParents:
		r.countRequest(usage, false, r.state.Model, micros)
	}
}

func (r *reader) applyUsageRecord(micros int64) {
	record := r.line.payload
	if thread := record.Get("thread_id"); !thread.IsNull() && !thread.Is(r.state.Conversation) {
		return
	}
	model := r.state.Model
	agents.Update(&model, r.line.model)
	r.countRequest(usageKeys.Read(record.Get("usage")), true, model, micros)
}

// countRequest puts a request's usage on its response's last text or call, or else in a row of its own.
func (r *reader) countRequest(usage agents.Usage, byRecord bool, model string, micros int64) {
	t := &r.state.Tokens
	if r.isReplaying() || usage.Counts[agents.InputTokens]+usage.Counts[agents.OutputTokens] == 0 {
		return
	}
	if byRecord != t.ByRecord && isSameRequest(usage, t.Last) {
		t.Last = agents.Usage{}
		return
	}
	t.Last = usage
	t.ByRecord = byRecord
	t.Requests++
	if last := r.uncountedMessage(); last != nil {
		last.Model = model
		last.Usage = usage.LessCached()
		r.endResponse()
		return
	}
	context := r.state.Context
	context.Model = model
	id := agents.ShortHash(fmt.Append(nil, context.Conversation, t.Requests, usage.Counts, micros))
	r.log.AddUsage(context, "usage:"+id, micros, usage.LessCached())
	if r.log.Response == "" && !byRecord {
		r.log.Response = countedEarly
	} else {
		r.log.Response = ""
	}
}

func isSameRequest(a, b agents.Usage) bool {
	return a.Counts[agents.InputTokens] == b.Counts[agents.InputTokens] &&
		a.Counts[agents.OutputTokens] == b.Counts[agents.OutputTokens]
}

// uncountedMessage returns the last text or call of the response that is held, unless it has its count.
func (r *reader) uncountedMessage() *agents.Message {
	last := r.log.Latest(takesUsage)
	if last == nil || last.Replayed || last.Usage.Given != 0 {
		return nil
	}
	return last
}

// takesUsage picks the kinds of row on which HypAware, too, puts a count. So whoever records a response first,
// its tokens are on one row.
func takesUsage(m *agents.Message) bool {
	others := []string{"reasoning", "tool_search_call", "image_generation_call"}
	return m.Role == "assistant" && !slices.Contains(others, m.Type)
}

func (r *reader) moveEarlyCount() {
	last := r.uncountedMessage()
	early := r.log.Latest(func(m *agents.Message) bool { return m.Aside && m.Usage.Given != 0 })
	if last != nil && early != nil {
		last.Usage = early.TakeUsage()
		r.endResponse()
	}
}

func (r *reader) endResponse() {
	r.log.Response = ""
	last := &r.log.Messages[len(r.log.Messages)-1]
	if r.state.InTurn && last.Role == "assistant" && last.Type == "message" {
		r.log.Response = maybeSummary
	}
}

// applyCompaction flags the summary, which a model writes as it does any answer.
func (r *reader) applyCompaction() {
	summary := r.line.payload.Get("message").Text()
	last := r.log.Latest(func(m *agents.Message) bool { return m.Role == "assistant" && m.Type == "message" })
	if last == nil {
		return
	}
	answer := last.Blocks[len(last.Blocks)-1].Text
	if strings.HasSuffix(strings.TrimSpace(summary), strings.TrimSpace(answer)) {
		last.IsCompactSummary = agents.True
	}
}
