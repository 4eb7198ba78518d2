package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
)

// Purge is the marker of a purged session.
type Purge struct {
	Session string `json:"sessionId"`
	Org     any    `json:"org"`
}

// Validate refuses a marker that names no session.
func (p *Purge) Validate() error {
	if p.Session == "" {
		return errors.New(`it has no "sessionId"`)
	}
	return nil
}

// Name returns the marker's file name.
func (p *Purge) Name() string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode([]any{p.Org, p.Session})
	return fmt.Sprintf("%x.json", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

// PurgeMarkers lists the markers' paths.
func PurgeMarkers(state statefile.Dir) (paths []string, err error) {
	dir := state.Path("cache", "session-purges")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, statefile.Unreadable(dir, err)
	}
	for _, entry := range entries {
		hash, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if isJSON && len(hash) == 64 && strings.Trim(hash, "0123456789abcdefABCDEF") == "" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}

// LoadPurges returns the sessions that HypAware has purged, sorted.
func LoadPurges(state statefile.Dir, watch *statefile.Watch) (purged []string, err error) {
	paths, err := PurgeMarkers(state)
	watch.Also(func() bool {
		now, err := PurgeMarkers(state)
		return err != nil || !slices.Equal(now, paths)
	})
	for _, path := range paths {
		var marker Purge
		found, damage := statefile.Read(path, &marker)
		err = errors.Join(err, damage)
		if found && damage == nil {
			purged = append(purged, marker.Session)
		}
	}
	return sorted.Union(purged), err
}
