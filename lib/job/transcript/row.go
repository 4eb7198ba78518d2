package transcript

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/jsonwrite"
)

// row builds the rows of a message, in the form that segment.Rows takes and with HypAware's values.
type row struct {
	values [][]byte // nil is null
	rooms  [][]byte // by column: memory for a value that is made here
}

func newRow() row {
	return row{values: make([][]byte, len(columns)+1), rooms: make([][]byte, len(columns))}
}

// view shares a string's memory. Nothing writes to a row's values.
func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// setText makes an empty text null.
func (r *row) setText(column int, text string) {
	r.values[column] = nil
	if text != "" {
		r.values[column] = view(jsonscan.ValidText(text))
	}
}

func (r *row) room(column int) []byte { return r.rooms[column][:0] }

// set takes a value that was appended to the column's room.
func (r *row) set(column int, value []byte) {
	r.values[column] = value
	r.rooms[column] = value
}

func (r *row) setInt32(column int, n int32) {
	r.set(column, binary.LittleEndian.AppendUint32(r.room(column), uint32(n)))
}

func (r *row) setTime(column int, micros int64) {
	r.values[column] = nil
	if micros != 0 {
		r.set(column, binary.LittleEndian.AppendUint64(r.room(column), uint64(micros)))
	}
}

var flags = [...][]byte{agents.Absent: nil, agents.False: {0}, agents.True: {1}}

// setJSON takes JSON as a transcript has it. What is not valid is kept as a string.
func (r *row) setJSON(column int, raw jsonscan.Value) {
	r.values[column] = nil
	if raw.IsNull() {
		return
	}
	value, err := jsonscan.AppendNormal(r.room(column), raw)
	if err != nil {
		value = jsonwrite.AppendString(r.room(column), raw)
	}
	value, _ = jsonscan.DropRepeatedKeys(value)
	r.set(column, value)
}

func appendQuoted(dst []byte, text string) []byte { return jsonwrite.AppendString(dst, view(text)) }

// setMessage sets the columns that all of a message's rows share.
func (r *row) setMessage(m *agents.Message) {
	r.setContext(&m.Context)
	r.setText(colMessageID, m.ID)
	r.setInt32(colMessageIndex, m.Index)
	r.setTime(colMessageCreatedAt, m.Time)
	r.values[colTime] = r.values[colMessageCreatedAt]
	r.set(colDate, time.UnixMicro(m.Time).UTC().AppendFormat(r.room(colDate), time.DateOnly))
	r.setText(colRole, m.Role)
	r.setText(colProviderType, m.Type)
	r.setText(colProviderUUID, m.UUID)
	r.setText(colParentUUID, m.ParentUUID)
	r.setText(colLogicalParentUUID, m.LogicalParentUUID)
	r.setText(colSourceToolAssistantUUID, m.SourceToolUUID)
	r.setText(colRequestID, m.RequestID)
	r.setText(colPromptID, m.PromptID)
	r.values[colIsCompactSummary] = flags[m.IsCompactSummary]
	r.setJSON(colCompactMetadata, m.CompactMetadata)
	list := append(r.room(colPreviousMessageID), '[')
	if m.Previous != "" {
		list = appendQuoted(list, m.Previous)
	}
	r.set(colPreviousMessageID, append(list, ']'))
	r.setFrame(m)
}

func (r *row) setContext(c *agents.Context) {
	const schemaVersion = 7
	r.setText(colGatewayID, "hypaware-local")
	r.setInt32(colSchemaVersion, schemaVersion)
	r.setText(colSessionID, c.Session)
	r.setText(colConversationID, c.Conversation)
	r.setText(colParentThreadID, c.ParentThread)
	r.setText(colAgentID, c.Agent)
	r.setTime(colConversationStartedAt, c.Started)
	r.setText(colClientName, c.Client)
	r.setText(colConversationSource, c.Client)
	r.setText(colProvider, c.Provider)
	r.setText(colModel, c.Model)
	r.setText(colClientVersion, c.Version)
	r.setText(colEntrypoint, c.Entrypoint)
	r.setText(colUserType, c.UserType)
	r.setText(colPermissionMode, c.Permission)
	r.values[colIsSidechain] = flags[c.Sidechain]
	r.setText(colCwd, c.Cwd)
	r.setText(colGitBranch, c.Branch)
	r.setText(colGitRemote, c.Remote)
	r.setText(colHeadSHA, c.HeadSHA)
	r.setText(colRepoRoot, c.RepoRoot)
}

// setFrame sets raw_frame, which only Claude's rows have.
func (r *row) setFrame(m *agents.Message) {
	r.values[colRawFrame] = nil
	if m.Timestamp == "" && m.UUID == "" {
		return
	}
	frame := append(r.room(colRawFrame), '{')
	for _, member := range [...][2]string{
		{`"logical_parent_uuid":`, m.LogicalParentUUID}, {`"message_id":`, m.ResponseID},
		{`"parent_uuid":`, m.ParentUUID}, {`"subtype":`, m.Subtype}, {`"timestamp":`, m.Timestamp},
		{`"type":`, m.Type}, {`"uuid":`, m.UUID},
	} {
		if member[1] != "" {
			frame = appendQuoted(appendKey(frame, member[0]), member[1])
		}
	}
	r.set(colRawFrame, append(frame, '}'))
}

