package pi

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

// Dialect is what differs between the clients that write entries.
type Dialect struct {
	Client, Product string
	NewestVersion   int64 // of the header
	MessageID       func(s *State, entry string) string
	// ByBlocks says that rows are numbered as HypAware does OpenClaw's: every block of a message gives one, a
	// result's too, and no other entry has any text. There is no conversation id.
	ByBlocks bool
}

// State is what an entry needs of the earlier ones.
type State struct {
	agents.Context
	HeaderCwd string `json:"header_cwd,omitempty"`
	IsFork    bool   `json:"is_fork,omitempty"`
	CopiedCwd string `json:"copied_cwd,omitempty"` // where the entries that a fork copied were made, if that is known
	// Unnamed counts the entries of version 1, which have no ids. Pi gives them random ones when it next opens
	// the file, and UnnamedUntil, the time of the last, then tells which have been read.
	Unnamed      int   `json:"unnamed,omitempty"`
	UnnamedUntil int64 `json:"unnamed_until,omitempty"`
}

// Reader turns a session's entries into messages and facts.
type Reader struct {
	*Dialect
	At *State
	// Adjust, if set, sees each message before it is added, with the name of the API that gave it.
	Adjust  func(message *agents.Message, api string, log *agents.Log)
	Refusal error // why no more entries are taken
}

// Add adds what an entry says to a log.
func (r *Reader) Add(e *Entry, log *agents.Log) {
	if r.Refusal != nil || e.stopReason.Is("pending") {
		return
	}
	if e.kind.Is("session") {
		r.readHeader(e, log)
		return
	}
	message := r.newMessage(e)
	switch string(e.kind) {
	case `"message"`:
		r.readMessage(e, &message, log)
	case `"custom_message"`:
		message.Role = "user"
		message.Blocks = e.blocks(false)
	case `"compaction"`, `"branch_summary"`:
		message.Blocks = []agents.Block{agents.TextOf(agents.TextBlock, e.summary.Text())}
		message.IsCompactSummary = agents.True
	case `"usage"`:
	case `"session_info"`:
		if !message.Replayed {
			log.AddTitle(r.At.Context, e.name.Text())
		}
		return
	default:
		return
	}
	if r.ByBlocks && !e.kind.Is("message") {
		log.Shown(message.Session, message.Cwd, e.content.Text()+agents.JoinTexts(e.content))
		message.Blocks = nil
	}
	if r.Adjust != nil {
		r.Adjust(&message, agents.Name(e.api, ""), log)
	}
	if len(message.Blocks) > 0 {
		log.Add(&message)
	} else if !message.Replayed {
		log.AddUsage(message.Context, message.ID, message.Time, message.Usage)
	}
}

func (r *Reader) readHeader(e *Entry, log *agents.Log) {
	if version, _ := e.version.Int(); version > r.NewestVersion {
		r.Refusal = agents.UnknownVersion(r.Product, "session version "+strconv.FormatInt(version, 10))
		return
	}
	s := r.At
	s.Client = r.Client
	agents.Update(&s.Session, e.id)
	if !r.ByBlocks {
		s.Conversation = s.Session
	}
	s.Started = agents.TimeOf(e.timestamp)
	s.HeaderCwd = agents.Name(e.cwd, "")
	if s.Session != "" {
		s.Cwd = agents.Directory(e.cwd.Text())
	}
	log.WorkedIn(s.Session, s.Place, s.Started)
	if parent := agents.Name(e.parentSession, ""); parent != "" {
		s.IsFork = true
		r.tellParent(parent, log)
	}
}

