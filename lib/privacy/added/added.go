// Package added is the list of the clients whose transcripts the owner has let hyp-import read: where
// they are, and from when. Nothing is imported for a client that is not on it.
package added

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/touch"
)

// readersVersion rises whenever the packages in lib/agents find more in a transcript, or save other bookmarks.
const readersVersion = 1

// Version stands for all the rules by which transcripts are read. When it has risen, the next import reads
// every transcript again, and only adds. Until then, more may withhold a client's rows than is known.
const Version = readersVersion + touch.Version

// Client is a client that was added.
type Client struct {
	ID      string    `json:"id"`
	Roots   []string  `json:"roots"`          // the directories that hold its transcripts
	Since   time.Time `json:"since,omitzero"` // earlier lines are not recorded
	AddedAt time.Time `json:"added_at"`       // for the first time
	// AwaitsReview is set from an add until its history has been read. Whichever run finds that
	// history opens the review window, so an add that is killed lets nothing out unreviewed.
	AwaitsReview bool `json:"awaits_review,omitempty"`
	// ReadUnder is the Version under which a run last read all its transcripts.
	ReadUnder int `json:"read_under,omitempty"`
}

// IsBehind reports whether the client's transcripts have yet to be read under the present Version.
func (c Client) IsBehind() bool { return c.ReadUnder < Version }

// SourcesBehind returns the sources whose rows must wait until the client's transcripts have been read again.
// Before there was a Version, some rows of Claude's files were recorded as Desktop's or OpenCode's.
func (c Client) SourcesBehind() []string {
	switch {
	case !c.IsBehind():
		return nil
	case c.ReadUnder == 0 && (c.ID == catalog.Claude || c.ID == catalog.Desktop):
		return []string{c.ID, catalog.Desktop, "opencode"}
	}
	return []string{c.ID}
}

// List is the file's content.
type List struct {
	statefile.Version
	Clients []Client `json:"clients"`
	Removed []Client `json:"removed,omitempty"` // these have no roots, and keep their dates
}

// Validate is part of statefile.Document.
func (l *List) Validate() error {
	all := slices.Concat(l.Clients, l.Removed)
	for i, client := range all {
		switch {
		case !slices.Contains(catalog.Sources, client.ID):
			return fmt.Errorf("client %d is not one that hypkit knows", i+1)
		case Index(all, client.ID) < i:
			return fmt.Errorf("%s is listed twice", client.ID)
		case slices.ContainsFunc(client.Roots, func(root string) bool { return !filepath.IsAbs(root) }):
			return fmt.Errorf("a root of %s is not an absolute path", client.ID)
		}
	}
	return l.Version.Validate()
}

// Index returns where the client with an id is among some, or -1.
func Index(clients []Client, id string) int {
	return slices.IndexFunc(clients, func(c Client) bool { return c.ID == id })
}

// Path is the file that lists the added clients.
func Path(state statefile.Dir) string { return state.HypkitPath("import", "clients.json") }

// Load returns the added clients, by reading one small file.
func Load(state statefile.Dir) ([]Client, error) {
	list, err := LoadList(state)
	return list.Clients, err
}

// LoadList is Load for one who also needs the removed clients.
func LoadList(state statefile.Dir) (List, error) {
	var list List
	if _, err := statefile.Load(Path(state), &list); err != nil {
		return List{}, err
	}
	return list, nil
}

// Save replaces the list. The caller holds statefile.ImportLock.
func (l List) Save(state statefile.Dir) error {
	l.Version = statefile.V1
	l.Clients = append([]Client{}, l.Clients...) // and not null
	return statefile.Save(Path(state), l)
}

// Repair restores the list from its backup. The caller holds statefile.ImportLock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const ifLost = "No client is imported until you run `hyp-import add` again."
	return statefile.Restore[List](report, Path(state), ifLost)
}
