package imports

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"hypkit/lib/base/catalog"
)

// Tree is a directory of transcripts in one format.
type Tree struct {
	Format string // the id of the client whose format it is. Claude Desktop's is catalog.Claude
	Root   string
}

// TreeOf returns the tree at one of a client's roots.
func TreeOf(client, root string) Tree {
	if client == catalog.Desktop {
		client = catalog.Claude
	}
	return Tree{client, root}
}

// Key names the tree in the offsets.
func (t Tree) Key() string { return t.Format + ":" + t.Root }

// holds reports whether a file is a transcript. dir ends in a slash.
func (t Tree) holds(dir, name string) bool {
	isLines := strings.HasSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl")
	isDocument := strings.HasSuffix(name, ".json")
	switch t.Format {
	case Codex:
		isIndex := name == "history.jsonl" || name == "session_index.jsonl"
		return isLines && !isIndex || isDocument && strings.HasPrefix(name, "rollout-")
	case Gemini:
		return (isLines || isDocument) && strings.Contains(dir, "/chats/")
	case Copilot:
		return isLines && (len(dir) == len(t.Root)+1 || strings.HasPrefix(name, "events."))
	}
	_, nested, isDesktops := strings.Cut(dir, "/"+desktopFolder+"/")
	return isLines && (!isDesktops || strings.Contains("/"+nested, "/.claude/projects/"))
}

// skips reports whether a folder holds only what an agent's tools saved. dir, its parent, ends in a slash.
func (t Tree) skips(dir, name string) bool {
	switch t.Format {
	case catalog.Claude:
		return name == "tool-results"
	case Copilot:
		return len(dir) > len(t.Root)+1
	}
	return false
}

// File is a transcript as a listing found it.
type File struct {
	Path     string
	Modified time.Time
	Stamp    uint64 // changes when the file does; never 0
}

// List returns the tree's transcripts in no order, and what could not be read. A root that doesn't
// exist is empty.
func (t Tree) List() ([]File, []FileProblem) {
	w := &walker{tree: t, linked: map[[2]uint64]bool{}}
	w.workers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	w.workers.Go(func() error { return w.walk(strings.TrimSuffix(t.Root, "/") + "/") })
	_ = w.workers.Wait() // walk never fails
	return w.files, w.problems
}

// walker lists directories in parallel, and asks about each file by its name in an open directory.
// That is all the work of a run that finds nothing new.
type walker struct {
	tree    Tree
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
		if w.tree.skips(dir, name) {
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
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			folders = append(folders, name)
			continue
		}
		isTranscript := w.tree.holds(dir, name)
		if !isTranscript && entry.Type() != fs.ModeSymlink {
			continue
		}
		var stat unix.Stat_t
		err := unix.Fstatat(descriptor, name, &stat, 0)
		kind := stat.Mode & unix.S_IFMT
		switch {
		case err != nil && isTranscript:
			w.report(dir+name, err)
		case kind == unix.S_IFREG && isTranscript:
			files = append(files, File{dir + name, time.Unix(stat.Mtim.Unix()), stampOf(&stat)})
		case kind == unix.S_IFDIR:
			isFirst := w.noteLink(&stat)
			if isFirst {
				folders = append(folders, name)
			}
		}
	}
	return files, folders
}

func stampOf(stat *unix.Stat_t) uint64 {
	var facts [32]byte
	order.PutUint64(facts[:], stat.Ino)
	order.PutUint64(facts[8:], uint64(stat.Size))
	order.PutUint64(facts[16:], uint64(stat.Mtim.Nano()))
	order.PutUint64(facts[24:], uint64(stat.Ctim.Nano()))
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

// NewFileProblem describes a failure to read a path.
func NewFileProblem(path string, err error) FileProblem {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return FileProblem{path, err.Error()}
}
