package claude

import (
	"bytes"
	"strconv"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

// This file counts each request's tokens once.

var usageKeys = agents.UsageKeys{
	agents.InputTokens: "input_tokens", agents.OutputTokens: "output_tokens",
	agents.CacheReadTokens: "cache_read_input_tokens", agents.CacheWriteTokens: "cache_creation_input_tokens",
}

func usageOf(object jsonscan.Value) agents.Usage {
	usage := usageKeys.Read(object)
	if usage.Counts[agents.CacheWriteTokens] == 0 {
		return usage
	}
	if forAnHour, _ := object.Get("cache_creation").Get("ephemeral_1h_input_tokens").Int(); forAnHour > 0 {
		usage.Set(agents.CacheWrite1hTokens, forAnHour)
	}
	return usage
}

// countedUsage is how much of a request's usage is on messages already.
type countedUsage struct {
	Response string `json:"response"`
	agents.Usage
}

// addResponse logs a line of a response, and keeps the response's usage on its last line only.
func (r *reader) addResponse(message *agents.Message) {
	response := message.ResponseID
	r.log.Response = response
	original := r.log.Latest(func(m *agents.Message) bool { return m.UUID == message.UUID && m.UUID != "" })
	if original != nil {
		r.log.Add(message) // a line that was written twice is dropped, so it must not take the usage
		return
	}
	more := r.uncounted(response, message.Model, usageOf(r.line.usage))
	earlier := r.log.Latest(func(m *agents.Message) bool { return m.ResponseID == response && m.Usage.Given != 0 })
	switch {
	case earlier == nil:
		message.Usage = more
	case len(message.Blocks) == 0:
		earlier.Usage = earlier.Usage.Plus(more)
	default:
		message.Usage = earlier.TakeUsage().Plus(more)
	}
	if len(message.Blocks) == 0 && !message.Usage.IsZero() {
		message.Blocks = []agents.Block{{Type: agents.UsageBlock}}
	}
	r.log.Add(message)
	r.addAdvisors(message)
}

// uncounted returns what a request's usage has grown by. Each line repeats the whole, and a response can go
// on after some of it was recorded, as it does when a tool runs for more than ten minutes.
func (r *reader) uncounted(request, model string, usage agents.Usage) agents.Usage {
	const remembered = 4
	if usage.Given == 0 {
		return usage
	}
	var before agents.Usage
	counted := make([]countedUsage, 0, remembered+1)
	for _, other := range r.state.Counted {
		if other.Response == request {
			before = other.Usage
		} else {
			counted = append(counted, other)
		}
	}
	if usage == before {
		return agents.Usage{}
	}
	more := usage.Beyond(before)
	counted = append(counted, countedUsage{request, before.Plus(more)})
	r.state.Counted = counted[max(len(counted)-remembered, 0):]
	r.state.Costs.Counted = r.state.Costs.Counted.Plus(model, more)
	return more
}

// addAdvisors counts the requests that a response made of another model. Its own usage leaves them out.
func (r *reader) addAdvisors(response *agents.Message) {
	for i, advice := range advisorsOf(r.line.usage) {
		id := response.ResponseID + ":advisor:" + strconv.Itoa(i)
		more := r.uncounted(id, advice.Model, advice.Usage)
		if earlier := r.log.Latest(func(m *agents.Message) bool { return m.ID == id }); earlier != nil {
			earlier.Usage = earlier.Usage.Plus(more)
			continue
		}
		context := response.Context
		context.Model = advice.Model
		r.log.AddUsage(context, id, response.Time, more)
	}
}

func advisorsOf(usage jsonscan.Value) (requests []agents.ModelUsage) {
	if !bytes.Contains(usage, []byte(`"advisor_message"`)) {
		return nil
	}
	for step := range usage.Get("iterations").Elements() {
		if step.Get("type").Is("advisor_message") {
			requests = append(requests, agents.ModelUsage{Model: agents.Name(step.Get("model"), ""), Usage: usageOf(step)})
		}
	}
	return requests
}

// costs follows a session's running totals, which are the only record of what a compaction took.
type costs struct {
	Totals    agents.Tally `json:"totals,omitempty"`  // the last
	At        int64        `json:"at,omitempty"`      // the time of the latest line before them
	Counted   agents.Tally `json:"counted,omitempty"` // on this file's messages since then
	Compacted bool         `json:"compacted,omitempty"`
	// Inherited says that the next totals may include another session's, as a fork's first ones do.
	Inherited bool `json:"inherited,omitempty"`
}

var totalKeys = agents.UsageKeys{
	agents.InputTokens: "inputTokens", agents.OutputTokens: "outputTokens",
	agents.CacheReadTokens: "cacheReadInputTokens", agents.CacheWriteTokens: "cacheCreationInputTokens",
	agents.CacheWrite1hTokens: "cacheCreationEphemeral1hInputTokens",
}

// followCosts notes what the line means for the totals.
func (r *reader) followCosts(micros int64) {
	const clockSlack = 1_000_000
	l := &r.line
	s := &r.state
	isCompaction := l.subtype.Is("compact_boundary")
	s.Costs.Compacted = s.Costs.Compacted || isCompaction
	if s.Session.Started == 0 && s.Costs.Totals == nil {
		isCopiedLine := micros != 0 && micros < s.Latest-clockSlack
		s.Costs.Inherited = s.Costs.Inherited || isCompaction || isCopiedLine || l.origin() != ""
	}
	s.Latest = max(s.Latest, micros)
	if l.kind.Is("cost-state") {
		r.applyTotals()
	}
}

// applyTotals counts what the totals have gained beyond all messages, if a compaction explains that.
func (r *reader) applyTotals() {
	var totals agents.Tally
	for model, counts := range r.line.totals.Members() {
		name, _, _ := strings.Cut(string(model), "[") // which gives the size of its context
		totals = totals.Plus(name, totalKeys.Read(counts))
	}
	s := &r.state
	before := s.Costs
	s.Costs = costs{Totals: totals, At: s.Latest}
	if !before.Compacted || before.Inherited {
		return
	}
	counted := r.withSubagents(before.Counted, before.At, s.Latest)
	for _, part := range totals.Beyond(before.Totals).Beyond(counted) {
		context := r.sessionContext()
		context.Model = part.Model
		id := s.Session.ID + ":compaction:" + strconv.FormatInt(s.Latest, 10) + ":" + part.Model
		r.log.AddUsage(context, id, s.Latest, part.Usage)
	}
}

// withSubagents adds to a tally the requests that the session's subagents made between two times.
func (r *reader) withSubagents(tally agents.Tally, after, until int64) agents.Tally {
	if r.subagentRequests == nil {
		r.subagentRequests = r.readSubagents()
	}
	for _, request := range r.subagentRequests {
		if request.micros > after && request.micros <= until {
			tally = tally.Plus(request.Model, request.Usage)
		}
	}
	return tally
}

type request struct {
	agents.ModelUsage
	micros int64
}

// readSubagents returns the requests in the files of the session's subagents, by their ids.
func (r *reader) readSubagents() map[string]request {
	requests := map[string]request{}
	folder := "/" + r.state.Session.ID + "/subagents/"
	for _, file := range r.from.Others {
		if strings.Contains(file.Path, folder) {
			readRequests(file.Path, requests)
		}
	}
	return requests
}

func readRequests(path string, requests map[string]request) {
	var l line
	isCopying := false
	for record := range lines.All(path) {
		if !l.parse(record) {
			continue
		}
		isCopying = l.continuesCopy(isCopying)
		if isCopying || !l.isResponse() {
			continue
		}
		id := l.responseID.Text()
		micros := agents.TimeOf(l.timestamp)
		requests[id] = request{agents.ModelUsage{Model: l.model.Text(), Usage: usageOf(l.usage)}, micros}
		for i, advice := range advisorsOf(l.usage) {
			requests[id+":"+strconv.Itoa(i)] = request{advice, micros}
		}
	}
}
