package codex

import (
	"iter"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/agents/lines"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// fork follows the copy of its parent's lines with which an older fork or subagent begins. Nothing
// marks where that copy ends, and its times are new. So each turn is judged by its id, and items that
// are in no turn by comparing them with the parent's.
type fork struct {
	Parent  string `json:"parent,omitempty"` // the thread that may be being copied; "" once the copy is over
	At      int64  `json:"at,omitempty"`     // the time of the fork's first line
	Copying bool   `json:"copying,omitempty"`
	InTurn  bool   `json:"in_turn,omitempty"` // a turn's id has been seen
	Items   int    `json:"items,omitempty"`   // copied before any turn
	Over    bool   `json:"over,omitempty"`
}

// copyTime is how long a fork takes to write its copy. It decides only when nothing else can.
const copyTime = time.Second

// parent is what a parent's file says.
type parent struct {
	found bool
	whole bool // else it was read only to its first turn
	turns map[string]bool
	items []uint64 // the hashes of those before the first turn
}

func (r *reader) beginCopy(parent string) {
	fork := &r.state.Fork
	if fork.Over {
		return
	}
	if fork.Parent == "" {
		fork.Parent = parent
	}
	fork.Copying = true
}

func (r *reader) endCopy() { r.state.Fork = fork{Over: true} }

// turnID returns a turn's id, or "" for the numbers that early versions gave, which start again in a fork.
func turnID(value jsonscan.Value) string {
	id := agents.Name(value, "")
	if strings.Trim(id, "0123456789") == "" {
		return ""
	}
	return id
}

// noteTurn decides whether the turn that begins is a copy: of the parent's, or of another client's.
func (r *reader) noteTurn(value jsonscan.Value, micros int64) {
	r.noteImport(value.Text())
	fork := &r.state.Fork
	if fork.Parent == "" {
		return
	}
	turn := turnID(value)
	if turn == "" {
		return
	}
	isCopy := r.isParentsTurn(turn, micros)
	if !isCopy {
		r.endCopy()
		return
	}
	fork.Copying = true
	fork.InTurn = true
}

func (r *reader) noteImport(turn string) {
	s := &r.state
	wasInImport := s.InImport
	s.InImport = strings.HasPrefix(turn, importedTurn)
	if s.InImport && !wasInImport && !r.tellOriginal() {
		r.log.BelongsTo(s.Session, catalog.Claude) // the usual source
	}
}

func (r *reader) isParentsTurn(turn string, micros int64) bool {
	forked, forkIsDated := timeInID(r.state.Conversation)
	began, turnIsDated := timeInID(turn)
	agreesWithHeader := forked.Sub(time.UnixMicro(r.state.Started)).Abs() < time.Minute
	if forkIsDated && turnIsDated && agreesWithHeader {
		return began.Before(forked)
	}
	parent := r.readParent(true)
	if parent.found {
		return parent.turns[turn]
	}
	return r.isWrittenWithCopy(micros)
}

// timeInID returns the time in a version 7 UUID.
func timeInID(id string) (time.Time, bool) {
	parsed, err := uuid.Parse(id)
	if err != nil || parsed.Version() != 7 {
		return time.Time{}, false
	}
	return time.Unix(parsed.Time().UnixTime()), true
}

func (r *reader) isWrittenWithCopy(micros int64) bool {
	return r.state.Fork.Copying && micros-r.state.Fork.At <= copyTime.Microseconds()
}

// noteItem follows the copy by one item, and reports whether that item is the parent's.
func (r *reader) noteItem(micros int64) bool {
	fork := &r.state.Fork
	if fork.Parent == "" || fork.InTurn {
		return fork.Copying
	}
	parent := r.readParent(false)
	switch {
	case fork.Items < len(parent.items) && parent.items[fork.Items] == r.line.itemHash():
		fork.Items++
		return true
	case parent.found && len(parent.turns) > 0: // the copy, if there is one, ends at a turn
		return fork.Copying
	case !parent.found && r.isWrittenWithCopy(micros):
		return true
	}
	r.endCopy()
	return false
}

// itemHash stands for what an item says, however it is spaced or escaped.
func (l *line) itemHash() uint64 {
	var message agents.Message
	message.Role, message.Blocks = l.message()
	return xxh3.Hash(message.AppendBlocks([]byte(message.Role)))
}

func (r *reader) readParent(whole bool) *parent {
	if r.parent != nil && (r.parent.whole || !whole) {
		return r.parent
	}
	r.parent = &parent{whole: whole, turns: map[string]bool{}}
	var line line
	for record := range r.linesOf(r.state.Fork.Parent) {
		sound := line.parse(record)
		if !sound {
			continue
		}
		r.parent.found = true
		if turn := turnID(line.turn); turn != "" {
			r.parent.turns[turn] = true
		}
		if len(r.parent.turns) > 0 && !whole {
			break
		}
		if len(r.parent.turns) == 0 && line.kind == itemLine {
			r.parent.items = append(r.parent.items, line.itemHash())
		}
	}
	return r.parent
}

// linesOf yields the lines of a thread's other files.
func (r *reader) linesOf(thread string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, file := range r.from.Others {
			if !strings.Contains(file.Path, thread) || threadOf(file.Path) != thread || file.Path == r.from.Path {
				continue
			}
			for line := range lines.All(file.Path) {
				if !yield(line) {
					return
				}
			}
		}
	}
}
