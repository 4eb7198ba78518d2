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
	blockedBy  string             // a file that policy can't open, for which some lines wait
	err        error
}

// recorder takes what a source finds in one file.
type recorder struct {
	*worker
	task     *task
	out      *outcome
	pathHash string
	retells  bool            // policy is told of the lines that are recorded, too
	blocked  map[string]bool // the sessions that wait

	lastSession string // and lastPlace: the last that policy was told of
	lastPlace   agents.Place
}

func (w *worker) readFile(ctx context.Context, t *task) *outcome {
	out := &outcome{counts: map[string]*Counts{}}
	r := &recorder{worker: w, task: t, out: out, pathHash: agents.ShortHash([]byte(t.Path))}
	r.retells = w.round.isBehind(t.tree.Tree)
	r.blocked = map[string]bool{}
	out.Stop, out.err = t.tree.Source.Read(w.round.startOf(t.history), func(log *agents.Log) bool {
		r.take(log)
		return w.err == nil && ctx.Err() == nil && !w.round.isFull()
	})
	r.countFile()
	return out
}

func (r *run) startOf(h *history) agents.Start {
	from := agents.Start{Path: h.Path, Bookmark: h.unsaved, Beside: r.readBeside, HistoriesOf: r.historiesOf}
	from.Others = r.plan.files[h.tree.Source.Format()]
	if h.unsaved == nil && h.resume >= 0 {
		entry := &r.offsets.Entries[h.resume]
		from.Bookmark = r.offsets.Bookmark(entry)
		from.Again = entry.Again
	}
	return from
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
	r.noteWorkDirs(message)
	message.Time = r.timeOf(message)
	isRecorded := false
	switch {
	case !r.isWanted(message):
	case waits || r.blocked[message.Session]:
		r.countsOf(message.Client).Waiting += rows
	case r.round.facts.isIgnored(message.Session):
		r.countsOf(message.Client).Ignored += rows
	case r.hasFormerRows(message):
		r.countsOf(message.Client).Duplicates += rows
	default:
		isRecorded = r.record(message)
	}
	if !isRecorded || r.retells {
		r.noteMessage(message)
	}
}

// isWanted reports whether the message gives rows, is of an added client, and is not before its --since.
func (r *recorder) isWanted(message *agents.Message) bool {
	if message.Replayed || len(message.Blocks) == 0 || message.Cwd == "" {
		return false
	}
	since, taken := r.task.tree.Taken[message.Client]
	return taken && (since.IsZero() || message.Time >= since.UnixMicro())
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

// record adds a row for each block that the round has not had, and reports whether that was all of them.
func (r *recorder) record(message *agents.Message) bool {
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
	if made > 0 && message.Time >= r.newest[message.Session].micros {
		r.newest[message.Session] = newestRow{message.Time, message.Client, placeForPolicy(message.Place)}
	}
	return made == len(message.Blocks)
}

// countFile adds the counts that no one row gives.
func (r *recorder) countFile() {
	stop := &r.out.Stop
	client := r.task.tree.ClientOf(stop.Client)
	if client == "" || stop.Bookmark == nil {
		return
	}
	if r.out.blockedBy != "" { // it is read again, and counted then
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
