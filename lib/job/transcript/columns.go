package transcript

import (
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
)

// columns are a message segment's, less the extra fields that follow them.
var columns = messageColumns()

func messageColumns() []catalog.Column {
	dataset, _ := catalog.Lookup(catalog.Messages)
	return segment.Columns(dataset)
}

func column(name string) int {
	return slices.IndexFunc(columns, func(c catalog.Column) bool { return c.Name == name })
}

// The columns that an import fills.
var (
	colGatewayID               = column("gateway_id")
	colSchemaVersion           = column("schema_version")
	colSessionID               = column("session_id")
	colConversationID          = column("conversation_id")
	colProvider                = column("provider")
	colModel                   = column("model")
	colConversationStartedAt   = column("conversation_started_at")
	colConversationSource      = column("conversation_source")
	colClientName              = column("client_name")
	colCwd                     = column("cwd")
	colGitBranch               = column("git_branch")
	colGitRemote               = column("git_remote")
	colHeadSHA                 = column("head_sha")
	colRepoRoot                = column("repo_root")
	colClientVersion           = column("client_version")
	colEntrypoint              = column("entrypoint")
	colUserType                = column("user_type")
	colPermissionMode          = column("permission_mode")
	colIsSidechain             = column("is_sidechain")
	colAgentID                 = column("agent_id")
	colParentThreadID          = column("parent_thread_id")
	colMessageID               = column("message_id")
	colPreviousMessageID       = column("previous_message_id")
	colProviderUUID            = column("provider_uuid")
	colParentUUID              = column("parent_uuid")
	colLogicalParentUUID       = column("logical_parent_uuid")
	colSourceToolAssistantUUID = column("source_tool_assistant_uuid")
	colRequestID               = column("request_id")
	colPromptID                = column("prompt_id")
	colMessageIndex            = column("message_index")
	colMessageCreatedAt        = column("message_created_at")
	colRole                    = column("role")
	colPartID                  = column("part_id")
	colPartIndex               = column("part_index")
	colPartType                = column("part_type")
	colProviderType            = column("provider_type")
	colProviderSubtype         = column("provider_subtype")
	colContentText             = column("content_text")
	colToolName                = column("tool_name")
	colToolCallID              = column("tool_call_id")
	colToolArgs                = column("tool_args")
	colCallerType              = column("caller_type")
	colToolResultFor           = column("tool_result_for")
	colThinkingSignature       = column("thinking_signature")
	colIsError                 = column("is_error")
	colIsCompactSummary        = column("is_compact_summary")
	colCompactMetadata         = column("compact_metadata")
	colStatus                  = column("status")
	colAttributes              = column("attributes")
	colRawFrame                = column("raw_frame")
	colDate                    = column("date")
	colTime                    = column(cache.TimeColumn)
)
