package transcript

import (
	"hypkit/lib/job/transcript/reader"
)

// openCode is the client of the Claude sessions that OpenCode drove.
const openCode = "opencode"

// recordHeld makes rows of the held messages, which are final.
func (f *fileReader) recordHeld() {
	for i := range f.log.Held {
		message := &f.log.Held[i]
		f.mark.Client = message.Client
		f.room.Add(-int64(max(len(message.Blocks), 1)))
		recorded := f.record(message, i < f.host.keepCount && message.Session == f.host.keepSession)
		if !recorded {
			f.noteLeftOut(message)
		}
	}
	f.log.Clear()
	f.host.keepCount = 0
}

// record makes a message's rows, unless they are to be left out, and reports whether it made all.
// beforeIgnore says that it came before its session's first line under an ignore directory.
func (f *fileReader) record(message *reader.Message, beforeIgnore bool) bool {
	if message.Replayed {
		return false
	}
	index, previous := f.mark.History.follow(message)
	if len(message.Blocks) == 0 || !f.isWanted(message) {
		return false
	}
	if message.Cwd == "" {
		f.countUnplaced()
		return false
	}
	ignored, isOpenCodes := f.facts.about(message.Session)
	if ignored && !beforeIgnore {
		f.countsOf(message.Client).Ignored += int64(len(message.Blocks))
		return false
	}
	if isOpenCodes {
		message.Client = openCode
	}
	f.row.setMessage(message, index, previous)
	made := f.addBlocks(message)
	counts := f.countsOf(f.readAs(message.Client))
	counts.Rows += int64(made)
	counts.Duplicates += int64(len(message.Blocks) - made)
	if made > 0 {
		staged := f.staged[message.Session]
		f.staged[message.Session] = stagedSession{max(staged.latest, message.Time), staged.asOwnClient || !isOpenCodes}
	}
	return made == len(message.Blocks)
}

// isWanted reports whether the message is of an added client, and not before that client's --since.
// It dates the message: by its line, else by the start of its conversation, else by the clock.
func (f *fileReader) isWanted(message *reader.Message) bool {
	if message.Time == 0 {
		message.Time = message.Started
	}
	if message.Time == 0 {
		message.Time = f.plan.began.UnixMicro()
	}
	since, taken := f.tree.taken[message.Client]
	return taken && (since.IsZero() || message.Time >= since.UnixMicro())
}

// addBlocks adds a row for each block that the round has not had, and returns how many.
func (f *fileReader) addBlocks(message *reader.Message) (made int) {
	for i := range message.Blocks {
		isFirst := f.claim(f.task, f.row.setPartID(message, i))
		if isFirst {
			f.row.setBlock(message, i, f.host.pathHash)
			f.addRow()
			made++
		}
	}
	return made
}

// noteLeftOut tells policy of a message that is in no row, since sessions that share one are one.
func (f *fileReader) noteLeftOut(message *reader.Message) {
	f.notes.Message(message.Session, []byte(message.ID))
}

// noteHeld tells policy of the messages that are left for a later run.
func (f *fileReader) noteHeld() {
	for i := range f.log.Held {
		f.mark.Client = f.log.Held[i].Client
		f.noteLeftOut(&f.log.Held[i])
	}
}

func (f *fileReader) countWaiting() {
	for i := range f.log.Held {
		if message := &f.log.Held[i]; !message.Replayed && f.isWanted(message) {
			f.countsOf(message.Client).Waiting += int64(len(message.Blocks))
		}
	}
}

// countUnplaced counts the file's session as one whose directory can't be told, once.
func (f *fileReader) countUnplaced() {
	if !f.mark.Unplaced {
		f.mark.Unplaced = true
		f.perFile.Unplaced++
	}
}
