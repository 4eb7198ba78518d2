package catalog

var messageColumns = []Column{
	{"gateway_id", String}, {"schema_version", Int32}, {"session_id", String},
	{"conversation_id", String}, {"user_id", String}, {"provider", String},
	{"model", String}, {"system_text", String}, {"tools", JSON},
	{"conversation_started_at", Timestamp}, {"conversation_source", String}, {"client_name", String},
	{"cwd", String}, {"git_branch", String}, {"git_remote", String},
	{"head_sha", String}, {"repo_root", String}, {"client_version", String},
	{"entrypoint", String}, {"user_type", String}, {"permission_mode", String},
	{"is_sidechain", Boolean}, {"agent_id", String}, {"parent_thread_id", String},
	{"message_id", String}, {"previous_message_id", JSON}, {"provider_uuid", String},
	{"parent_uuid", String}, {"logical_parent_uuid", String}, {"source_tool_assistant_uuid", String},
	{"request_id", String}, {"prompt_id", String}, {"message_index", Int32},
	{"message_created_at", Timestamp}, {"role", String}, {"part_id", String},
	{"part_index", Int32}, {"part_type", String}, {"provider_type", String},
	{"provider_subtype", String}, {"content_text", String}, {"tool_name", String},
	{"tool_call_id", String}, {"tool_args", JSON}, {"caller_type", String},
	{"tool_result_for", String}, {"thinking_signature", String}, {"attachment_type", String},
	{"hook_event", String}, {"is_error", Boolean}, {"is_compact_summary", Boolean},
	{"compact_metadata", JSON}, {"status", JSON}, {"attributes", JSON},
	{"raw_frame", JSON}, {"date", String},
}

// SeldomRepeated names the columns in which most rows have a value of their own.
var SeldomRepeated = []string{
	"message_id", "previous_message_id", "provider_uuid", "parent_uuid", "source_tool_assistant_uuid", "part_id",
	"content_text", "tool_call_id", "tool_args", "tool_result_for", "thinking_signature", "raw_frame", "body", "spanId",
}

var logColumns = []Column{
	{"serviceName", String}, {"timestamp", Timestamp}, {"observedTimestamp", Timestamp},
	{"severityNumber", Int32}, {"severityText", String}, {"body", JSON},
	{"traceId", String}, {"spanId", String}, {"flags", Int32},
	{"droppedAttributesCount", Int32}, {"resource", JSON}, {"scope_name", String},
	{"scope_version", String}, {"scope_attributes", JSON}, {"attributes", JSON},
}

var metricColumns = []Column{
	{"serviceName", String}, {"metricName", String}, {"description", String},
	{"unit", String}, {"metricType", String}, {"aggregationTemporality", Int32},
	{"isMonotonic", Boolean}, {"startTimestamp", Timestamp}, {"timestamp", Timestamp},
	{"flags", Int32}, {"value", Double}, {"valueInt", Int64},
	{"valueType", String}, {"count", Int64}, {"sum", Double},
	{"min", Double}, {"max", Double}, {"bucketCounts", JSON},
	{"explicitBounds", JSON}, {"scale", Int32}, {"zeroCount", Int64},
	{"zeroThreshold", Double}, {"positive", JSON}, {"negative", JSON},
	{"quantileValues", JSON}, {"exemplars", JSON}, {"resource", JSON},
	{"scope_name", String}, {"scope_version", String}, {"scope_attributes", JSON},
	{"metadata", JSON}, {"attributes", JSON},
}

var traceColumns = []Column{
	{"serviceName", String}, {"traceId", String}, {"spanId", String},
	{"parentSpanId", String}, {"name", String}, {"kind", Int32},
	{"traceState", String}, {"startTimestamp", Timestamp}, {"endTimestamp", Timestamp},
	{"durationMs", Double}, {"flags", Int32}, {"droppedAttributesCount", Int32},
	{"droppedEventsCount", Int32}, {"droppedLinksCount", Int32}, {"status", JSON},
	{"resource", JSON}, {"scope_name", String}, {"scope_version", String},
	{"scope_attributes", JSON}, {"attributes", JSON}, {"events", JSON},
	{"links", JSON},
}
