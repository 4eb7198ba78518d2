package transcript

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
)

// facts are what one file can show about a session whose rows come from several. They are safe for
// concurrent use, and last for the whole run.
type facts struct {
	policy Policy

	mu       sync.Mutex
	ignored  map[string]int64 // by session: the time of its first line under an ignore directory
	asked    map[string]bool  // policy has been asked about the session
	links    map[string][]string
	openCode map[uint64]bool // by the hash of the session
	err      error           // the first failure to ask policy
}

func newFacts(policy Policy, openCode statefile.Hashes) *facts {
	f := &facts{
		policy: policy, ignored: map[string]int64{}, asked: map[string]bool{},
		links: map[string][]string{}, openCode: map[uint64]bool{},
	}
	for _, hash := range openCode {
		f.openCode[hash] = true
	}
	return f
}

// ignore notes that a session has a line under an ignore directory, and reports whether that is news.
func (f *facts) ignore(session string, micros int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ask(session)
	_, known := f.ignored[session]
	f.spread(session, micros)
	return !known
}

// spread marks a session as ignored from a time on, with all that are linked to it.
func (f *facts) spread(session string, micros int64) {
	if from, known := f.ignored[session]; known && from <= micros {
		return
	}
	f.ignored[session] = micros
	for _, other := range f.links[session] {
		f.spread(other, micros)
	}
}

// ask finds out, once, whether an earlier run saw the session under an ignore directory.
func (f *facts) ask(session string) {
	if f.asked[session] {
		return
	}
	f.asked[session] = true
	ignored, err := f.policy.IgnoresSession(session)
	if f.err == nil {
		f.err = err
	}
	if ignored {
		f.spread(session, math.MinInt64)
	}
}

func (f *facts) link(a, b string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, pair := range [][2]string{{a, b}, {b, a}} {
		from, to := pair[0], pair[1]
		f.ask(from)
		if !slices.Contains(f.links[from], to) {
			f.links[from] = append(f.links[from], to)
		}
		if micros, ignored := f.ignored[from]; ignored {
			f.spread(to, micros)
		}
	}
}

func (f *facts) markOpenCode(session string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.openCode[xxh3.HashString(session)] = true
}

// about returns what is known of a session so far.
func (f *facts) about(session string) (ignored, isOpenCodes bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ask(session)
	_, ignored = f.ignored[session]
	return ignored, f.openCode[xxh3.HashString(session)]
}

// stagedSession describes the rows of a session that a round has made.
type stagedSession struct {
	latest      int64 // the time of the newest
	asOwnClient bool  // some are not under OpenCode's name
}

// contradict reports whether rows were made that would not be, given what is known now.
func (f *facts) contradict(staged map[string]stagedSession) bool {
	for session, rows := range staged {
		from, ignored := f.ignored[session]
		if ignored && rows.latest > from || rows.asOwnClient && f.openCode[xxh3.HashString(session)] {
			return true
		}
	}
	return false
}

func (f *facts) openCodeHashes() statefile.Hashes {
	return statefile.NewHashes(slices.Collect(maps.Keys(f.openCode)))
}
