package segment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"hypkit/lib/base/catalog"
)

func TestOnlyAbandonedStagingFilesAreSwept(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	running, err := workspace{state: m.state}.newFile()
	m.must(err)
	defer running.close()
	m.must(os.WriteFile(m.state.Path("cache", "segments", stagingPrefix+"killed"), nil, 0o600))
	m.ingest(parts(1, 1))
	m.equal(m.stagingFiles(), []string{running.Name()})
}

func TestConcurrentCommitsKeepEachRowOnce(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	var running sync.WaitGroup
	for i := range 12 {
		running.Go(func() {
			if _, err := m.try(parts(5*i+1, 5*i+10)); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	m.equal(len(m.numbers()), 65)
}

func TestNumbersNeverRepeat(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	counter := m.state.HypkitPath("ingest-counter.json")
	var last uint64
	for i, lose := range []func() error{
		func() error { return nil },
		func() error { return os.RemoveAll(m.state.Path("cache")) },
		func() error { return os.WriteFile(counter, []byte(`{"version":1,"next":1}`), 0o600) },
		func() error { return os.WriteFile(counter, []byte("damaged"), 0o600) },
		func() error { // as after an older backup is restored
			old := os.WriteFile(counter, []byte(`{"version":1,"next":5}`), 0o600)
			return errors.Join(old, os.RemoveAll(m.state.Path("cache")))
		},
		func() error { return os.RemoveAll(string(m.state)) },
	} {
		m.must(lose())
		m.ingest(parts(i, i))
		number := m.numbers()[fmt.Sprint(i)]
		if number <= last {
			t.Errorf("step %d: %d came after %d", i, number, last)
		}
		last = number
	}
}

func TestDryRunCountsAndChangesNoFile(t *testing.T) {
	m := newMachine(t, catalog.Messages)
	m.ingest(parts(1, 3))
	m.must(os.RemoveAll(indexDir(m.state)))
	files := func() (paths []string) {
		m.must(filepath.WalkDir(string(m.state), func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		}))
		return paths
	}
	before := files()
	var dropped []string
	result, err := m.commit(parts(3, 5)+parts(5, 5), true, CommitOptions{
		OnDuplicate: func(row Duplicate) { dropped = append(dropped, string(row.MessageID)) },
	})
	m.must(err)
	m.equal([]any{result.Rows, result.Duplicates, dropped}, "[2 2 [3 5]]")
	m.equal(files(), before)
}
