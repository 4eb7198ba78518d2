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
)

// Client is a client that was added.
type Client struct {
	ID      string    `json:"id"`
	Roots   []string  `json:"roots"`          // the directories that hold its transcripts
	Since   time.Time `json:"since,omitzero"` // earlier lines are not recorded
	AddedAt time.Time `json:"added_at"`
	// AwaitsReview is set from an add until its history has been read. Whichever run finds that
	// history opens the review window, so an add that is killed lets nothing out unreviewed.
	AwaitsReview bool `json:"awaits_review,omitempty"`
}

type clientList struct {
	statefile.Version
	Clients []Client `json:"clients"`
}

func (l *clientList) Validate() error {
	for i, client := range l.Clients {
		switch {
		case !slices.Contains(catalog.Sources, client.ID):
			return fmt.Errorf("client %d is not one that hypkit knows", i+1)
		case slices.ContainsFunc(l.Clients[:i], func(other Client) bool { return other.ID == client.ID }):
			return fmt.Errorf("%s is listed twice", client.ID)
		case slices.ContainsFunc(client.Roots, func(root string) bool { return !filepath.IsAbs(root) }):
			return fmt.Errorf("a root of %s is not an absolute path", client.ID)
		}
	}
	return l.Version.Validate()
}

// Path is the file that lists the added clients.
func Path(state statefile.Dir) string { return state.HypkitPath("import", "clients.json") }

// Load returns the added clients, by reading one small file.
func Load(state statefile.Dir) ([]Client, error) {
	var list clientList
	if _, err := statefile.Load(Path(state), &list); err != nil {
		return nil, err
	}
	return list.Clients, nil
}

// Save replaces the added clients. The caller holds statefile.ImportLock.
func Save(state statefile.Dir, clients []Client) error {
	return statefile.Save(Path(state), clientList{statefile.V1, append([]Client{}, clients...)})
}

// Repair restores the list from its backup. The caller holds statefile.ImportLock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const ifLost = "No client is imported until you run `hyp-import add` again."
	return statefile.Restore[clientList](report, Path(state), ifLost)
}
