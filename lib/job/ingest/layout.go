package ingest

import (
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
)

// layout says where each field of a dataset's rows goes in a segment.
type layout struct {
	dataset    *catalog.Dataset
	columns    []catalog.Column // the dataset's, then the copies, then the time
	fields     []string         // the field that fills each column but the time
	index      map[string]int   // of fields, in lower case
	judged     []bool           // by column
	timeFields []string         // that may date a row if no column does, in lower case and in order of preference
	ownTimes   int              // how many of those are the dataset's own, and so must be readable
	now        int64

	// Columns, or -1 for one that the dataset lacks.
	cwd, session, remote, parentThread, thread, partID, messageID, parentID, datedBy int
}

// judgedFields decide whether a row may leave, so a value that the rules can't read is refused.
var judgedFields = []string{"client_name", "entrypoint", "cwd", "session_id", "git_remote", "repo_root"}

func newLayout(dataset *catalog.Dataset, now int64) *layout {
	l := &layout{dataset: dataset, columns: segment.Columns(dataset), index: map[string]int{}, now: now}
	for i, column := range l.columns[:len(l.columns)-1] {
		name := strings.TrimPrefix(column.Name, cache.HiddenPrefix)
		l.fields = append(l.fields, name)
		l.judged = append(l.judged, slices.Contains(judgedFields, name))
		l.index[strings.ToLower(name)] = i
	}
	l.cwd = slices.Index(l.fields, "cwd")
	l.session = slices.Index(l.fields, "session_id")
	l.remote = slices.Index(l.fields, "git_remote")
	l.parentThread = slices.Index(l.fields, "parent_thread_id")
	l.thread = slices.Index(l.fields, "conversation_id")
	l.parentID = slices.Index(l.fields, "parent_uuid")
	l.partID = slices.Index(l.fields, "part_id")
	l.messageID = slices.Index(l.fields, "message_id")
	l.datedBy = slices.Index(l.fields, dataset.TimeColumn)
	if l.datedBy < 0 {
		for _, name := range dataset.TimeFields() {
			l.timeFields = append(l.timeFields, strings.ToLower(name))
		}
	}
	l.ownTimes = len(l.timeFields)
	for _, name := range catalog.AnyTimeFields {
		if !slices.Contains(l.timeFields, name) {
			l.timeFields = append(l.timeFields, name)
		}
	}
	return l
}
