package copilot

import (
	"cmp"
	"fmt"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// This file counts each request's tokens once. Newer versions write a usage record before each response.
// Older ones give a response's output, and the rest only in the totals at shutdown.

var (
	usageKeys = agents.UsageKeys{
		agents.InputTokens: "inputTokens", agents.OutputTokens: "outputTokens", agents.ReasoningTokens: "reasoningTokens",
		agents.CacheReadTokens: "cacheReadTokens", agents.CacheWriteTokens: "cacheWriteTokens",
	}
	olderCompactionKeys = agents.UsageKeys{
		agents.InputTokens: "input", agents.OutputTokens: "output", agents.CacheReadTokens: "cachedInput",
	}
)

func usageOf(object jsonscan.Value) agents.Usage { return usageKeys.Read(object).LessCached() }

// applyUsageRecord holds a request's usage as a row of its own, which its response may take over.
// Subagents run at once, so the next response in the file may be another's.
func (r *reader) applyUsageRecord(micros int64) {
	record := r.data.Get("usage")
	context := r.context()
	agents.Update(&context.Model, record.Get("model"))
	usage := usageOf(record)
	r.stopWaiting()
	r.state.Counted = r.state.Counted.Plus(context.Model, usage)
	r.state.HasRecords = true
	r.log.AddUsage(context, agents.Name(r.id, ""), micros, usage)
	r.awaited[context.Agent] = true
	r.log.Response = "awaited"
}

// stopWaiting gives up on a response to the last request of the event's agent.
func (r *reader) stopWaiting() {
	delete(r.awaited, agents.Name(r.agent, ""))
	if len(r.awaited) == 0 {
		r.log.Response = ""
	}
}

// usageOfResponse returns the usage that belongs on the event's message.
func (r *reader) usageOfResponse(context agents.Context) agents.Usage {
	isAwaited := r.awaited[context.Agent]
	r.stopWaiting()
	if !r.state.HasRecords {
		usage := usageOf(r.data)
		r.state.Counted = r.state.Counted.Plus(context.Model, usage)
		return usage
	}
	record := r.log.Latest(func(m *agents.Message) bool {
		return m.Aside && m.Agent == context.Agent && m.Usage.Given != 0
	})
	if !isAwaited || record == nil {
		return agents.Usage{}
	}
	return record.TakeUsage()
}

// applyTotals counts what the totals at a shutdown hold beyond all that is on rows.
func (r *reader) applyTotals(micros int64) {
	s := &r.state
	var totals agents.Tally
	for model, metrics := range r.data.Get("modelMetrics").Members() {
		totals = totals.Plus(string(model), usageOf(metrics.Get("usage")))
	}
	gained := totals
	if s.includesEarlier(totals) {
		gained = totals.Beyond(s.Totals)
	}
	event := cmp.Or(agents.Name(r.id, ""), fmt.Sprint(s.Session, micros))
	for _, part := range gained.Beyond(s.Counted) {
		context := r.context()
		context.Model = part.Model
		r.log.AddUsage(context, event+":"+part.Model, micros, part.Usage)
	}
	s.Totals = totals
	s.Counted = nil
	s.HasRecords = false
	clear(r.awaited)
	r.log.Response = ""
}

// includesEarlier reports whether totals go on from those of the shutdown before. Nothing says whether they
// start again at a resume, so the reading wins that agrees better with the output that was counted.
func (s *state) includesEarlier(totals agents.Tally) bool {
	output := func(tally agents.Tally) int64 { return tally.Sum().Counts[agents.OutputTokens] }
	return 2*(output(totals)-output(s.Counted)) >= output(s.Totals)
}

// addCompaction logs a summary, with the request that made it. The totals leave that out.
func (r *reader) addCompaction(micros int64) {
	counts := r.data.Get("compactionTokensUsed")
	message := r.message("assistant", micros, textBlocks(nil, agents.TextBlock, r.data.Get("summaryContent")))
	agents.Update(&message.Model, counts.Get("model"))
	message.IsCompactSummary = agents.True
	message.Usage = usageOf(counts).Plus(olderCompactionKeys.Read(counts).LessCached())
	r.add(&message)
}
