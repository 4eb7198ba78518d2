package transcript

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/added"
)

// tree is a directory of histories, as a run found it.
type tree struct {
	*imports.Tree
	problems []agents.FileProblem
}

// history is a file to read.
type history struct {
	*agents.File
	tree    *tree
	created int64
	entry   int // in the offsets, or -1 if the path is new
	resume  int // the entry that may say where to start, or -1
	// unsaved is the bookmark for the next round, once some lines have had to wait for policy. The saved one
	// stays before them.
	unsaved []byte
}

// plan is the files that a run must read.
type plan struct {
	began        time.Time
	offsets      *imports.Offsets
	trees        []*tree
	changed      []*history
	listed       []bool                   // by entry: its file is still there
	takenChanged bool                     // what is taken from some tree has changed, and is not saved yet
	files        map[string][]agents.File // by format
}

func makePlan(list []added.Client, offsets *imports.Offsets) *plan {
	p := &plan{began: time.Now(), offsets: offsets, files: map[string][]agents.File{}}
	for _, listed := range imports.TreesOf(list) {
		p.trees = append(p.trees, &tree{Tree: listed})
		p.checkTaken(listed)
	}
	byPath := offsets.ByPath()
	p.listed = make([]bool, len(offsets.Entries))
	for _, tree := range p.trees {
		files, problems := agents.List(tree.Source, tree.Root)
		p.addFiles(tree.Source.Format(), files)
		tree.problems = problems
		slices.SortFunc(tree.problems, func(a, b agents.FileProblem) int { return strings.Compare(a.Path, b.Path) })
		for n := range files {
			file := &files[n]
			i, known := byPath[tree.PathHash(file.Path)]
			if !known {
				p.changed = append(p.changed, &history{File: file, tree: tree, entry: -1, resume: -1})
				continue
			}
			p.listed[i] = true
			if !offsets.Entries[i].DueSince(*file).IsZero() {
				p.changed = append(p.changed, &history{File: file, tree: tree, entry: i, resume: i})
			}
		}
	}
	p.findMoved()
	p.sortChanged()
	return p
}

// addFiles keeps a format's first listing as it is, since it may be large and is mostly the only one.
func (p *plan) addFiles(format string, files []agents.File) {
	if len(p.files[format]) > 0 {
		files = append(p.files[format], files...)
	}
	p.files[format] = files
}

// checkTaken forgets a tree's offsets if lines that earlier runs passed over are now wanted.
func (p *plan) checkTaken(tree *imports.Tree) {
	before := p.offsets.Taken[tree.Key]
	if maps.EqualFunc(before, tree.Taken, time.Time.Equal) {
		return
	}
	p.takenChanged = true
	p.offsets.Taken[tree.Key] = tree.Taken
	for client, since := range tree.Taken {
		sinceBefore, wasTaken := before[client]
		if !wasTaken || since.Before(sinceBefore) {
			p.offsets.Entries = slices.DeleteFunc(p.offsets.Entries, func(e imports.Entry) bool { return e.Tree == tree.Hash })
			return
		}
	}
}

// findMoved lets each new path try the offset of a known file with its name. The content decides
// whether that offset holds.
func (p *plan) findMoved() {
	var byName map[uint64]int
	for _, history := range p.changed {
		if history.entry >= 0 {
			continue
		}
		if byName == nil {
			byName = map[uint64]int{}
			for i := range p.offsets.Entries {
				byName[p.offsets.Entries[i].Name] = i
			}
		}
		i, known := byName[history.tree.NameHash(history.Path)]
		if !known {
			continue
		}
		// The lines before that offset must have been read for the same clients and dates.
		from := p.treeOf(&p.offsets.Entries[i])
		if from != nil && maps.EqualFunc(from.Taken, history.tree.Taken, time.Time.Equal) {
			history.resume = i
		}
	}
}

// treeOf returns an entry's tree, or nil if no added client has it.
func (p *plan) treeOf(entry *imports.Entry) *tree {
	for _, tree := range p.trees {
		if tree.Hash == entry.Tree {
			return tree
		}
	}
	return nil
}

// sortChanged puts the oldest file first. A Claude fork doesn't say that it is one, and the file read
// first gets the rows that both hold.
func (p *plan) sortChanged() {
	for _, history := range p.changed {
		history.created = birthTime(history.Path)
	}
	slices.SortFunc(p.changed, func(a, b *history) int {
		if a.created != b.created {
			return cmp.Compare(a.created, b.created)
		}
		return strings.Compare(a.Path, b.Path)
	})
}

// forgetVanished drops the entries of files that are gone. No history's entry is valid afterwards.
func (p *plan) forgetVanished() {
	var kept []imports.Entry
	for i, entry := range p.offsets.Entries {
		tree := p.treeOf(&entry)
		isNew := i >= len(p.listed)
		if isNew || p.listed[i] || tree == nil || len(tree.problems) > 0 {
			kept = append(kept, entry)
		}
	}
	p.offsets.Entries = kept
}

// remember stores where the reading of a history stopped.
func (p *plan) remember(history *history, stop agents.Stop) {
	if history.entry < 0 {
		history.entry = len(p.offsets.Entries)
		tree := history.tree
		entry := imports.Entry{Tree: tree.Hash, Path: tree.PathHash(history.Path), Name: tree.NameHash(history.Path)}
		p.offsets.Entries = append(p.offsets.Entries, entry)
	}
	history.resume = history.entry
	entry := &p.offsets.Entries[history.entry]
	entry.Stamp = 0
	if stop.Finished {
		entry.Stamp = history.Stamp
	}
	entry.Waiting = stop.Waiting
	entry.Again = false
	entry.SetBookmark(stop.Bookmark)
}
