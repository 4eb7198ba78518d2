// Package imports holds what hyp-import remembers between runs: the clients that were added, where
// their transcripts are, how far each file has been read, and how the last run went. It reads no
// transcript into rows, so status and policy can use it cheaply.
//
//	added, err := imports.Load(state)
//	for _, client := range added {
//		fmt.Println(client.ID, client.LastImport, client.Problems())
//	}
package imports

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
)

// The clients that hyp-import reads, beside catalog.Claude and catalog.Desktop.
const (
	Codex   = "codex"
	Gemini  = "gemini"
	Copilot = "copilot"
)

// IDs lists the clients that can be added.
var IDs = []string{catalog.Claude, catalog.Desktop, Codex, Gemini, Copilot}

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
		case !slices.Contains(IDs, client.ID):
			return fmt.Errorf("client %d is not one that hyp-import reads", i+1)
		case slices.ContainsFunc(l.Clients[:i], func(other Client) bool { return other.ID == client.ID }):
			return fmt.Errorf("%s is listed twice", client.ID)
		case slices.ContainsFunc(client.Roots, func(root string) bool { return !filepath.IsAbs(root) }):
			return fmt.Errorf("a root of %s is not an absolute path", client.ID)
		}
	}
	return l.Version.Validate()
}

// ClientsPath is the file that lists the added clients.
func ClientsPath(state statefile.Dir) string { return state.HypkitPath("import", "clients.json") }

// LoadClients returns the added clients, by reading one small file.
func LoadClients(state statefile.Dir) ([]Client, error) {
	var list clientList
	if _, err := statefile.Load(ClientsPath(state), &list); err != nil {
		return nil, err
	}
	return list.Clients, nil
}

// SaveClients replaces the added clients. The caller holds statefile.ImportLock.
func SaveClients(state statefile.Dir, clients []Client) error {
	return statefile.Save(ClientsPath(state), clientList{statefile.V1, append([]Client{}, clients...)})
}

// Repair restores the list of clients, and sets damaged offsets aside. It takes no lock, and the
// caller should hold statefile.ImportLock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const ifLost = "No client is imported until you run `hyp-import add` again."
	listErr := statefile.Restore[clientList](report, ClientsPath(state), ifLost)
	offsets, err := OpenOffsets(state)
	if err == nil {
		offsets.Close()
	}
	if _, damaged := errors.AsType[*statefile.Damaged](err); !damaged {
		return errors.Join(listErr, err)
	}
	report.Add(offsetsPath(state),
		"Set aside. The next hyp-import reads every transcript again, and records no row twice.")
	return errors.Join(listErr, statefile.Quarantine(offsetsPath(state)))
}
