package agents

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// File is a history as a listing found it.
type File struct {
	Path     string
	Modified time.Time
	Changed  time.Time // on this machine. A file that was restored keeps its Modified, and not this
	Stamp    uint64    // changes when the file does; never 0
}

// List returns the histories under a root in no order, and what could not be read. A root that doesn't
// exist is empty, and one that is a file is itself the history.
func List(source Source, root string) ([]File, []FileProblem) {
	if info, err := os.Stat(root); err == nil && info.Mode().IsRegular() {
		source = oneFile{source, filepath.Base(root)}
		root = filepath.Dir(root)
	}
	w := &walker{source: source, root: strings.TrimSuffix(root, "/") + "/", linked: map[[2]uint64]bool{}}
	w.workers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	w.workers.Go(func() error { return w.walk(w.root) })
	_ = w.workers.Wait() // walk never fails
	return w.files, w.problems
}

// oneFile is a Source with a single history, directly in its root.
type oneFile struct {
	Source
	name string
}

func (o oneFile) Holds(_, _, name string) bool { return name == o.name }
func (o oneFile) Skips(_, _, _ string) bool    { return true }

// walker lists directories in parallel, and asks about each file by its name in an open directory.
// That is all the work of a run that finds nothing new.
type walker struct {
	source  Source
	root    string
	workers errgroup.Group

	mu       sync.Mutex
	files    []File
	problems []FileProblem
	linked   map[[2]uint64]bool // the directories reached by a link, so that a loop ends
}

// walk lists a directory, whose path ends in a slash, and those below it.
func (w *walker) walk(dir string) error {
	files, folders := w.read(dir)
	w.mu.Lock()
	w.files = append(w.files, files...)
	w.mu.Unlock()
	for _, name := range folders {
		if w.source.Skips(w.root, dir, name) {
			continue
		}
		walkBelow := func() error { return w.walk(dir + name + "/") }
		started := w.workers.TryGo(walkBelow)
		if !started {
			_ = walkBelow()
		}
	}
	return nil
}

func (w *walker) read(dir string) (files []File, folders []string) {
	descriptor, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		w.report(dir, err)
		return nil, nil
	}
	opened := os.NewFile(uintptr(descriptor), dir)
	defer opened.Close() //nolint:errcheck // only read
	entries, err := opened.ReadDir(-1)
	if err != nil {
		w.report(dir, err)
	}
	var logs []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			folders = append(folders, name)
			continue
		}
		if strings.HasSuffix(name, logSuffix) {
			logs = append(logs, name)
		}
		isHistory := w.source.Holds(w.root, dir, name)
		if !isHistory && entry.Type() != fs.ModeSymlink {
			continue
		}
		var stat unix.Stat_t
		err := unix.Fstatat(descriptor, name, &stat, 0)
		kind := stat.Mode & unix.S_IFMT
		switch {
		case err != nil && isHistory:
			w.report(dir+name, err)
		case kind == unix.S_IFREG && isHistory:
			files = append(files, File{dir + name, time.Unix(stat.Mtim.Unix()), time.Unix(stat.Ctim.Unix()), stampOf(&stat)})
		case kind == unix.S_IFDIR:
			isFirst := w.noteLink(&stat)
			if isFirst {
				folders = append(folders, name)
			}
		}
	}
	for _, name := range logs {
		stampLog(files, dir+name)
	}
	return files, folders
}

// logSuffix ends the name of SQLite's write-ahead log. A commit changes that, and not the database's own file.
const logSuffix = "-wal"

// stampLog makes a change to a log count as one to its database. Merely opening a database may make an
// empty log, or set its owner again, so neither counts.
func stampLog(files []File, log string) {
	i := slices.IndexFunc(files, func(file File) bool { return file.Path+logSuffix == log })
	info, err := os.Stat(log)
	if i < 0 || err != nil || info.Size() == 0 {
		return
	}
	database := &files[i]
	database.Stamp = xxh3.Hash(fmt.Append(nil, database.Stamp, info.Size(), info.ModTime().UnixNano())) | 1
	if info.ModTime().After(database.Modified) {
		database.Modified = info.ModTime()
		database.Changed = info.ModTime()
	}
}

func stampOf(stat *unix.Stat_t) uint64 {
	var facts [32]byte
	binary.LittleEndian.PutUint64(facts[:], stat.Ino)
	binary.LittleEndian.PutUint64(facts[8:], uint64(stat.Size))
	binary.LittleEndian.PutUint64(facts[16:], uint64(stat.Mtim.Nano()))
	binary.LittleEndian.PutUint64(facts[24:], uint64(stat.Ctim.Nano()))
	return xxh3.Hash(facts[:]) | 1
}

// noteLink notes a link to a directory, and reports whether it is the first.
func (w *walker) noteLink(target *unix.Stat_t) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := [2]uint64{uint64(target.Dev), target.Ino} //nolint:unconvert // Dev is narrower on macOS
	first := !w.linked[id]
	w.linked[id] = true
	return first
}

func (w *walker) report(path string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		return // agents delete old transcripts
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.problems = append(w.problems, NewFileProblem(strings.TrimSuffix(path, "/"), err))
}

// FileProblem says why a file or directory could not be read. It quotes nothing from a file.
type FileProblem struct {
	Path  string `json:"path"`
	Cause string `json:"cause"`
}

// NewFileProblem describes a failure to read a path.
func NewFileProblem(path string, err error) FileProblem {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return FileProblem{path, err.Error()}
}
