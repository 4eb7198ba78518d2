package transcript

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/added"
)

// tree is a directory of transcripts, and whose lines are recorded from it.
type tree struct {
	source   agents.Source
	key      string // names it in the offsets
	root     string
	hash     uint64
	taken    map[string]time.Time // by client: from when
	problems []agents.FileProblem
}

// history is a file to read.
type history struct {
	agents.File
	tree    *tree
	created int64
	entry   int // in the offsets, or -1 if the path is new
	resume  int // the entry that may say where to start, or -1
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
	p := &plan{began: time.Now(), offsets: offsets, trees: treesOf(list), files: map[string][]agents.File{}}
	for _, tree := range p.trees {
		p.checkTaken(tree)
	}
	byPath := make(map[uint64]int, len(offsets.Entries))
	for i := range offsets.Entries {
		byPath[offsets.Entries[i].Path] = i
	}
	p.listed = make([]bool, len(offsets.Entries))
	for _, tree := range p.trees {
		files, problems := agents.List(tree.source, tree.root)
		p.files[tree.source.Format()] = append(p.files[tree.source.Format()], files...)
		tree.problems = problems
		slices.SortFunc(tree.problems, func(a, b agents.FileProblem) int { return strings.Compare(a.Path, b.Path) })
		for _, file := range files {
			i, known := byPath[tree.pathHash(file.Path)]
			if !known {
				p.changed = append(p.changed, &history{File: file, tree: tree, entry: -1, resume: -1})
				continue
			}
			p.listed[i] = true
			entry := &offsets.Entries[i]
			if entry.Stamp != file.Stamp || entry.Waiting && agents.IsIdle(file.Modified, p.began) {
				p.changed = append(p.changed, &history{File: file, tree: tree, entry: i, resume: i})
			}
		}
	}
	p.findMoved()
	p.sortChanged()
	return p
}

func treesOf(list []added.Client) []*tree {
	var trees []*tree
	for _, client := range list {
		known, isKnown := clients.Lookup(client.ID)
		if !isKnown {
			continue
		}
		for _, root := range client.Roots {
			key := known.Source.Format() + ":" + root
			i := slices.IndexFunc(trees, func(t *tree) bool { return t.key == key })
			if i < 0 {
				i = len(trees)
				trees = append(trees, &tree{
					source: known.Source, key: key, root: root, hash: xxh3.HashString(key), taken: map[string]time.Time{},
				})
			}
			trees[i].taken[client.ID] = client.Since
		}
	}
	return trees
}

func (t *tree) pathHash(path string) uint64 { return xxh3.HashString(path) ^ t.hash }

// nameHash is the same for a file that was moved or compressed, if its source allows for that.
func (t *tree) nameHash(path string) uint64 {
	movable, canMove := t.source.(agents.Movable)
	if !canMove {
		return t.pathHash(path)
	}
	return xxh3.HashString(t.source.Format() + ":" + movable.LastingName(path))
}

// clientOf returns whose a file is, or "" if that client's lines are not taken. named is what its source says.
func (t *tree) clientOf(named string) string {
	if named == "" {
		return slices.Min(slices.Collect(maps.Keys(t.taken)))
	}
	if _, taken := t.taken[named]; !taken {
		return ""
	}
	return named
}

// checkTaken forgets a tree's offsets if lines that earlier runs passed over are now wanted.
func (p *plan) checkTaken(tree *tree) {
	before := p.offsets.Taken[tree.key]
	if maps.EqualFunc(before, tree.taken, time.Time.Equal) {
		return
	}
	p.takenChanged = true
	p.offsets.Taken[tree.key] = tree.taken
	for client, since := range tree.taken {
		sinceBefore, wasTaken := before[client]
		if !wasTaken || since.Before(sinceBefore) {
			p.offsets.Entries = slices.DeleteFunc(p.offsets.Entries, func(e imports.Entry) bool { return e.Tree == tree.hash })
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
		i, known := byName[history.tree.nameHash(history.Path)]
		if !known {
			continue
		}
		// The lines before that offset must have been read for the same clients and dates.
		from := p.treeOf(&p.offsets.Entries[i])
		if from != nil && maps.EqualFunc(from.taken, history.tree.taken, time.Time.Equal) {
			history.resume = i
		}
	}
}

// treeOf returns an entry's tree, or nil if no added client has it.
func (p *plan) treeOf(entry *imports.Entry) *tree {
	for _, tree := range p.trees {
		if tree.hash == entry.Tree {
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
		entry := imports.Entry{Tree: tree.hash, Path: tree.pathHash(history.Path), Name: tree.nameHash(history.Path)}
		p.offsets.Entries = append(p.offsets.Entries, entry)
	}
	history.resume = history.entry
	entry := &p.offsets.Entries[history.entry]
	entry.Stamp = 0
	if stop.Finished {
		entry.Stamp = history.Stamp
	}
	entry.Waiting = stop.Waiting
	entry.SetBookmark(stop.Bookmark)
}
