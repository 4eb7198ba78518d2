package imports

import (
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/privacy/added"
)

// Tree is a directory of histories in one format, and whose lines are recorded from it.
type Tree struct {
	Source agents.Source
	Root   string
	Key    string               // names it in Summary.Taken
	Hash   uint64               // names it in an Entry
	Taken  map[string]time.Time // by client: from when
}

// TreesOf returns the trees of the added clients. Claude Code and Claude Desktop share one.
func TreesOf(list []added.Client) []*Tree {
	var trees []*Tree
	for _, client := range list {
		known, isKnown := clients.Lookup(client.ID)
		if !isKnown {
			continue
		}
		for _, root := range client.Roots {
			key := known.Source.Format() + ":" + root
			i := slices.IndexFunc(trees, func(t *Tree) bool { return t.Key == key })
			if i < 0 {
				i = len(trees)
				trees = append(trees, &Tree{known.Source, root, key, xxh3.HashString(key), map[string]time.Time{}})
			}
			trees[i].Taken[client.ID] = client.Since
		}
	}
	return trees
}

// PathHash returns a file's Entry.Path.
func (t *Tree) PathHash(path string) uint64 { return xxh3.HashString(path) ^ t.Hash }

// NameHash returns a file's Entry.Name. It stays when the file is moved or compressed, if its source allows.
func (t *Tree) NameHash(path string) uint64 {
	movable, canMove := t.Source.(agents.Movable)
	if !canMove {
		return t.PathHash(path)
	}
	return xxh3.HashString(t.Source.Format() + ":" + movable.LastingName(path))
}

// ClientOf returns whose a file is, or "" if that client's lines are not taken. named is what its source says.
func (t *Tree) ClientOf(named string) string {
	if named == "" {
		return slices.Min(slices.Collect(maps.Keys(t.Taken)))
	}
	if _, taken := t.Taken[named]; !taken {
		return ""
	}
	return named
}
