package cursor

import (
	"cmp"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// This file reads a session's bubbles. Their rows get the ids that the graph's would, as far as those can be told.

// bubbleTurn is the bubble of a prompt, and those that answer it.
type bubbleTurn []bubble

type bubble struct {
	id       string
	isPrompt bool
	inline   jsonscan.Value // its record, in the oldest sessions. Later ones keep that under a key of its own
}

func bubbleTurnsOf(c composer) (turns []bubbleTurn) {
	headers, areInline := c["fullConversationHeadersOnly"], false
	if len(headers) <= len("[]") {
		headers, areInline = c["conversation"], true
	}
	for header := range headers.Elements() {
		b := bubble{id: agents.Name(header.Get("bubbleId"), ""), isPrompt: string(header.Get("type")) == "1"}
		if areInline {
			b.inline = header
		}
		if b.isPrompt || turns == nil {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], b)
	}
	return turns
}

func (r *reader) load(b bubble) jsonscan.Value {
	if b.inline != nil {
		return b.inline
	}
	return r.db.First(selectValue, "bubbleId:"+r.ID+":"+b.id).JSON("value")
}

// readBubbles reads the first few turns, and of the others only what was attached. It reports whether the page
// has room for more.
func (r *reader) readBubbles(turns []bubbleTurn, few int) bool {
	for i, t := range turns {
		key := []byte(t[0].id + t[len(t)-1].id)
		if r.isDone(key) {
			continue
		}
		if i >= few {
			r.tellBubbleAttachments(r.load(t[0]))
			r.note(key)
			continue
		}
		if i == len(turns)-1 && (r.isBusy || r.load(t[len(t)-1]) == nil) {
			r.hold()
		}
		r.addBubbles(t)
		if !r.passes(key) {
			return false
		}
	}
	return true
}

func (r *reader) tellBubbleAttachments(record jsonscan.Value) {
	r.tellAttachments(record.Get("context"))
	for _, key := range []string{"attachedFileCodeChunksMetadataOnly", "attachedCodeChunks"} {
		for chunk := range record.Get(key).Elements() {
			r.Log.Attached(r.ID, r.context.Cwd, chunk.Get("relativeWorkspacePath"))
		}
	}
}

var tokenKeys = agents.UsageKeys{agents.InputTokens: "inputTokens", agents.OutputTokens: "outputTokens"}

func (r *reader) addBubbles(t bubbleTurn) {
	e := exchange{reader: r, prompt: t[0].id}
	step := 0
	for _, b := range t {
		record := r.load(b)
		members := map[string]jsonscan.Value{}
		for key, value := range record.Members() {
			if len(value) > len("[]") {
				members[string(key)] = value
			}
		}
		e.model = modelOf(members["modelInfo"].Get("modelName").Text(), e.model)
		e.request = cmp.Or(e.request, agents.Name(members["requestId"], ""))
		micros := agents.TimeOf(members["createdAt"])
		text := members["text"].Text()
		if b.isPrompt {
			r.tellBubbleAttachments(record)
			if record != nil {
				r.Log.Add(e.promptOf(text, micros))
			}
			continue
		}
		if members["thinking"] != nil {
			step++
		}
		if text != "" {
			r.Log.Add(e.answerOf(text, step, micros))
			step++
		}
		if call := members["toolFormerData"]; call.Get("name").IsString() {
			r.Log.WorkedIn(r.ID, agents.Place{Cwd: jsonIn(call.Get("params")).Get("cwd").Text()}, micros)
			e.addCall(callIn(call, b.id), micros)
			step++
		}
		if usage := tokenKeys.Read(members["tokenCount"]); !usage.IsZero() {
			count := e.newMessage("usage", micros, agents.Block{}, b.id)
			r.Log.AddUsage(count.Context, count.ID, count.Time, usage)
		}
	}
}

// callIn returns a bubble's call, with its result if it has ended.
func callIn(call jsonscan.Value, bubbleID string) agents.Block {
	arguments := jsonIn(call.Get("rawArgs"))
	if arguments == nil {
		arguments = jsonIn(call.Get("params"))
	}
	callID := cmp.Or(agents.Name(call.Get("toolCallId"), ""), bubbleID)
	block := agents.CallOf(callID, agents.Name(call.Get("name"), ""), arguments)
	status := call.Get("status")
	if status.Is("loading") || status.Is("running") {
		return block
	}
	block.Type = agents.ResultBlock
	block.HasText = true
	block.IsError = status.Is("error")
	stored := call.Get("result")
	if result := jsonIn(stored); result.IsObject() || result.IsString() || agents.IsListOfBlocks(result) {
		block.Text = resultText(result)
	} else {
		block.Text = stored.Text()
	}
	if block.Text == "" {
		block.Text = strings.TrimSpace(call.Get("error").Text())
	}
	return block
}

// jsonIn returns the JSON that a string holds, or nil if it holds none. Any other value stands for itself.
func jsonIn(value jsonscan.Value) jsonscan.Value {
	if !value.IsString() {
		return value
	}
	return jsonscan.Parse(value.AppendText(nil))
}
