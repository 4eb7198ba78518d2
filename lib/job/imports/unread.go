package imports

import (
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/added"
)

// UnreadSince returns when the oldest change that no run has read was made, for each added client that has
// one. It lists their folders and opens no transcript. State that can't be read is Load's to report.
func UnreadSince(state statefile.Dir) map[string]time.Time {
	list, _ := added.Load(state)
	if len(list) == 0 {
		return nil
	}
	offsets, err := OpenOffsets(state)
	if err != nil {
		return nil
	}
	defer offsets.Close()
	byPath := offsets.ByPath()
	oldest := map[string]time.Time{}
	for _, tree := range TreesOf(list) {
		client := tree.ClientOf("")
		files, _ := agents.List(tree.Source, tree.Root)
		for _, file := range files {
			since := file.Changed
			if i, known := byPath[tree.PathHash(file.Path)]; known {
				since = offsets.Entries[i].DueSince(file)
			}
			if !since.IsZero() && (oldest[client].IsZero() || since.Before(oldest[client])) {
				oldest[client] = since
			}
		}
	}
	return oldest
}

// DueSince returns since when a run has had reason to read the entry's file, or zero if it has none.
func (e *Entry) DueSince(file agents.File) time.Time {
	switch {
	case e.Stamp != file.Stamp:
		return file.Changed
	case e.Waiting && agents.IsIdle(file.Modified, time.Now()):
		return file.Changed.Add(agents.IdleAfter)
	}
	return time.Time{}
}
