package cursor

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
)

// modelContext knows where the calls and results of some turns are among the messages that the model was given.
type modelContext struct {
	*reader
	// The hashes of the messages that hold a block, the latest first. A model may use a call's id again.
	places map[blockKey][][]byte
	texts  map[uint64]bool // the hashes of the latest answers
}

type blockKey struct{ kind, callID string }

const callKind, resultKind = "tool-call", "tool-result"

// indexContext goes back through the context only as far as the turns reach.
func (r *reader) indexContext(root message, turns []turn) *modelContext {
	c := &modelContext{reader: r, places: map[blockKey][][]byte{}, texts: map[uint64]bool{}}
	wanted := map[blockKey]int{}
	for _, t := range turns {
		for _, s := range t.steps {
			if s.callID != "" {
				wanted[blockKey{callKind, s.callID}]++
				wanted[blockKey{resultKind, s.callID}]++
			}
		}
	}
	var hashes [][]byte
	for _, archive := range root.all(rootArchive, rootArchives) {
		hashes = append(hashes, decode(r.blob(archive)).all(archiveContext)...)
	}
	prompts := 0
	for _, hash := range slices.Backward(append(hashes, root.all(rootContext)...)) {
		if len(wanted) == 0 && prompts >= len(turns) {
			break
		}
		entry := jsonscan.Parse(r.blob(hash))
		content := entry.Get("content")
		if entry.Get("role").Is("user") {
			prompts++
			r.tellAttachedIn(content.Text() + agents.JoinTexts(content))
			continue
		}
		for block := range content.Elements() {
			key := blockKey{block.Get("type").Text(), block.Get("toolCallId").Text()}
			if key.kind == agents.TextBlock && prompts == 0 {
				c.texts[xxh3.HashString(block.Get("text").Text())] = true
			}
			if wanted[key] > 0 {
				c.places[key] = append(c.places[key], hash)
				wanted[key]--
			}
			if wanted[key] == 0 {
				delete(wanted, key)
			}
		}
	}
	return c
}

// tellAttachedIn tells of the files that Cursor has put before a prompt, each in a tag with its path.
func (r *reader) tellAttachedIn(prompt string) {
	_, attached, _ := strings.Cut(prompt, "<attached_files>")
	for _, rest := range strings.Split(attached, ` path="`)[1:] {
		path, _, _ := strings.Cut(rest, `"`)
		r.Log.Attached(r.ID, r.context.Cwd, jsonscan.AppendJavaScriptString(nil, path))
	}
}

// confirms reports whether a last turn is whole. The command line never gives its last text an end, so the
// context must have that too.
func (c *modelContext) confirms(t turn) bool {
	for _, s := range t.steps {
		if s.callID != "" && len(c.places[blockKey{resultKind, s.callID}]) == 0 {
			return false
		}
	}
	if len(t.steps) == 0 || c.context.Entrypoint != commandLine {
		return true
	}
	last := t.steps[len(t.steps)-1]
	return last.text == "" || last.hasEnded || c.texts[xxh3.HashString(last.text)]
}

// takeCall returns the earliest call with an id that has not been taken, with its result if it has one.
func (c *modelContext) takeCall(callID string) agents.Block {
	call := c.take(blockKey{callKind, callID})
	block := agents.CallOf(callID, agents.Name(call.Get("toolName"), ""), call.Get("args"))
	if result := c.take(blockKey{resultKind, callID}); result != nil {
		agents.Update(&block.ToolName, result.Get("toolName"))
		block.Type = agents.ResultBlock
		block.Text = resultText(result.Get("result"))
		block.HasText = true
		block.IsError = result.Get("isError").IsTrue()
	}
	return block
}

func (c *modelContext) take(key blockKey) jsonscan.Value {
	places := c.places[key]
	if len(places) == 0 {
		return nil
	}
	c.places[key] = places[:len(places)-1]
	for block := range jsonscan.Value(c.blob(places[len(places)-1])).Get("content").Elements() {
		if block.Get("type").Is(key.kind) && block.Get("toolCallId").Text() == key.callID {
			return block
		}
	}
	return nil
}
