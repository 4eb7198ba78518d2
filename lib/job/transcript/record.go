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
		f.round.room.Add(-int64(max(len(message.Blocks), 1)))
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
	ignored, isOpenCodes := f.round.facts.about(message.Session)
	if ignored && !beforeIgnore {
		f.countsOf(message.Client).Ignored += int64(len(message.Blocks))
		return false
	}
	if isOpenCodes {
		message.Client = openCode
	}
	message.Time = f.timeOf(message)
	f.worker.row.setMessage(message, index, previous)
	made := f.addBlocks(message)
	counts := f.countsOf(f.round.readAs(message.Client))
	counts.Rows += int64(made)
	counts.Duplicates += int64(len(message.Blocks) - made)
	if made > 0 {
		staged := f.worker.staged[message.Session]
		staged.latest = max(staged.latest, message.Time)
		staged.asOwnClient = staged.asOwnClient || !isOpenCodes
		f.worker.staged[message.Session] = staged
	}
	return made == len(message.Blocks)
}

// isWanted reports whether the message is of an added client, and not before that client's --since.
func (f *fileReader) isWanted(message *reader.Message) bool {
	since, taken := f.task.tree.taken[message.Client]
	return taken && (since.IsZero() || f.timeOf(message) >= since.UnixMicro())
}

// timeOf dates a message by its line, else by the start of its conversation, else by the clock.
func (f *fileReader) timeOf(message *reader.Message) int64 {
	switch {
	case message.Time != 0:
		return message.Time
	case message.Started != 0:
		return message.Started
	}
	return f.round.plan.began.UnixMicro()
}

// addBlocks adds a row for each block that the round has not had, and returns how many.
func (f *fileReader) addBlocks(message *reader.Message) (made int) {
	for i := range message.Blocks {
		isFirst := f.round.claim(f.task, f.worker.row.setPartID(message, i))
		if isFirst {
			f.worker.row.setBlock(message, i, f.host.pathHash)
			f.worker.addRow()
			made++
		}
	}
	return made
}

// noteLeftOut tells policy of a message that is in no row, since sessions that share one are one.
func (f *fileReader) noteLeftOut(message *reader.Message) {
	f.worker.notes.Message(message.Session, []byte(message.ID))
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