// appendKey appends a quoted key and its colon, after a comma unless it is its object's first.
func appendKey(object []byte, key string) []byte {
	if object[len(object)-1] != '{' {
		object = append(object, ',')
	}
	return append(object, key...)
}

// setPartID sets and returns the part_id of a message's block.
func (r *row) setPartID(m *agents.Message, i int) []byte {
	if own := m.Blocks[i].PartID; own != "" {
		r.setText(colPartID, own)
		return r.values[colPartID]
	}
	id := append(append(r.room(colPartID), r.values[colMessageID]...), '#')
	r.set(colPartID, strconv.AppendInt(id, int64(i), 10))
	return r.values[colPartID]
}

// setBlock sets the other columns of a block's row.
func (r *row) setBlock(m *agents.Message, i int, pathHash string) {
	block := &m.Blocks[i]
	kind := partType(block.Type)
	r.setInt32(colPartIndex, int32(i))
	r.setText(colPartType, kind)
	r.setText(colProviderSubtype, block.Type)
	if m.Subtype != "" {
		r.setText(colProviderSubtype, m.Subtype)
	}
	r.setText(colContentText, stripDataURIs(block.Text))
	if block.HasText && block.Text == "" {
		r.values[colContentText] = []byte{}
	}
	r.setText(colToolName, block.ToolName)
	r.setText(colToolCallID, block.CallID)
	r.setJSON(colToolArgs, block.Arguments)
	r.setText(colCallerType, block.Caller)
	r.setText(colThinkingSignature, block.Signature)
	r.values[colIsError] = nil
	status := `{"tool_status":"success"}`
	if block.IsError {
		r.values[colIsError] = flags[agents.True]
		status = `{"tool_status":"error"}`
	}
	r.values[colToolResultFor] = nil
	r.values[colStatus] = nil
	if kind == agents.ResultBlock {
		r.setText(colToolResultFor, block.CallID)
		r.setText(colStatus, status)
	}
	r.setAttributes(m, pathHash, i == len(m.Blocks)-1)
}

func partType(blockType string) string {
	switch blockType {
	case agents.ThinkingBlock, "redacted_thinking":
		return "reasoning"
	case agents.CallBlock, agents.ServerCallBlock:
		return "tool_call"
	case "web_search_tool_result":
		return agents.ResultBlock
	case "document":
		return "file"
	case "":
		return agents.TextBlock
	}
	return blockType
}

var usageKeys = [agents.TokenKinds]string{
	agents.CacheReadTokens: `"cache_read_tokens":`, agents.CacheWriteTokens: `"cache_write_tokens":`,
	agents.InputTokens: `"input_tokens":`, agents.OutputTokens: `"output_tokens":`,
	agents.ReasoningTokens: `"reasoning_tokens":`, agents.TotalTokens: `"total_tokens":`,
	agents.CacheWrite1hTokens: `"cache_write_1h_tokens":`,
}

func (r *row) setAttributes(m *agents.Message, pathHash string, isLastBlock bool) {
	text := appendQuoted(append(r.room(colAttributes), `{"client":{"name":`...), m.Client)
	if m.Version != "" {
		text = appendQuoted(append(text, `,"version":`...), m.Version)
	}
	text = append(text, '}')
	if m.Attributes != "" {
		text = appendKey(text, m.Attributes)
	}
	text = append(text, `,"gateway":{`...)
	if m.Hashed {
		text = append(text, `"identity_source":"gateway_fallback",`...)
	}
	text = appendQuoted(append(text, `"native_id":`...), m.Scope())
	text = appendQuoted(append(text, `,"source":"backfill","source_path_hash":`...), pathHash)
	text = append(text, '}')
	if isLastBlock && m.Usage.Given != 0 {
		text = append(text, `,"usage":{`...)
		for kind, key := range usageKeys {
			if m.Usage.Has(agents.TokenKind(kind)) {
				text = jsonwrite.AppendInt(appendKey(text, key), m.Usage.Counts[kind])
			}
		}
		text = append(text, '}')
	}
	r.set(colAttributes, append(text, '}'))
}

// stripDataURIs replaces the payload of each data:<type>;base64, URI.
func stripDataURIs(text string) string {
	const marker, maxTypeBytes = ";base64,", 255
	var stripped strings.Builder
	rest := text
	for {
		at := strings.Index(rest, marker)
		if at < 0 {
			break
		}
		lead := rest[max(at-maxTypeBytes-len("data:"), 0):at]
		isURI := strings.Contains(lead[strings.LastIndexAny(lead, " \t\r\n,")+1:], "data:")
		stripped.WriteString(rest[:at+len(marker)])
		rest = rest[at+len(marker):]
		after := strings.TrimLeft(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_-")
		if isURI && len(after) < len(rest) {
			stripped.WriteString("<stripped>")
			rest = after
		}
	}
	if stripped.Len() == 0 {
		return text
	}
	stripped.WriteString(rest)
	return stripped.String()
}
