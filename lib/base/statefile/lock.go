package statefile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"hypkit/lib/base/fault"
)

// Lock is a lock file, and how long a command waits for it.
type Lock struct {
	name string
	wait time.Duration
}

// The locks. A command that holds several takes them in this order.
var (
	ExportLock = Lock{"export", time.Second}      // cursors
	ReplayLock = Lock{"replay", time.Second}      // the record of replays
	ImportLock = Lock{"import", time.Second}      // import offsets
	IngestLock = Lock{"ingest", 10 * time.Minute} // segments
	PolicyLock = Lock{"policy", 2 * time.Minute}  // policy, enrolment, cutoffs and the session index
	LogLock    = Lock{"log", 10 * time.Second}    // the log, and destinations' health
)

// Lock takes a kernel lock, which a killed process gives up by itself. Every write is made under a
// lock, so this is also where a command refuses to write in another user's state.
func (d Dir) Lock(ctx context.Context, lock Lock) (unlock func(), err error) {
	if err := d.checkOwner(); err != nil {
		return nil, err
	}
	if err := MkdirAll(d.HypkitPath("locks")); err != nil {
		return nil, err
	}
	abandoned := make(chan struct{})
	defer close(abandoned)
	select {
	case taken := <-lockInBackground(d.HypkitPath("locks", lock.name), abandoned):
		if taken.err != nil {
			return nil, taken.err
		}
		return func() { _ = taken.file.Close() }, nil
	case <-time.After(lock.wait):
		return nil, fault.New(fault.Locked, "busy: another command holds the %s lock; try again later", lock.name)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// WithLock calls do while it holds the lock.
func (d Dir) WithLock(ctx context.Context, lock Lock, do func() error) error {
	unlock, err := d.Lock(ctx, lock)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

type takenLock struct {
	file *lockedfile.File
	err  error
}

// lockInBackground lets the caller give up, which lockedfile doesn't. A lock that comes too late is released.
func lockInBackground(path string, abandoned <-chan struct{}) <-chan takenLock {
	result := make(chan takenLock)
	go func() {
		file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		select {
		case result <- takenLock{file, err}:
		case <-abandoned:
			if err == nil {
				_ = file.Close()
			}
		}
	}()
	return result
}

// checkOwner refuses a state directory that is another user's, since they couldn't read the files
// that this process would leave there. Root is also kept from making one inside such a directory.
func (d Dir) checkOwner() error {
	dir := string(d)
	info, err := os.Stat(dir)
	for errors.Is(err, fs.ErrNotExist) && os.Geteuid() == 0 {
		dir = filepath.Dir(dir)
		info, err = os.Stat(dir)
	}
	if err != nil {
		return nil // making the lock will succeed, or say why not
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if owner == os.Geteuid() {
		return nil
	}
	err = fault.New(fault.Permission, "%s belongs to another user (uid %d), so nothing was written", dir, owner)
	return fault.WithHint(err, "Run the command as that user, without sudo.")
}
