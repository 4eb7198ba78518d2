package transcript

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/cache/imports"
	"hypkit/lib/job/transcript/reader"
)

// idleAfter is how long a file must be unchanged before its unfinished response is taken as finished.
const idleAfter = 10 * time.Minute

// isIdle also takes a time far ahead for idle: such a file would otherwise wait until then.
func isIdle(modified, now time.Time) bool { return now.Sub(modified).Abs() >= idleAfter }

// tree is a directory of transcripts, and whose lines are recorded from it.
type tree struct {
	imports.Tree
	hash     uint64
	taken    map[string]time.Time // by client: from when
	files    []imports.File
	problems []imports.FileProblem
}

// source is a file to read.
type source struct {
	imports.File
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
	changed      []*source
	listed       []bool // by entry: its file is still there
	takenChanged bool   // what is taken from some tree has changed, and is not saved yet

	codexPaths func() map[string][]string // by the thread in the file's name; built when first needed
}

func makePlan(clients []imports.Client, offsets *imports.Offsets) *plan {
	p := &plan{began: time.Now(), offsets: offsets, trees: treesOf(clients)}
	p.codexPaths = sync.OnceValue(p.listCodexPaths)
	for _, tree := range p.trees {
		p.checkTaken(tree)
	}
	byPath := make(map[uint64]int, len(offsets.Entries))
	for i := range offsets.Entries {
		byPath[offsets.Entries[i].Path] = i
	}
	p.listed = make([]bool, len(offsets.Entries))
	for _, tree := range p.trees {
		tree.files, tree.problems = tree.List()
		slices.SortFunc(tree.problems, func(a, b imports.FileProblem) int { return strings.Compare(a.Path, b.Path) })
		for _, file := range tree.files {
			i, known := byPath[tree.pathHash(file.Path)]
			if !known {
				p.changed = append(p.changed, &source{File: file, tree: tree, entry: -1, resume: -1})
				continue
			}
			p.listed[i] = true
			entry := &offsets.Entries[i]
			if entry.Stamp != file.Stamp || entry.Waiting && isIdle(file.Modified, p.began) {
				p.changed = append(p.changed, &source{File: file, tree: tree, entry: i, resume: i})
			}
		}
	}
	p.findMoved()
	p.sortChanged()
	return p
}

func treesOf(clients []imports.Client) []*tree {
	var trees []*tree
	for _, client := range clients {
		for _, root := range client.Roots {
			wanted := imports.TreeOf(client.ID, root)
			i := slices.IndexFunc(trees, func(t *tree) bool { return t.Tree == wanted })
			if i < 0 {
				i = len(trees)
				trees = append(trees, &tree{Tree: wanted, hash: xxh3.HashString(wanted.Key()), taken: map[string]time.Time{}})
			}
			trees[i].taken[client.ID] = client.Since
		}
	}
	return trees
}

func (t *tree) pathHash(path string) uint64 { return xxh3.HashString(path) ^ t.hash }

// nameHash is the same for a file that was moved or compressed.
func (t *tree) nameHash(path string) uint64 {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	if name == "events.jsonl" { // Copilot's are named by their folders
		name = filepath.Base(filepath.Dir(path))
	}
	return xxh3.HashString(t.Format + ":" + name)
}

// checkTaken forgets a tree's offsets if lines that earlier runs passed over are now wanted.
func (p *plan) checkTaken(tree *tree) {
	before := p.offsets.Taken[tree.Key()]
	if maps.EqualFunc(before, tree.taken, time.Time.Equal) {
		return
	}
	p.takenChanged = true
	p.offsets.Taken[tree.Key()] = tree.taken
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
	for _, source := range p.changed {
		if source.entry >= 0 {
			continue
		}
		if byName == nil {
			byName = map[uint64]int{}
			for i := range p.offsets.Entries {
				byName[p.offsets.Entries[i].Name] = i
			}
		}
		i, known := byName[source.tree.nameHash(source.Path)]
		if !known {
			continue
		}
		// The lines before that offset must have been read for the same clients and dates.
		from := p.treeOf(&p.offsets.Entries[i])
		if from != nil && maps.EqualFunc(from.taken, source.tree.taken, time.Time.Equal) {
			source.resume = i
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
	for _, source := range p.changed {
		source.created = birthTime(source.Path)
	}
	slices.SortFunc(p.changed, func(a, b *source) int {
		if a.created != b.created {
			return cmp.Compare(a.created, b.created)
		}
		return strings.Compare(a.Path, b.Path)
	})
}

// forgetVanished drops the entries of files that are gone. No source's entry is valid afterwards.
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

// remember stores where the reading of a source stopped.
func (p *plan) remember(source *source, outcome *outcome) {
	if source.entry < 0 {
		source.entry = len(p.offsets.Entries)
		tree := source.tree
		entry := imports.Entry{Tree: tree.hash, Path: tree.pathHash(source.Path), Name: tree.nameHash(source.Path)}
		p.offsets.Entries = append(p.offsets.Entries, entry)
	}
	source.resume = source.entry
	entry := &p.offsets.Entries[source.entry]
	entry.Stamp = 0
	if outcome.finished {
		entry.Stamp = source.Stamp
	}
	entry.Waiting = outcome.waiting
	entry.SetPlace(outcome.bookmark)
}

func (p *plan) listCodexPaths() map[string][]string {
	paths := map[string][]string{}
	for _, tree := range p.trees {
		if tree.Format != imports.Codex {
			continue
		}
		for _, file := range tree.files {
			thread := reader.CodexThread(file.Path)
			paths[thread] = append(paths[thread], file.Path)
		}
	}
	return paths
}
