package claude

import (
	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/format/jsonscan"
)

// line holds the fields of a line that are of use, as they stand in it. The rest is skipped,
// and so is toolUseResult: it is a second copy of a tool's result, which can hold whole files.
type line struct {
	kind, subtype, session, cwd, branch, version, entrypoint, userType, permission, agent, sidechain jsonscan.Value
	uuid, parent, logicalParent, sourceTool, request, prompt, timestamp, forkedFrom, mcpServer       jsonscan.Value
	isCompactSummary, compactMetadata, attachment, attachmentType                                    jsonscan.Value
	plan, title, totals, parentSession, notice, mcpTool                                              jsonscan.Value

	givenRole, responseID, model, usage, content jsonscan.Value // of the message
	parts                                        []part         // of content, if that is a list
	queued                                       bool           // content is a prompt that was typed during a turn
	role                                         string         // "" unless the line is a message
	progress                                     []part         // of a subagent's message that the line repeats
}

type part struct {
	kind, text, thinking, data, id, name, input, caller, signature, callID, content, isError jsonscan.Value
}

func (l *line) parse(record []byte) bool {
	clear(l.parts) // which would keep a long line in memory
	clear(l.progress)
	*l = line{parts: l.parts[:0], progress: l.progress[:0]}
	s := lines.Object(record)
	if s == nil {
		return false
	}
	for key := range s.Members() {
		if field := l.field(key); field != nil {
			*field = s.Value()
		} else if string(key) == "message" {
			l.parseMessage(s)
		} else if string(key) == "data" {
			l.parseProgress(s)
		}
	}
	l.attachmentType = l.attachment.Get("type")
	if l.attachmentType.Is("queued_command") {
		mode := l.attachment.Get("commandMode")
		l.queued = mode.IsNull() || mode.Is("prompt")
		l.parseContent(jsonscan.New(l.attachment.Get("prompt")))
	}
	l.role = l.roleOfMessage()
	return s.Done()
}

// parseProgress finds the content of a line within the line, however deeply that is wrapped.
func (l *line) parseProgress(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "message":
			l.parseProgress(s)
		case "content":
			l.progress = parseParts(l.progress, s)
		}
	}
}

func (l *line) field(key []byte) *jsonscan.Value {
	switch string(key) {
	case "type":
		return &l.kind
	case "sessionId":
		return &l.session
	case "cwd", "relocatedCwd":
		return &l.cwd
	case "gitBranch":
		return &l.branch
	case "version":
		return &l.version
	case "entrypoint":
		return &l.entrypoint
	case "userType":
		return &l.userType
	case "agentId":
		return &l.agent
	case "isSidechain":
		return &l.sidechain
	case "uuid":
		return &l.uuid
	case "parentUuid":
		return &l.parent
	case "timestamp":
		return &l.timestamp
	}
	return l.occasionalField(key)
}

func (l *line) occasionalField(key []byte) *jsonscan.Value {
	switch string(key) {
	case "subtype":
		return &l.subtype
	case "permissionMode":
		return &l.permission
	case "logicalParentUuid":
		return &l.logicalParent
	case "sourceToolAssistantUUID":
		return &l.sourceTool
	case "requestId":
		return &l.request
	case "promptId":
		return &l.prompt
	case "forkedFrom":
		return &l.forkedFrom
	case "attributionMcpServer":
		return &l.mcpServer
	case "attributionMcpTool":
		return &l.mcpTool
	case "isCompactSummary":
		return &l.isCompactSummary
	case "compactMetadata":
		return &l.compactMetadata
	case "attachment":
		return &l.attachment
	case "planContent":
		return &l.plan
	case "aiTitle", "customTitle":
		return &l.title
	case "modelUsage":
		return &l.totals
	case "parentSessionId":
		return &l.parentSession
	case "content":
		return &l.notice
	}
	return nil
}

func (l *line) parseMessage(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "role":
			l.givenRole = s.Value()
		case "id":
			l.responseID = s.Value()
		case "model":
			l.model = s.Value()
		case "usage":
			l.usage = s.Value()
		case "content":
			l.parseContent(s)
		}
	}
}

func (l *line) parseContent(s *jsonscan.Scanner) {
	start := s.Offset()
	l.parts = parseParts(l.parts[:0], s)
	l.content = s.Since(start)
}

