package cache

// Content reads what the rows of a scan say, for finding the files that a session has touched. The zero
// value is ready, and serves one goroutine.
type Content struct {
	group                                            *RowGroup
	role, partType, tool, text, isSummary, startedAt *Field
}

// At prepares for a row.
func (c *Content) At(row *Row) {
	if row.Group == c.group {
		return
	}
	field := row.Group.Field
	*c = Content{
		group: row.Group, role: field("role"), partType: field("part_type"), tool: field("tool_name"),
		text: field("content_text"), isSummary: field("is_compact_summary"), startedAt: field("conversation_started_at"),
	}
}

// textOf reads a column, or the field of that name in a dataset that has no such column.
func (r *Row) textOf(field *Field, name string) []byte {
	switch {
	case field != nil:
		return field.Values.Bytes(r.Index)
	case r.extra != nil && r.Origin.Session != "":
		return []byte(r.extraField(name).Str)
	}
	return nil
}

// Role returns the row's role, or nil.
func (c *Content) Role(row *Row) []byte { return row.textOf(c.role, "role") }

// PartType returns the row's part_type, or nil.
func (c *Content) PartType(row *Row) []byte { return row.textOf(c.partType, "part_type") }

// Tool returns the row's tool_name, or nil.
func (c *Content) Tool(row *Row) []byte { return row.textOf(c.tool, "tool_name") }

// Text returns the row's content_text, or nil.
func (c *Content) Text(row *Row) []byte { return row.textOf(c.text, "content_text") }

// IsSummary reports whether the row is flagged as a compaction's summary.
func (c *Content) IsSummary(row *Row) bool {
	if c.isSummary == nil {
		return false
	}
	flag := c.isSummary.Values.Bytes(row.Index)
	return len(flag) > 0 && flag[0] != 0
}

// StartedAt returns when the row says that its conversation began, in microseconds.
func (c *Content) StartedAt(row *Row) (micros int64, isKnown bool) {
	if c.startedAt == nil {
		return 0, false
	}
	return c.startedAt.Values.Int64(row.Index)
}
