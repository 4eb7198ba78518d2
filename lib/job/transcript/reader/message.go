package reader

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"hypkit/lib/format/jsonscan"
)

// Place is where a line was made.
type Place struct {
	Cwd      string `json:"cwd,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Remote   string `json:"remote,omitempty"`
	HeadSHA  string `json:"head,omitempty"`
	RepoRoot string `json:"root,omitempty"`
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

func flagOf(value jsonscan.Value) Flag {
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
	ID         string
	Hashed     bool // ID is a hash of the content, so a message that is said again has the same one
	Replayed   bool // it is a fork's copy of its parent's
	Role       string
	Time       int64 // in microseconds, or 0
	Type       string
	Subtype    string
	Blocks     []Block
	Usage      Usage
	Attributes string // the client's own member of the attributes, as JSON

	// Only Claude has these.
	UUID, ParentUUID, LogicalParentUUID, SourceToolUUID string
	RequestID, PromptID, ResponseID, Timestamp          string
	IsCompactSummary                                    Flag
	CompactMetadata                                     []byte
}

// The types of block that have rules of their own.
const (
	TextBlock       = "text"
	ThinkingBlock   = "thinking"
	CallBlock       = "tool_use"
	ServerCallBlock = "server_tool_use"
	ResultBlock     = "tool_result"
)

// Block is a part of a message, in the terms of Anthropic's API.
type Block struct {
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

func textBlock(kind, text string) Block { return Block{Type: kind, Text: text, HasText: text != ""} }

func callBlock(id, tool string, arguments jsonscan.Value) Block {
	return Block{Type: CallBlock, CallID: id, ToolName: tool, Arguments: bytes.Clone(arguments)}
}

// The kinds of token that Usage counts.
const (
	CacheReadTokens = iota
	CacheWriteTokens
	InputTokens
	OutputTokens
	ReasoningTokens
	TotalTokens
	TokenKinds
)

// Usage counts a response's tokens. The zero value has no counts.
type Usage struct {
	Counts [TokenKinds]int64 `json:"counts"`
	Given  uint8             `json:"given"` // a bit for each kind that has a count
}

// Has reports whether a kind of token has a count.
func (u *Usage) Has(kind int) bool { return u.Given&(1<<kind) != 0 }

func (u *Usage) set(kind int, value jsonscan.Value) {
	if count, ok := value.Int(); ok {
		u.Counts[kind] = count
		u.Given |= 1 << kind
	}
}

// usageOf reads an object whose keys are those given for each kind.
func usageOf(object jsonscan.Value, keys *[TokenKinds]string) Usage {
	var usage Usage
	for key, value := range object.Members() {
		for kind, wanted := range keys {
			if wanted != "" && string(key) == wanted {
				usage.set(kind, value)
			}
		}
	}
	return usage
}

// lessCached returns the usage with the cached tokens taken out of the input, as Anthropic counts.
func (u Usage) lessCached() Usage {
	u.Counts[InputTokens] = max(u.Counts[InputTokens]-u.Counts[CacheReadTokens], 0)
	return u
}

// hashID gives a message the id that HypAware does when it has none of its own. appendBlocks appends
// its list of blocks, as JavaScript writes them with sorted keys.
func (m *Message) hashID(room []byte, appendBlocks func([]byte) []byte) []byte {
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

// appendBlocks appends the message's blocks as HypAware hashes those that it builds itself.
func (m *Message) appendBlocks(dst []byte) []byte {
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