// tellParent links a fork to the session of a file, which may be gone, or lie where no run looks.
func (r *Reader) tellParent(path string, log *agents.Log) {
	session := r.At.Session
	for line := range lines.All(path) {
		if header := jsonscan.Parse(line); header.Get("type").Is("session") {
			log.Link(session, agents.Name(header.Get("id"), ""))
			r.At.CopiedCwd = agents.Directory(header.Get("cwd").Text())
			log.WorkedIn(session, agents.Place{Cwd: r.At.CopiedCwd}, 0)
			return
		}
		break
	}
	name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	afterTime := name[strings.Index(name, "Z_")+1:]
	log.Link(session, cmp.Or(agents.UUIDIn(name), strings.TrimPrefix(afterTime, "_")))
	// The folder's name has a dash for each slash of the directory. A wrong guess only names a path that isn't there.
	if dashed, found := strings.CutPrefix(filepath.Base(filepath.Dir(path)), "--"); found {
		guess := "/" + strings.ReplaceAll(strings.TrimSuffix(dashed, "--"), "-", "/")
		log.Attached(session, "", jsonscan.AppendJavaScriptString(nil, guess))
	}
}

// newMessage starts an entry's message. The entries that a fork copied are older than its header.
func (r *Reader) newMessage(e *Entry) agents.Message {
	s := r.At
	message := agents.Message{Context: s.Context, Role: "assistant", Time: agents.TimeOf(e.timestamp), Usage: e.tokens()}
	message.Client = r.Client
	message.Type = agents.Name(e.kind, "message")
	message.Provider = agents.Name(e.provider, "")
	message.Model = agents.Name(e.model, "")
	if e.role.Is("assistant") {
		s.Provider = message.Provider
		s.Model = message.Model
	} else if message.Model == "" && !message.Usage.IsZero() { // a summary is by the session's model
		message.Provider = s.Provider
		message.Model = s.Model
	}
	entry := agents.Name(e.id, "")
	isCopied := s.IsFork && message.Time < s.Started
	wasUnnamed := entry != "" && s.Unnamed == 0 && message.Time <= s.UnnamedUntil
	message.Replayed = message.Time != 0 && (isCopied || wasUnnamed)
	if message.Replayed && isCopied {
		message.Cwd = cmp.Or(s.CopiedCwd, s.Cwd)
	}
	if entry == "" {
		s.Unnamed++
		s.UnnamedUntil = max(s.UnnamedUntil, message.Time)
		entry = "#" + strconv.Itoa(s.Unnamed)
	}
	message.ID = r.MessageID(s, entry)
	return message
}

func (r *Reader) readMessage(e *Entry, message *agents.Message, log *agents.Log) {
	switch role := e.role.Text(); role {
	case "user", "assistant", "system":
		message.Role = role
		message.Blocks = e.blocks(r.ByBlocks)
		if message.Blocks == nil && !r.ByBlocks {
			message.Blocks = []agents.Block{{Type: agents.TextBlock}}
		}
		r.readSections(e.sections, message, log)
	case "custom", "hookMessage":
		message.Role = "user"
		message.Blocks = e.blocks(r.ByBlocks)
	case "toolResult":
		log.WorkedIn(message.Session, agents.Place{Cwd: e.details.Get("cwd").Text()}, message.Time)
		message.Role = "tool"
		message.Blocks = e.resultBlocks(r.ByBlocks)
	case "bashExecution":
		message.Role = "tool"
		block := agents.TextOf(agents.TextBlock, "$ "+e.command.Text()+"\n"+e.output.Text())
		block.ToolName = "bash"
		if e.command.IsString() {
			block.Arguments = slices.Concat([]byte(`{"command":`), e.command, []byte("}"))
		}
		message.Blocks = []agents.Block{block}
	}
	message.Replayed = message.Replayed || e.isExcluded.IsTrue() // it was kept even from the model
}

// readSections follows a session that was opened in another directory, which only the system's prompt tells.
func (r *Reader) readSections(sections jsonscan.Value, message *agents.Message, log *agents.Log) {
	_, rest, _ := strings.Cut(sections.Get("cwd").Text(), "<cwd>")
	inside, _, _ := strings.Cut(rest, "</cwd>")
	cwd := agents.Directory(strings.TrimSpace(inside))
	if cwd == "" || message.Session == "" {
		return
	}
	log.WorkedIn(message.Session, agents.Place{Cwd: cwd}, message.Time)
	message.Cwd = cwd
	if message.Replayed {
		r.At.CopiedCwd = cwd
	} else {
		r.At.Cwd = cwd
	}
}
