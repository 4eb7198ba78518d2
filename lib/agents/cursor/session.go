package cursor

import (
	"encoding/binary"
	"net/url"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/format/jsonscan"
)

// state is how far a session has been read. Going back to an earlier prompt replaces the turns after it, so
// no count would do.
type state struct {
	Turns []byte `json:"turns,omitempty"` // eight bytes for each turn that is read and final
}

// reader reads a page of one session, of the editor or the command line.
type reader struct {
	*database.Session[state]
	db      *database.DB
	context agents.Context
	title   string
	blob    func(hash []byte) []byte // nil if it is missing
	isBusy  bool                     // the last turn is under way
	isHeld  bool                     // a turn is unfinished, so none from there on is settled
	done    map[uint64]bool          // State.Turns
}

func newReader(db *database.DB, session *database.Session[state], entrypoint string) *reader {
	if session.Again {
		session.Restart()
	}
	r := &reader{Session: session, db: db, done: map[uint64]bool{}}
	r.context = agents.Context{Client: id, Session: session.ID, Conversation: session.ID, Entrypoint: entrypoint}
	for key := range slices.Chunk(session.State.Turns, 8) {
		r.done[binary.LittleEndian.Uint64(key)] = true
	}
	return r
}

// begin takes the first of the session's directories for its own, and reports whether there is one.
func (r *reader) begin(dirs ...string) bool {
	for _, dir := range dirs {
		r.Log.WorkedIn(r.ID, agents.Place{Cwd: dir}, r.context.Started)
		if r.context.Cwd == "" {
			r.context.Cwd = agents.Directory(dir)
		}
	}
	if r.context.Cwd == "" && !r.IsIdle { // another file may be about to name it
		r.Wait()
		return false
	}
	if r.context.Cwd == "" {
		r.LeaveOut()
		return false
	}
	if len(r.done) > 0 {
		r.Log.AddTitle(r.context, r.title)
		r.Settle()
	}
	return true
}

func (r *reader) isDone(turn []byte) bool { return r.done[xxh3.Hash(turn)] }

// hold says that the turn which follows is unfinished.
func (r *reader) hold() {
	r.isHeld = true
	r.Wait()
}

// passes notes that a turn has been read, and reports whether the page has room for another.
func (r *reader) passes(turn []byte) bool {
	r.Log.AddTitle(r.context, r.title)
	if r.isHeld {
		return true
	}
	r.note(turn)
	return r.Settle()
}

func (r *reader) note(turn []byte) {
	r.State.Turns = binary.LittleEndian.AppendUint64(r.State.Turns, xxh3.Hash(turn))
}

// exchange is a prompt and its answer, with the ids by which HypAware names their rows.
type exchange struct {
	*reader
	prompt, request string
	model           string
	micros          int64 // the latest time that it has given
}

func (e *exchange) newMessage(role string, micros int64, block agents.Block, idParts ...any) *agents.Message {
	messageID := jsonscan.AppendJavaScriptString([]byte("cursor:["), e.ID)
	for _, part := range append([]any{e.prompt, role}, idParts...) {
		messageID = append(messageID, ',')
		switch part := part.(type) {
		case string:
			messageID = jsonscan.AppendJavaScriptString(messageID, part)
		case int:
			messageID = strconv.AppendInt(messageID, int64(part), 10)
		}
	}
	if micros != 0 {
		e.micros = micros
	}
	message := &agents.Message{
		Context: e.context, ID: string(messageID) + "]", Role: role, Time: e.micros, RequestID: e.request,
		Blocks: []agents.Block{block},
	}
	message.Model = modelOf(e.model, e.context.Model)
	return message
}

func (e *exchange) promptOf(text string, micros int64) *agents.Message {
	return e.newMessage("user", micros, agents.TextOf(agents.TextBlock, text))
}

func (e *exchange) answerOf(text string, step int, micros int64) *agents.Message {
	return e.newMessage("assistant", micros, agents.TextOf(agents.TextBlock, text), e.request, step)
}

// addCall adds a call and its result as one row. One with no result waits for it while the turn is unfinished.
func (e *exchange) addCall(block agents.Block, micros int64) {
	if block.Type == agents.CallBlock && e.isHeld {
		e.Log.Called(e.ID, e.context.Cwd, block.ToolName, block.Arguments)
		return
	}
	e.Log.Add(e.newMessage("tool", micros, block, block.CallID))
}

// modelOf returns the first name that is a model's.
func modelOf(names ...string) string {
	for _, name := range names {
		if name != "" && name != "default" && len(name) <= agents.MaxJudgedBytes {
			return name
		}
	}
	return ""
}

// pathOf returns the path in a URI, or the text itself if it is none.
func pathOf(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && len(parsed.Scheme) > 1 {
		return parsed.Path
	}
	return uri
}

// resultText returns the text of a tool's result, out of the object that Cursor wraps it in.
func resultText(result jsonscan.Value) string {
	if contents := result.Get("contents"); contents.IsString() {
		return contents.Text()
	}
	return agents.OutputText(result)
}
