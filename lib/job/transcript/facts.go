package transcript

import (
	"math"
	"slices"
	"sync"
)

// facts are what one file can show about a session whose rows come from several. They are safe for
// concurrent use, and last for the whole run.
type facts struct {
	policy Policy

	mu      sync.Mutex
	ignored map[string]int64 // by session: the time of its first line under an ignore directory
	asked   map[string]bool  // policy has been asked about the session
	links   map[string][]string
	err     error // the first failure to ask policy
}

func newFacts(policy Policy) *facts {
	return &facts{policy: policy, ignored: map[string]int64{}, asked: map[string]bool{}, links: map[string][]string{}}
}

// ignore notes that a session has a line under an ignore directory.
func (f *facts) ignore(session string, micros int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ask(session)
	f.spread(session, micros)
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

// isIgnored reports whether the session is known so far to have worked under an ignore directory.
func (f *facts) isIgnored(session string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ask(session)
	_, ignored := f.ignored[session]
	return ignored
}

// contradict reports whether rows were made that would not be, given what is known now.
func (f *facts) contradict(newest map[string]newestRow) bool {
	for session, row := range newest {
		if from, ignored := f.ignored[session]; ignored && row.micros > from {
			return true
		}
	}
	return false
}
