// Package freelist keeps large buffers for reuse. Unlike a sync.Pool it keeps them through garbage
// collections and shares them between processors, so a run never makes more than it needs at once.
package freelist

import "sync"

// List holds idle values. The zero value is empty, and it is safe for concurrent use.
type List[T any] struct {
	mu   sync.Mutex
	idle []*T
}

// Get returns an idle value, or a new zero one.
func (l *List[T]) Get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return new(T)
	}
	value := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return value
}

// Put hands back a value that its user is done with.
func (l *List[T]) Put(value *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, value)
}
