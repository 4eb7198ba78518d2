package seam

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// ProjectRows counts the rows that were made in one project.
type ProjectRows struct {
	Dir  string `json:"dir"` // the repository's checkout, or else the directory
	Rows int64  `json:"rows"`
}

// Projects counts rows by project. Rows with no cwd are left out.
type Projects map[string]int64

// Add counts some of a classification's rows.
func (p Projects) Add(c *Classification, rows *roaring64.Bitmap) {
	for _, group := range c.Groups {
		if count := group.Rows.AndCardinality(rows); count > 0 && group.Cwd != "" {
			p[c.disk.Project(group.Cwd, group.Remote, group.RepoRoot)] += int64(count)
		}
	}
}

// Largest lists the projects, the one with the most rows first.
func (p Projects) Largest() []ProjectRows {
	list := []ProjectRows{}
	for dir, rows := range p {
		list = append(list, ProjectRows{dir, rows})
	}
	slices.SortFunc(list, func(a, b ProjectRows) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Dir, b.Dir))
	})
	return list
}
