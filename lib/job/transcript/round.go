package transcript

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"hypkit/lib/agents"
	"hypkit/lib/base/catalog"
	"hypkit/lib/cache"
	"hypkit/lib/cache/segment"
	"hypkit/lib/privacy/sessions"
)

// A round ends when it has handled about defaultRoundSize rows, which bounds what it keeps of their ids.
// A file counts as fileWeight rows, for its bookmark and for what policy notes of its session.
const (
	defaultRoundSize = 80_000
	fileWeight       = 12
)

// round reads files in parallel into one batch.
type round struct {
	*run
	batch *segment.Draft
	tasks []*task
	next  atomic.Int64 // the first task that no worker has taken
	room  atomic.Int64 // rows left

	filesBefore int // read by earlier rounds

	mu       sync.Mutex
	owners   map[xxh3.Uint128]int32 // by part id: the task that made the row
	allNotes sessions.Notes         // of all workers, once they have ended
	newest   map[string]newestRow   // likewise, by session
	stale    bool                   // rows were made that later lines contradict
}

// task is the reading of one file in a round.
type task struct {
	*history
	rank    int32
	begun   chan struct{} // closed once this and all earlier tasks have claimed a row, or ended
	ended   chan struct{}
	outcome *outcome // nil if the round ended first
}

// readRound reads and commits some of the histories, and returns those that are left.
func (r *run) readRound(ctx context.Context, histories []*history) ([]*history, error) {
	dataset, _ := catalog.Lookup(catalog.Messages)
	batch, err := segment.NewDraft(r.State, dataset, r.DryRun)
	if err != nil {
		return nil, err
	}
	defer batch.Close()
	round := &round{run: r, batch: batch, owners: map[xxh3.Uint128]int32{}, newest: map[string]newestRow{}}
	round.filesBefore = len(r.plan.changed) - len(histories)
	fitting := min(len(histories), defaultRoundSize/fileWeight)
	if err := round.read(ctx, histories[:fitting]); err != nil {
		return nil, err
	}
	if round.stale {
		return histories, nil // the facts are kept, so the next round makes the right rows
	}
	if err := round.commit(ctx); err != nil {
		return nil, err
	}
	return append(round.remember(), histories[fitting:]...), nil
}

func (r *round) read(ctx context.Context, histories []*history) error {
	r.room.Store(defaultRoundSize)
	if r.RoundSize > 0 {
		r.room.Store(r.RoundSize)
	}
	for i, history := range histories {
		r.tasks = append(r.tasks, &task{
			history: history, rank: int32(i), begun: make(chan struct{}), ended: make(chan struct{}),
		})
	}
	workers := make([]*worker, min(cache.Workers(), len(histories)))
	group, ctx := errgroup.WithContext(ctx)
	for i := range workers {
		workers[i] = newWorker(r)
		group.Go(func() error { return workers[i].work(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.owners = nil // the commit needs the memory
	clear(r.facts.asked)
	for _, w := range workers {
		r.allNotes.Merge(&w.notes)
		w.notes = sessions.Notes{}
		for session, row := range w.newest {
			if row.micros >= r.newest[session].micros {
				r.newest[session] = row
			}
		}
	}
	r.stale = r.facts.contradict(r.newest)
	return r.facts.err
}

func (r *round) isFull() bool { return r.room.Load() <= 0 }

// take returns the next task, or nil if the round is over.
func (r *round) take() *task {
	if r.isFull() {
		return nil
	}
	i := int(r.next.Add(1)) - 1
	if i >= len(r.tasks) {
		return nil
	}
	r.room.Add(-fileWeight)
	if r.Progress != nil {
		r.Progress(r.filesBefore+i, len(r.plan.changed))
	}
	return r.tasks[i]
}

// claim reports whether a task is the first to come to a part id.
//
// A fork begins with its parent's messages, and the two may be read at once. So tasks make their first
// claims in order, and one that meets an earlier task's row waits for that task to end. The parent then
// gets all the rows that they share. A task waits only for earlier ones, so none waits for ever.
func (r *round) claim(t *task, partID []byte) bool {
	if !t.hasBegun() {
		r.awaitTurn(t)
		defer close(t.begun)
	}
	key := xxh3.Hash128(partID)
	r.mu.Lock()
	owner, claimed := r.owners[key]
	if !claimed {
		r.owners[key] = t.rank
	}
	r.mu.Unlock()
	if claimed && owner < t.rank {
		<-r.tasks[owner].ended
	}
	return !claimed
}

func (r *round) awaitTurn(t *task) {
	if t.rank > 0 {
		<-r.tasks[t.rank-1].begun
	}
}

func (t *task) hasBegun() bool {
	select {
	case <-t.begun:
		return true
	default:
		return false
	}
}

func (r *round) end(t *task) {
	if !t.hasBegun() {
		r.awaitTurn(t)
		close(t.begun)
	}
	close(t.ended)
}

// commit stores the notes and the rows, and adds the round's counts to the result.
func (r *round) commit(ctx context.Context) error {
	counts := r.counts()
	r.noteDriven(&r.allNotes)
	committed, err := r.batch.Commit(ctx, segment.CommitOptions{
		DropPruned: true,
		OnDuplicate: func(row segment.Duplicate) {
			r.allNotes.Message(string(row.Session), row.MessageID)
			count := counts[string(row.Client)]
			count.Rows--
			count.Duplicates++
		},
		Guard: func(publish func() error) error {
			if err := r.checkReview(ctx, counts); err != nil {
				return err
			}
			if err := r.openReview(ctx); err != nil {
				return err
			}
			return r.policy.Commit(ctx, &r.allNotes, publish)
		},
	})
	if err == nil && r.DryRun { // in which no Guard is called
		err = r.checkReview(ctx, counts)
	}
	if err != nil {
		return err
	}
	for id, count := range counts {
		r.result.Client(id).add(count)
	}
	r.result.Rows += committed.Rows
	r.result.Warnings = append(r.result.Warnings, committed.Warnings...)
	return nil
}

// counts sums the tasks' counts, by client.
func (r *round) counts() map[string]*Counts {
	counts := map[string]*Counts{}
	for _, client := range r.list.Clients {
		counts[client.ID] = &Counts{}
	}
	for _, t := range r.tasks {
		if t.outcome != nil {
			for id, count := range t.outcome.counts {
				counts[id].add(count)
			}
		}
	}
	return counts
}

func (r *run) warnOfWait(blockedBy string) {
	warning := "Some sessions wait to be imported, since `" + blockedBy + "` can't be opened and may keep them out."
	if blockedBy != "" && !slices.Contains(r.result.Warnings, warning) {
		r.result.Warnings = append(r.result.Warnings, warning)
	}
}

// remember moves the offsets on, and returns the histories that have more to read.
func (r *round) remember() (left []*history) {
	for _, t := range r.tasks {
		outcome := t.outcome
		if outcome == nil {
			left = append(left, t.history)
			continue
		}
		if outcome.blockedBy != "" || t.unsaved != nil {
			t.unsaved = outcome.Bookmark
			r.warnOfWait(outcome.blockedBy)
		} else if outcome.Bookmark != nil {
			r.plan.remember(t.history, outcome.Stop)
		}
		if client := r.result.Client(outcome.damagedFor); client != nil {
			client.DamagedFiles = slices.Compact(append(client.DamagedFiles, t.Path))
		}
		if outcome.err != nil {
			r.noteUnreadable(t.tree, agents.NewFileProblem(t.Path, outcome.err))
		} else if !outcome.Finished {
			left = append(left, t.history)
		}
	}
	return left
}
