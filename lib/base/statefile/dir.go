// Package statefile gives the paths under the state directory, durable writes, locks, and the
// error for a damaged file.
package statefile

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"hypkit/lib/base/fault"
)

// Dir is the absolute path of a state directory.
type Dir string

// Path joins elements to the state directory.
func (d Dir) Path(elements ...string) string {
	return filepath.Join(append([]string{string(d)}, elements...)...)
}

// HypkitPath joins elements to the part of the state directory that only hypkit uses.
func (d Dir) HypkitPath(elements ...string) string {
	return d.Path(append([]string{"hypkit"}, elements...)...)
}

// Lock is a lock file, and how long a command waits for it.
type Lock struct {
	name string
	wait time.Duration
}

// The locks. A command that holds several takes them in this order.
var (
	ExportLock = Lock{"export", time.Second}      // cursors
	ReplayLock = Lock{"replay", time.Second}      // replays' ledgers
	ImportLock = Lock{"import", time.Second}      // import offsets
	IngestLock = Lock{"ingest", 10 * time.Minute} // segments
	PolicyLock = Lock{"policy", 2 * time.Minute}  // policy, enrolment and their history
	LogLock    = Lock{"log", 10 * time.Second}    // the log and outcomes
)

// Lock takes a kernel lock, or reports Busy.
func (d Dir) Lock(ctx context.Context, lock Lock) (unlock func(), err error) {
	if err := MkdirAll(d.HypkitPath("locks")); err != nil {
		return nil, err
	}
	type taken struct {
		file *lockedfile.File
		err  error
	}
	result, abandoned := make(chan taken), make(chan struct{})
	defer close(abandoned)
	go func() { // lockedfile can only block
		file, err := lockedfile.OpenFile(d.HypkitPath("locks", lock.name), os.O_RDWR|os.O_CREATE, 0o600)
		select {
		case result <- taken{file, err}:
		case <-abandoned:
			if err == nil {
				_ = file.Close()
			}
		}
	}()
	select {
	case got := <-result:
		if got.err != nil {
			return nil, got.err
		}
		return func() { _ = got.file.Close() }, nil
	case <-time.After(lock.wait):
		return nil, fault.New(fault.Locked, "busy: another command holds the %s lock; try again later", lock.name)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
