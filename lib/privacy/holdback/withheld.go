package holdback

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
)

// RowList knows rows by what they are, not by number, so it outlasts their place in the cache.
type RowList struct {
	statefile.Version
	Rows   statefile.Hashes `json:"rows"`
	Latest int64            `json:"latest"` // the last date among them
}

// Validate refuses a list that has lost its rows.
func (l *RowList) Validate() error {
	if len(l.Rows) == 0 {
		return errors.New("it lists no rows")
	}
	return l.Version.Validate()
}

// identities are two, since compaction can change a part_id and a rebuild changes the number.
func identities(row *cache.Row) [2]uint64 {
	fingerprint := row.Fingerprint()
	if id := row.PartID(); len(id) > 0 {
		return [2]uint64{xxh3.Hash(id), xxh3.HashSeed(nil, row.Key) ^ fingerprint}
	}
	return [2]uint64{fingerprint, fingerprint}
}

// Add lists a row. The list can't be searched until it has been through join.
func (l *RowList) Add(row *cache.Row) {
	both := identities(row)
	l.Rows, l.Latest = append(l.Rows, both[:]...), max(l.Latest, row.Time())
}

func (l *RowList) has(row *cache.Row) bool {
	both := identities(row)
	return l.Rows.Contains(both[0]) || l.Rows.Contains(both[1])
}

func join(lists ...*RowList) *RowList {
	all, hashes := &RowList{Version: statefile.V1}, [][]uint64{}
	for _, list := range lists {
		all.Latest, hashes = max(all.Latest, list.Latest), append(hashes, list.Rows)
	}
	all.Rows = statefile.NewHashes(hashes...)
	return all
}

func withheldDir(state statefile.Dir) string { return state.HypkitPath("withheld") }

func withheldFiles(state statefile.Dir) (paths []string, err error) {
	entries, err := os.ReadDir(withheldDir(state))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(withheldDir(state), entry.Name()))
		}
	}
	return paths, err
}

// readLists reports whether every file was there.
func readLists(paths []string) (all *RowList, whole bool, err error) {
	lists := make([]*RowList, len(paths))
	for i, path := range paths {
		lists[i] = &RowList{}
		if found, err := statefile.Read(path, lists[i]); err != nil || !found {
			return nil, false, err
		}
	}
	return join(lists...), true, nil
}

// readWithheld returns every row that RecordWithheld has been given.
func readWithheld(state statefile.Dir) (*RowList, error) {
	for { // until no merge comes between the listing and the reading
		paths, err := withheldFiles(state)
		if err != nil {
			return nil, err
		}
		if all, whole, err := readLists(paths); whole || err != nil {
			return all, err
		}
	}
}

// RecordWithheld lists rows that an export has passed over, or that a prune may delete, because their
// client or directory is local-only. Every period holds them back, whatever has become of the cache and
// the cursors by then. The caller holds the policy lock.
func RecordWithheld(state statefile.Dir, rows *RowList) error {
	const mostSmallFiles, small = 32, 1 << 20
	paths, err := withheldFiles(state)
	if err != nil {
		return err
	}
	var merged []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() < small {
			merged = append(merged, path)
		}
	}
	if len(merged) < mostSmallFiles {
		merged = nil
	}
	earlier, whole, err := readLists(merged)
	if !whole {
		return errors.Join(errors.New("the lists of withheld rows can't be merged"), err)
	}
	err = statefile.WriteJSON(filepath.Join(withheldDir(state), uuid.NewString()+".json"), join(earlier, rows))
	for _, path := range merged {
		if err == nil {
			err = os.Remove(path)
		}
	}
	return err
}
