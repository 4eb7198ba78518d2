package transcript

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"hypkit/lib/job/transcript/reader"
)

// history is what a row needs of the earlier messages in its file.
type history struct {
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

// follow gives a message its place in its thread, and an id of its own if it repeats an earlier one.
func (h *history) follow(message *reader.Message) (index int32, previous string) {
	if message.Hashed && len(message.Blocks) > 0 {
		h.separateRepeat(message)
	}
	t := h.threadOf(message)
	index, previous = t.Count, t.Last
	t.Count++
	if len(message.Blocks) > 0 {
		t.Last = message.ID
	}
	for i := range message.Blocks {
		h.nameResult(&message.Blocks[i])
	}
	return index, previous
}

func (h *history) threadOf(message *reader.Message) *thread {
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
func (h *history) nameResult(block *reader.Block) {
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
func (h *history) separateRepeat(message *reader.Message) {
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
		message.ID = reader.ShortHash([]byte(message.ID + ":" + strconv.Itoa(before+1)))
	}
}

func (h *history) countSaid(key uint64) int {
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
