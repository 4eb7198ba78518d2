package agents

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
)

// History is what a message needs of the earlier ones in its file or session. It belongs in a bookmark.
type History struct {
	Threads []thread   `json:"threads,omitempty"` // the latest last
	Calls   []openCall `json:"calls,omitempty"`   // those with no result yet
	// Said has eight bytes for each text with a hashed id, to tell when it is said again.
	Said []byte `json:"said,omitempty"`

	timesSaid map[uint64]int // counts Said, once enough has been looked up to pay for it
	lookups   int
}

// thread is the messages of one session and agent.
type thread struct {
	Session string `json:"session"`
	Agent   string `json:"agent,omitempty"`
	Count   int32  `json:"count"`
	Last    string `json:"last,omitempty"` // the id of the last message that has rows
}

type openCall struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
}

const (
	maxThreads   = 64
	maxOpenCalls = 256
)

// Follow gives a final message its place in its thread, and its results the names of their tools. If its id
// is the hash of a text that was said before, it gets one of its own.
func (h *History) Follow(message *Message) {
	if message.Replayed {
		return
	}
	if message.Hashed && len(message.Blocks) > 0 {
		h.separateRepeat(message)
	}
	t := h.threadOf(message)
	message.Index = t.Count
	message.Previous = t.Last
	t.Count++
	if len(message.Blocks) > 0 {
		t.Last = message.ID
	}
	for i := range message.Blocks {
		h.nameResult(&message.Blocks[i])
	}
}

func (h *History) threadOf(message *Message) *thread {
	for i := len(h.Threads) - 1; i >= 0; i-- {
		if t := &h.Threads[i]; t.Session == message.Session && t.Agent == message.Agent {
			return t
		}
	}
	h.Threads = append(lastOf(h.Threads, maxThreads-1), thread{Session: message.Session, Agent: message.Agent})
	return &h.Threads[len(h.Threads)-1]
}

func lastOf[T any](items []T, count int) []T { return items[max(len(items)-count, 0):] }

// nameResult remembers a call's tool, and gives its name to the call's result.
func (h *History) nameResult(block *Block) {
	if block.CallID == "" {
		return
	}
	if block.ToolName != "" {
		h.Calls = append(lastOf(h.Calls, maxOpenCalls-1), openCall{block.CallID, block.ToolName})
		return
	}
	h.Calls = slices.DeleteFunc(h.Calls, func(call openCall) bool {
		if call.ID == block.CallID {
			block.ToolName = call.Tool
		}
		return call.ID == block.CallID
	})
}

// separateRepeat keeps a second "continue", which has the hash of the first. The first keeps HypAware's
// id, and each later one gets a hash of that id and its number. A call's id already tells it apart.
func (h *History) separateRepeat(message *Message) {
	if message.Blocks[0].CallID != "" {
		return
	}
	key := xxh3.HashString(message.ID)
	before := h.countSaid(key)
	h.Said = binary.LittleEndian.AppendUint64(h.Said, key)
	if h.timesSaid != nil {
		h.timesSaid[key]++
	}
	if before > 0 {
		message.ID = ShortHash([]byte(message.ID + ":" + strconv.Itoa(before+1)))
	}
}

func (h *History) countSaid(key uint64) int {
	const fewLookups = 32
	h.lookups++
	if h.lookups == fewLookups {
		h.timesSaid = map[uint64]int{}
		for entry := range slices.Chunk(h.Said, 8) {
			h.timesSaid[binary.LittleEndian.Uint64(entry)]++
		}
	}
	if h.timesSaid != nil {
		return h.timesSaid[key]
	}
	count := 0
	for entry := range slices.Chunk(h.Said, 8) {
		if binary.LittleEndian.Uint64(entry) == key {
			count++
		}
	}
	return count
}
