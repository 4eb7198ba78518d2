package redact

import "strings"

// Exempt reports whether a column identifies or routes a row, so that its text
// is sent as it is. A credential's name is never exempt.
func Exempt(column string) bool {
	switch column {
	case "gateway_id", "session_id", "conversation_id", "user_id", "agent_id", "parent_thread_id",
		"message_id", "previous_message_id", "request_id", "prompt_id", "part_id",
		"tool_call_id", "tool_result_for", "event_id", "traceId", "spanId", "parentSpanId",
		"trace_id", "span_id", "parent_span_id",
		"provider_uuid", "parent_uuid", "logical_parent_uuid", "source_tool_assistant_uuid",
		"head_sha", "thinking_signature",
		"date", "timestamp", "observedTimestamp", "startTimestamp", "endTimestamp",
		"conversation_started_at", "message_created_at", "created_at", "updated_at",
		"event_timestamp", "event_time",
		"cwd", "repo_root", "client_name", "client_version", "entrypoint", "conversation_source",
		"provider", "model", "role", "part_type", "provider_type", "provider_subtype", "tool_name",
		"user_type", "caller_type", "attachment_type", "permission_mode", "hook_event":
		return true
	}
	return namesIdentity(column)
}

const identityWords wordList = "id uuid sha hash digest"

// namesIdentity judges a column that the catalog doesn't know by its last word. A credential's word makes an id or a
// hash a credential: secret_id, password_hash.
func namesIdentity(column string) bool {
	name := []byte(column)
	word, start := lastWord(name, len(name))
	return start+len(word) == len(name) && identityWords.has(word) && !credentialParts.hasPartOf(name[:start])
}

// CredentialName reports whether a column with this name is to be masked whole,
// under the rule CredentialField.
func CredentialName(column string) bool {
	name := []byte(column)
	return sharedIndex().mayHoldName(name) && kindOfKey(name) >= strongName || strings.EqualFold(column, "token")
}

// CredentialVariable reports whether an environment variable with this name holds a credential, as GITHUB_TOKEN and
// STRIPE_KEY do. PWD doesn't.
func CredentialVariable(name string) bool {
	kind := kindOfKey([]byte(name))
	isUpperCase := name == strings.ToUpper(name) // a script's $token or $pass is often something else
	return kind >= strongName || kind >= keyVariable && isUpperCase && name != "PWD" && name != "OLDPWD" && name != "PASS"
}
