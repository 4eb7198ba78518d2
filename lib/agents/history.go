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
	Last    string `json:"last,omitempty"`  // the id of the last message that has rows
	Title   string `json:"title,omitempty"` // the id that its last title came with
	Titles  int    `json:"titles,omitempty"`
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
	h.separateRepeat(message)
	t := h.threadOf(message)
	message.Index = t.Count
	if message.Aside {
		t.followTitle(message)
		return
	}
	message.Previous = t.Last
	t.Count++
	if len(message.Blocks) > 0 {
		t.Last = message.ID
	}
	for i := range message.Blocks {
		h.nameResult(&message.Blocks[i])
	}
}

// followTitle drops a title that only repeats the last. Each other is a millisecond later than the one before.
func (t *thread) followTitle(message *Message) {
	if len(message.Blocks) == 0 || message.Blocks[0].Type != TitleBlock {
		return
	}
	if message.ID == t.Title {
		message.Blocks = nil
		return
	}
	t.Title = message.ID
	if t.Titles > 0 {
		message.ID += "-" + strconv.Itoa(t.Titles)
	}
	if message.Started != 0 {
		message.Time = message.Started + int64(t.Titles)*1000
	}
	t.Titles++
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
	if block.ToolName != "" && block.Type != ResultBlock {
		h.Calls = append(lastOf(h.Calls, maxOpenCalls-1), openCall{block.CallID, block.ToolName})
		return
	}
	h.Calls = slices.DeleteFunc(h.Calls, func(call openCall) bool {
		if call.ID == block.CallID && block.ToolName == "" {
			block.ToolName = call.Tool
		}
		return call.ID == block.CallID
	})
}

// separateRepeat keeps a second "continue", which has the hash of the first. The first keeps HypAware's
// id, and each later one gets a hash of that id and its number. A call's id already tells it apart.
// The same goes for an id that its client repeats.
func (h *History) separateRepeat(message *Message) {
	isHashedText := message.Hashed && len(message.Blocks) > 0 && message.Blocks[0].CallID == ""
	if !isHashedText && message.FormerID == "" {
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