func parseParts(parts []part, s *jsonscan.Scanner) []part {
	for range s.Elements() {
		parts = append(parts, part{})
		parts[len(parts)-1].parse(s)
	}
	return parts
}

func (p *part) parse(s *jsonscan.Scanner) {
	if s.Peek() == '"' {
		p.text = s.Value()
		return
	}
	for key := range s.Members() {
		switch string(key) {
		case "type":
			p.kind = s.Value()
		case "text":
			p.text = s.Value()
		case "thinking":
			p.thinking = s.Value()
		case "data":
			p.data = s.Value()
		case "id":
			p.id = s.Value()
		case "name":
			p.name = s.Value()
		case "input":
			p.input = s.Value()
		case "caller":
			p.caller = s.Value()
		case "signature":
			p.signature = s.Value()
		case "tool_use_id":
			p.callID = s.Value()
		case "content":
			p.content = s.Value()
		case "is_error":
			p.isError = s.Value()
		}
	}
}

// roleOfMessage goes by the line's type too: other kinds of line hold copies of what was sent to the model.
func (l *line) roleOfMessage() string {
	rightKind := l.queued || l.kind.IsNull() || l.kind.Is("user") || l.kind.Is("assistant") || l.kind.Is("system")
	hasContent := l.content.IsString() || l.content.IsArray()
	hasSession := l.session.IsString() && len(l.session) > len(`""`) && len(l.session) <= agents.MaxJudgedBytes
	switch {
	case !rightKind || !hasContent || !hasSession:
		return ""
	case l.queued || l.givenRole.Is("user"):
		return "user"
	case len(l.givenRole) > len(`""`) && l.givenRole.IsString():
		return agents.Name(l.givenRole, "assistant")
	case l.kind.Is("user") || l.kind.Is("assistant"):
		return l.kind.Text()
	}
	return ""
}

func (l *line) isMessage() bool { return l.role != "" }

func (l *line) isResponse() bool { return l.role == "assistant" }

// origin returns the session from which a fork copied the line, or "".
func (l *line) origin() string { return agents.Name(l.forkedFrom.Get("sessionId"), "") }

// continuesCopy reports whether the line is within the copy with which a fork subagent begins: that of the
// response which started it. wasCopying is the answer for the line before.
func (l *line) continuesCopy(wasCopying bool) bool {
	return l.kind.Is("fork-context-ref") || wasCopying && l.role != "user"
}

func (l *line) givesNoRow() bool {
	switch string(l.kind) {
	case `"system"`, `"progress"`, `"attachment"`, `"summary"`, `"queue-operation"`, `"file-history-snapshot"`:
		return true
	}
	return false
}

func (l *line) blocks() []agents.Block {
	if text := l.content.Text(); text != "" {
		return []agents.Block{agents.TextOf(agents.TextBlock, text)}
	}
	blocks := make([]agents.Block, len(l.parts))
	for i := range l.parts {
		blocks[i] = l.parts[i].block()
	}
	return blocks
}

func (p *part) block() agents.Block {
	var block agents.Block
	switch kind := agents.Name(p.kind, agents.ResultBlock); kind {
	case agents.ThinkingBlock:
		block = agents.TextOf(kind, p.thinking.Text())
		block.Signature = p.signature.Text()
	case "redacted_thinking":
		block = agents.TextOf(kind, p.data.Text())
		block.Signature = p.signature.Text()
	case agents.CallBlock, agents.ServerCallBlock:
		block = agents.CallOf(p.id.Text(), p.name.Text(), p.input)
		block.Type = kind
		block.Caller = agents.Name(p.caller.Get("type"), "direct")
	case agents.ResultBlock, "web_search_tool_result":
		block = agents.TextOf(kind, agents.JoinTexts(p.content))
		if p.content.IsString() {
			block = agents.Block{Type: kind, Text: p.content.Text(), HasText: true}
		}
		block.CallID = p.callID.Text()
	default:
		block = agents.TextOf(kind, p.text.Text())
	}
	block.IsError = p.isError.IsTrue()
	return block
}

// appendBlocks appends the line's own list of blocks, for the hash of a line with no uuid.
func (l *line) appendBlocks(dst []byte) []byte {
	separator := ""
	dst = append(dst, '[')
	for block := range l.content.Elements() {
		dst = jsonscan.AppendAsJavaScript(append(dst, separator...), block, jsonscan.Sorted, "cache_control", "caller")
		separator = ","
	}
	return append(dst, ']')
}
