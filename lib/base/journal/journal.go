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

func changesPath(state statefile.Dir) string { return state.HypkitPath("log-policy.ndjson") }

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
		if err := rotate(state); err != nil {
			return err
		}
	}
	return statefile.AppendLines(path(state), lines.Bytes())
}

// rotate drops the oldest exports and replays. The policy changes among them are kept for good.
func rotate(state statefile.Dir) error {
	changes, err := readIfPresent(changesPath(state))
	if err != nil {
		return err
	}
	oldest, err := readIfPresent(path(state) + ".1")
	if err != nil {
		return err
	}
	var more []byte
	for line := range bytes.Lines(oldest) {
		if bytes.Contains(line, []byte(`"kind":"`+Policy+`"`)) {
			more = append(more, line...)
		}
	}
	if !bytes.HasSuffix(changes, more) { // as it is after a kill just below
		if err := statefile.Write(changesPath(state), append(changes, more...)); err != nil {
			return err
		}
	}
	return statefile.Rename(path(state), path(state)+".1")
}

func readIfPresent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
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
	for _, name := range []string{changesPath(state), path(state) + ".1", path(state)} {
		data, err := readIfPresent(name)
		if err != nil {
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
