package cursor

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// This file reads a session's graph: a root, its turns and their steps, and the model's context.

// turn is an agent's turn, less its calls' outcomes, which may be large.
type turn struct {
	hash   []byte
	fields message
	prompt message
	steps  []step
	isTorn bool // a blob of it is missing
}

// step is a text or a call. Thinking is a step with neither.
type step struct {
	text      string
	hasEnded  bool
	micros    int64
	callID    string
	command   string // and dir: of a shell
	dir       string
	hasFailed bool
}

// readGraph reads the turns that are new.
func (r *reader) readGraph(root message) {
	for _, uri := range root.all(rootEarlierWorkspaces) {
		r.Log.WorkedIn(r.ID, agents.Place{Cwd: pathOf(string(uri))}, r.context.Started)
	}
	for _, subagent := range root.all(rootSubagents, rootSubagentRefs) {
		r.Log.Link(r.ID, decode(subagent).text(mapKey))
	}
	hashes := root.all(rootTurns)
	if len(hashes) > 0 { // a chat that was forked or duplicated names no source, and has its turns
		r.OpensWith(xxh3.Hash(hashes[0]))
		for _, other := range r.Lookalikes() {
			r.Log.Link(r.ID, other)
		}
	}
	var turns []turn
	var context *modelContext
	r.Aside(func() {
		for _, hash := range hashes {
			if !r.isDone(hash) {
				turns = append(turns, r.loadTurn(hash))
			}
		}
		context = r.indexContext(root, turns)
	})
	for _, t := range turns {
		isLast := slices.Equal(t.hash, hashes[len(hashes)-1])
		if isLast && (r.isBusy || root.has(rootPendingCalls) || t.isTorn || !context.confirms(t)) {
			r.hold()
		} else if t.isTorn {
			r.Damaged()
		}
		// The command line doesn't say when a turn is over, so its last is recorded as it stands and read again.
		r.isHeld = r.isHeld || isLast && r.context.Entrypoint == commandLine
		r.addTurn(t, context)
		if !r.passes(t.hash) {
			return
		}
	}
}

func (r *reader) loadTurn(hash []byte) turn {
	t := turn{hash: hash}
	load := func(hash []byte) message {
		data := r.blob(hash)
		t.isTorn = t.isTorn || data == nil
		return decode(data)
	}
	outer := load(hash)
	if outer.has(turnInShell) {
		r.tellCommand(outer.inner(turnInShell))
		return t
	}
	t.fields = outer.inner(turnByAgent)
	t.prompt = load(t.fields.bytes(agentPrompt))
	for _, hash := range t.fields.all(agentSteps) {
		t.steps = append(t.steps, stepOf(load(hash)))
	}
	return t
}

func stepOf(m message) step {
	if text := m.inner(stepText); text != nil {
		return step{text: text.text(textText), micros: text.micros(textStart), hasEnded: text.has(textEnd)}
	}
	call := m.inner(stepCall)
	shell := call.inner(callShell).inner(toolArguments)
	s := step{
		callID: call.text(callID), micros: call.micros(callStart),
		command: shell.text(shellArgumentCommand), dir: shell.text(shellArgumentDirectory),
	}
	for _, f := range call { // the one that is left is the tool's
		if !slices.Contains([]int{callHooks, callID, callStart, callEnd}, int(f.number)) {
			outcome := decode(f.bytes).inner(toolOutcome)
			s.hasFailed = s.hasFailed || len(outcome) > 0 && !outcome.has(outcomeSuccess)
		}
	}
	return s
}

// tellCommand tells of a command that the user ran. It has no id, and so no row.
func (r *reader) tellCommand(shell message) {
	textIn := func(value []byte) string {
		if data := r.blob(value); data != nil {
			value = data
		}
		return cmp.Or(decode(value).text(shellText), string(value))
	}
	r.Log.Called(r.ID, r.context.Cwd, "Shell", commandOf(textIn(shell.bytes(shellCommand))))
	r.Log.Shown(r.ID, r.context.Cwd, textIn(shell.bytes(shellOutput)))
}

func commandOf(command string) jsonscan.Value {
	return append(jsonscan.AppendJavaScriptString([]byte(`{"command":`), command), '}')
}

func (r *reader) addTurn(t turn, context *modelContext) {
	e := exchange{
		reader: r, prompt: t.prompt.text(promptID), request: t.fields.text(agentRequest), model: t.fields.text(agentModel),
	}
	if e.prompt == "" {
		return
	}
	e.micros = t.prompt.micros(promptTime)
	text := t.prompt.text(promptText)
	if t.prompt.has(promptTextRef) {
		text = string(r.blob(t.prompt.bytes(promptTextRef)))
	}
	prompt := e.promptOf(text, 0)
	prompt.Replayed = t.prompt.first(promptIsSimulated).whole != 0
	r.Log.Add(prompt)
	for i, s := range t.steps {
		if s.text != "" {
			r.Log.Add(e.answerOf(s.text, i, s.micros))
		}
		if s.callID == "" {
			continue
		}
		r.Log.WorkedIn(r.ID, agents.Place{Cwd: s.dir}, s.micros)
		block := context.takeCall(s.callID)
		block.IsError = block.IsError || s.hasFailed
		if block.Arguments == nil && s.command != "" {
			block.ToolName = cmp.Or(block.ToolName, "Shell")
			block.Arguments = commandOf(s.command)
		}
		e.addCall(block, s.micros)
	}
}
