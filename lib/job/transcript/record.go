package transcript

import (
	"context"

	"hypkit/lib/agents"
)

// outcome is what came of reading a file.
type outcome struct {
	agents.Stop
	counts     map[string]*Counts // by client
	damagedFor string             // the client to name it to, if it had damaged lines
	err        error
}

// recorder takes what a source finds in one file.
type recorder struct {
	*worker
	task     *task
	out      *outcome
	pathHash string

	lastSession string // and lastPlace: the last that policy was told of
	lastPlace   agents.Place
}

func (w *worker) readFile(ctx context.Context, t *task) *outcome {
	out := &outcome{counts: map[string]*Counts{}}
	r := &recorder{worker: w, task: t, out: out, pathHash: agents.ShortHash([]byte(t.Path))}
	source := t.tree.source
	from := agents.Start{Path: t.Path, Others: w.round.plan.files[source.Format()]}
	if t.resume >= 0 {
		from.Bookmark = w.round.offsets.Bookmark(&w.round.offsets.Entries[t.resume])
	}
	out.Stop, out.err = source.Read(from, func(log *agents.Log) bool {
		r.take(log)
		return w.err == nil && ctx.Err() == nil && !w.round.isFull()
	})
	r.countFile()
	return out
}

// take goes through a log in the order in which it was written, and empties it.
func (r *recorder) take(log *agents.Log) {
	facts := log.Facts
	for i := range log.Messages {
		for ; len(facts) > 0 && facts[0].After <= i; facts = facts[1:] {
			r.noteFact(&facts[0])
		}
		r.takeMessage(&log.Messages[i], log.Waiting)
	}
	for i := range facts {
		r.noteFact(&facts[i])
	}
	log.Clear()
}

func (r *recorder) takeMessage(message *agents.Message, waits bool) {
	rows := int64(len(message.Blocks))
	r.round.room.Add(-max(rows, 1))
	message.Place = r.locate(message.Place)
	r.notePlace(message.Session, message.Place, message.Time)
	switch {
	case !r.isWanted(message):
		r.noteLeftOut(message)
	case waits:
		r.countsOf(message.Client).Waiting += rows
		r.noteLeftOut(message)
	case r.round.facts.isIgnored(message.Session):
		r.countsOf(message.Client).Ignored += rows
		r.noteLeftOut(message)
	default:
		r.record(message)
	}
}

// isWanted reports whether the message gives rows, is of an added client, and is not before its --since.
func (r *recorder) isWanted(message *agents.Message) bool {
	if message.Replayed || len(message.Blocks) == 0 || message.Cwd == "" {
		return false
	}
	since, taken := r.task.tree.taken[message.Client]
	return taken && (since.IsZero() || r.timeOf(message) >= since.UnixMicro())
}

// timeOf dates a message by its line, else by the start of its conversation, else by the clock.
func (r *recorder) timeOf(message *agents.Message) int64 {
	switch {
	case message.Time != 0:
		return message.Time
	case message.Started != 0:
		return message.Started
	}
	return r.round.plan.began.UnixMicro()
}

// record adds a row for each block that the round has not had.
func (r *recorder) record(message *agents.Message) {
	message.Time = r.timeOf(message)
	r.row.setMessage(message)
	made := 0
	for i := range message.Blocks {
		isFirst := r.round.claim(r.task, r.row.setPartID(message, i))
		if isFirst {
			r.row.setBlock(message, i, r.pathHash)
			r.addRow()
			made++
		}
	}
	counts := r.countsOf(message.Client)
	counts.Rows += int64(made)
	counts.Duplicates += int64(len(message.Blocks) - made)
	if made > 0 {
		r.newest[message.Session] = max(r.newest[message.Session], message.Time)
	}
	if made < len(message.Blocks) {
		r.noteLeftOut(message)
	}
}

// countFile adds the counts that no one row gives.
func (r *recorder) countFile() {
	stop := &r.out.Stop
	client := r.task.tree.clientOf(stop.Client)
	if client == "" || stop.Bookmark == nil {
		return
	}
	counts := r.countsOf(client)
	counts.add(&Counts{
		DamagedLines: stop.DamagedLines, Unplaced: stop.Unplaced, newBytes: stop.NewBytes, understood: stop.Understood,
	})
	if stop.Finished {
		counts.Files++
	}
	if stop.DamagedLines > 0 {
		r.out.damagedFor = client
	}
}

func (r *recorder) countsOf(client string) *Counts {
	if r.out.counts[client] == nil {
		r.out.counts[client] = &Counts{}
	}
	return r.out.counts[client]
}
