// Package agents says what a client is to hyp-import: where its history is, and how that becomes messages.
//
// Each client has a package below this one and a line in package clients. They know formats and nothing
// else. They read no policy and keep no state: a Source hands over messages and facts, and returns a
// bookmark that only it understands. Package lines is the better part of a Source for files that are
// appended to, and package job/transcript decides what is recorded.
package agents

import "time"

// Client is one line of the table of clients.
type Client struct {
	ID     string
	Home   Home
	Source Source
	Notice string // what `hyp-import add` should tell its owner, or ""
}

// Home knows the roots of a client: the directories that hold its history.
type Home interface {
	// Roots returns where the client keeps its history for this user, whether or not it has any.
	// byVariable says whether one of the client's own variables chose the place.
	Roots() (roots []string, byVariable bool)
	// RootsUnder returns the roots in an absolute directory that a user named: a home, the client's own
	// directory, or a root.
	RootsUnder(dir string) []string
}

// Source reads histories of one format. A history is a file: a transcript that is appended to, or a
// database of many sessions that changes in place.
type Source interface {
	// Format names the format in hyp-import's offsets. Clients that share one share their files.
	Format() string
	// Holds reports whether a file in a directory at or below a root is a history. Both end in a slash.
	Holds(root, dir, name string) bool
	// Skips reports whether a folder there holds none, and need not be listed.
	Skips(root, dir, name string) bool
	// Read hands over what a history has gained since the bookmark. It is called when the file has
	// changed, and for several files at once.
	//
	// An error fails the run and `hyp-status --check` for this file alone, and the next run tries again.
	// That is also how to refuse a version that isn't known. Its text must quote no message. A Stop that
	// comes with an error still counts.
	Read(from Start, take Take) (Stop, error)
}

// Movable is a Source whose files get moved or compressed. It is offered the bookmark of another file
// with the same lasting name, and must check by the content that the bookmark holds.
type Movable interface {
	LastingName(path string) string
}

// Shared is a Source whose files belong to several clients.
type Shared interface {
	// Owner returns the id of the client that began a file, from a glance at it.
	Owner(path string) string
}

// Driver is a Source whose client runs turns in other clients, which may keep no sign of that.
type Driver interface {
	// Driven returns the other clients' sessions that a history names, and reads nothing else of it.
	Driven(path string) []string
}

// Start says what a Source is to read.
type Start struct {
	Path     string
	Bookmark []byte // from an earlier Stop, or nil
	// Again asks for the whole history, whatever the bookmark says. What was counted in an earlier Stop
	// should not be counted again. Handing over a message twice is harmless, if it keeps its id.
	Again  bool
	Others []File // all the histories of this format that the run has listed
	// Beside is ReadSmallFile for a file that many histories share, such as an index. A run reads it once.
	Beside func(path string) []byte
	// HistoriesOf lists another client's histories, whether or not it is added. A run lists them once.
	HistoriesOf func(client string) []File
}

// Take receives a log and leaves it empty. Once it has returned false, Read should soon return, with a
// bookmark from which to go on. Memory is bounded only if logs are small: a response, or a page of rows.
type Take func(log *Log) (wantsMore bool)

// Stop says how far a Source has read.
type Stop struct {
	// Bookmark covers the messages that were handed over as final. It is stored, so it must hold no
	// message text. If it is nil, the earlier one stays.
	Bookmark []byte
	Finished bool   // all that is there was read
	Waiting  bool   // more is to come once the file is idle, even if it doesn't change
	Client   string // whose file it is, if the Source is Shared

	// What was met for the first time.
	NewBytes     int64
	Understood   bool // some record among NewBytes
	DamagedLines int64
	Unplaced     int64 // sessions that are not recorded: with no directory, a group's, or deleted
}

// IdleAfter is how long a history must be unchanged before its unfinished response is taken as finished.
const IdleAfter = 10 * time.Minute

// IsIdle reports whether what was last changed then is finished. So is what is dated far ahead, which
// would otherwise wait until that time.
func IsIdle(modified, now time.Time) bool { return now.Sub(modified).Abs() >= IdleAfter }
