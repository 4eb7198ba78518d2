package hermes

import (
	"fmt"
	"slices"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
)

// The server keeps a row's first copy, and a session's totals go on growing: a chat may never end, and an ended
// session may be resumed. So whenever a session ends or pauses, a row records what the totals have gained.

var (
	tokenColumns = []string{"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens"}
	tokenKinds   = []agents.TokenKind{
		agents.InputTokens, agents.OutputTokens, agents.CacheReadTokens, agents.CacheWriteTokens, agents.ReasoningTokens,
	}
)

const sessionEnd = "session_end"

// count is a row of tokens. The database can't tell it again, so the bookmark keeps it.
type count struct {
	Name string `json:"name"`
	Time int64  `json:"time"`
	agents.ModelUsage
}

func usageIn(row database.Row) (usage agents.Usage) {
	for i, column := range tokenColumns {
		if !row.IsNull(column) {
			usage.Set(tokenKinds[i], row.Int(column))
		}
	}
	return usage
}

// totals returns the session's tokens by model. What only the session's own row has is its latest model's.
func (r *reader) totals() (totals agents.Tally) {
	if r.db.Has("session_model_usage", "session_id", "model") {
		columns := r.db.Present("session_model_usage", append([]string{"model"}, tokenColumns...)...)
		for row := range r.db.Rows("SELECT "+columns+" FROM session_model_usage WHERE session_id = ? ORDER BY model", r.ID) {
			totals = totals.Plus(row.Text("model"), usageIn(row))
		}
	}
	return totals.Plus(r.context.Model, usageIn(r.row).Beyond(totals.Sum()))
}

// countTokens adds the row that ends the session, once, and rows for the other tokens not yet counted.
func (r *reader) countTokens(isCountedElsewhere bool) {
	var counted, gained agents.Tally
	for _, c := range r.State.Counts {
		counted = counted.Plus(c.Model, c.Usage)
	}
	if !isCountedElsewhere {
		gained = r.totals().Beyond(counted)
	}
	micros := microsOf(r.row.Float("ended_at"))
	hasEndRow := slices.ContainsFunc(r.State.Counts, func(c count) bool { return c.Name == sessionEnd })
	isEnding := micros != 0 && !hasEndRow && r.State.HasOwn
	if micros == 0 {
		const last = "SELECT timestamp FROM messages WHERE id = ?"
		micros = microsOf(r.db.First(last, r.State.After).Float("timestamp"))
	}
	var counts []count
	if isEnding {
		latest := agents.ModelUsage{Model: r.context.Model, Usage: gained.Of(r.context.Model)}
		counts = append(counts, count{sessionEnd, micros, latest})
	}
	for _, part := range gained {
		if !isEnding || part.Model != r.context.Model {
			// Named for what came before it, so that a run which is repeated counts nothing twice.
			name := "usage-" + agents.ShortHash(fmt.Append(nil, part.Model, counted.Sum().Counts))
			counts = append(counts, count{name, micros, part})
		}
	}
	for _, c := range counts {
		r.addCount(c)
	}
	r.State.Counts = append(r.State.Counts, counts...)
}

func (r *reader) addCount(c count) {
	context := r.context
	context.Model = c.Model
	messageID := context.Session + "-" + c.Name
	if c.Name != sessionEnd {
		r.Log.AddUsage(context, messageID, c.Time, c.Usage)
		return
	}
	blocks := []agents.Block{{Type: "status"}}
	r.Log.Add(&agents.Message{
		Context: context, ID: messageID, Aside: true, Role: "system", Time: c.Time, Blocks: blocks, Usage: c.Usage,
	})
}
