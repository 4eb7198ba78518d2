// Package journal keeps the log of what left the machine and of each policy change. It holds counts
// and names, never a row's content.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"hypkit/lib/base/statefile"
)

// maxBytes is the size at which the log replaces its one predecessor.
const maxBytes = 512 << 10

// The kinds of entry.
const (
	Export = "export"
	Replay = "replay"
	Policy = "policy"
)

// Entry is one line of the log.
type Entry struct {
	statefile.Version
	Time        time.Time `json:"time"`
	Kind        string    `json:"kind"`
	Change      string    `json:"change,omitempty"`
	Destination string    `json:"destination,omitempty"`
	URL         string    `json:"url,omitempty"`
	*Totals
}

func path(state statefile.Dir) string { return state.HypkitPath("log.ndjson") }

// Append adds entries, dated now.
func Append(ctx context.Context, state statefile.Dir, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var lines bytes.Buffer
	for _, entry := range entries {
		entry.Version = statefile.V1
		entry.Time = time.Now().UTC().Truncate(time.Millisecond)
		if err := json.NewEncoder(&lines).Encode(entry); err != nil {
			return err
		}
	}
	unlock, err := state.Lock(context.WithoutCancel(ctx), statefile.LogLock)
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(path(state)); err == nil && info.Size() >= maxBytes {
		if err := statefile.Rename(path(state), path(state)+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path(state), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if endsMidLine(file) {
		_, err = file.WriteString("\n")
	}
	if err == nil {
		_, err = lines.WriteTo(file)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// endsMidLine reports whether a full disk or a crash cut the last entry short.
func endsMidLine(file *os.File) bool {
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	return last[0] != '\n'
}

// Changes makes an entry of each policy change.
func Changes(changes ...string) (entries []Entry) {
	for _, change := range changes {
		entries = append(entries, Entry{Kind: Policy, Change: change})
	}
	return entries
}

// Read returns the entries, oldest first, and counts the lines that are not entries.
func Read(state statefile.Dir) (entries []Entry, unreadable int, err error) {
	entries = []Entry{}
	for _, name := range []string{path(state) + ".1", path(state)} {
		data, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, err
		}
		for line := range bytes.Lines(data) {
			var entry Entry
			if statefile.Parse(line, &entry) == nil {
				entries = append(entries, entry)
			} else {
				unreadable++
			}
		}
	}
	return entries, unreadable, nil
}
