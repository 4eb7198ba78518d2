package agents

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"hypkit/lib/format/jsonscan"
)

// Place is where a line was made, as its client tells it. The import asks git for what is missing.
type Place struct {
	Cwd      string `json:"cwd,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Remote   string `json:"remote,omitempty"`
	HeadSHA  string `json:"head,omitempty"`
	RepoRoot string `json:"root,omitempty"`
	// GitOf is a directory above Cwd, if that is the one of which the client told the rest. It then
	// holds only if Cwd is in no checkout further down.
	GitOf string `json:"git_of,omitempty"`
}

// Context is what neighbouring messages mostly have in common. An empty field is null in a row.
type Context struct {
	Place
	Client       string `json:"client,omitempty"`
	Provider     string `json:"provider,omitempty"`
	Session      string `json:"session,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	ParentThread string `json:"parent,omitempty"`
	Agent        string `json:"agent,omitempty"`
	Started      int64  `json:"started,omitempty"` // in microseconds
	Version      string `json:"version,omitempty"`
	Entrypoint   string `json:"entrypoint,omitempty"`
	UserType     string `json:"user_type,omitempty"`
	Permission   string `json:"permission,omitempty"`
	Model        string `json:"model,omitempty"`
	Sidechain    Flag   `json:"sidechain,omitempty"`
}

// Flag is a boolean that may be absent.
type Flag byte

// The values of a Flag.
const (
	Absent Flag = iota
	False
	True
)

// FlagOf returns what a JSON value says.
func FlagOf(value jsonscan.Value) Flag {
	switch string(value) {
	case "true":
		return True
	case "false":
		return False
	}
	return Absent
}

// Message gives one row for each of its blocks.
type Message struct {
	Context
	ID       string
	Hashed   bool // ID is a hash of the content, so a message that is said again has the same one
	Replayed bool // it is a copy of another session's, so it counts for policy and gives no row
	Aside    bool // it is no part of the conversation, as a title or a count of tokens isn't
	// FormerID is the client's own id, if it repeats that between sessions. ID then has the session's in front.
	FormerID         string
	Index            int32  // in its thread, from 0. History sets this and Previous
	Previous         string // the id of the thread's last message that has rows
	Role             string
	Time             int64 // in microseconds, or 0
	Type             string
	Subtype          string
	Blocks           []Block
	Usage            Usage
	Attributes       string // the client's own member of the attributes, as JSON
	IsCompactSummary Flag

	// Only Claude has these.
	UUID, ParentUUID, LogicalParentUUID, SourceToolUUID string
	RequestID, PromptID, ResponseID, Timestamp          string
	CompactMetadata                                     []byte
}

// TakeUsage removes a message's usage and returns it. One that had nothing else then gives no row.
func (m *Message) TakeUsage() Usage {
	usage := m.Usage
	m.Usage = Usage{}
	if len(m.Blocks) == 1 && m.Blocks[0].Type == UsageBlock {
		m.Blocks = nil
	}
	return usage
}

// The types of block that have rules of their own.
const (
	TextBlock       = "text"
	ThinkingBlock   = "thinking"
	CallBlock       = "tool_use"
	ServerCallBlock = "server_tool_use"
	ResultBlock     = "tool_result"
	TitleBlock      = "session_metadata"
	UsageBlock      = "usage" // it stands for a request that gave no other block
)

// Block is a part of a message, in the terms of Anthropic's API.
type Block struct {
	PartID    string // if it is not <message id>#<index>
	Type      string
	Text      string
	HasText   bool // even if it is empty
	CallID    string
	ToolName  string
	Arguments []byte // JSON
	Caller    string
	Signature string
	IsError   bool
}

// TextOf returns a block of some type that holds a text.
func TextOf(kind, text string) Block { return Block{Type: kind, Text: text, HasText: text != ""} }

// CallOf returns a tool call, with a copy of its arguments.
func CallOf(id, tool string, arguments jsonscan.Value) Block {
	return Block{Type: CallBlock, CallID: id, ToolName: tool, Arguments: bytes.Clone(arguments)}
}

// HashID gives a message the id that HypAware does when it has none of its own. appendBlocks appends
// its list of blocks, as JavaScript writes them with sorted keys.
func (m *Message) HashID(room []byte, appendBlocks func([]byte) []byte) []byte {
	text := append(room[:0], m.Scope()...)
	if m.Agent != "" {
		text = append(append(text, ':'), m.Agent...)
	}
	text = append(append(text, ':'), m.Role...)
	text = appendBlocks(append(text, ':'))
	m.ID = ShortHash(text)
	m.Hashed = true
	return text
}

// Scope returns the id of the conversation, else of the session.
func (c *Context) Scope() string {
	if c.Conversation != "" {
		return c.Conversation
	}
	return c.Session
}

// ShortHash returns the first 16 hex digits of the SHA-256 of the text.
func ShortHash(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// AppendBlocks appends the message's blocks as HypAware hashes those that it builds itself.
func (m *Message) AppendBlocks(dst []byte) []byte {
	quoted := jsonscan.AppendJavaScriptString
	dst = append(dst, '[')
	for i := range m.Blocks {
		block := &m.Blocks[i]
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, '{')
		switch block.Type {
		case CallBlock, ServerCallBlock:
			dst = quoted(append(dst, `"id":`...), block.CallID)
			dst = appendArguments(append(dst, `,"input":`...), block.Arguments)
			dst = quoted(append(dst, `,"name":`...), block.ToolName)
		case ResultBlock:
			if block.HasText {
				dst = append(quoted(append(dst, `"content":`...), block.Text), ',')
			}
			dst = quoted(append(dst, `"tool_use_id":`...), block.CallID)
		default:
			dst = quoted(append(quoted(dst, block.Type), ':'), block.Text)
		}
		dst = append(quoted(append(dst, `,"type":`...), block.Type), '}')
	}
	return append(dst, ']')
}

func appendArguments(dst []byte, arguments jsonscan.Value) []byte {
	if arguments.IsNull() {
		return append(dst, "null"...)
	}
	return jsonscan.AppendAsJavaScript(dst, arguments, jsonscan.Sorted)
}
