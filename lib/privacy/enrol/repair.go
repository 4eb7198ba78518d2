package enrol

import (
	"errors"

	"hypkit/lib/base/statefile"
)

// Repair restores the enrolment's files. The caller holds the policy lock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	const (
		recordLost = "The machine is no longer enrolled; run `hyp-policy join`."
		configLost = "Nothing goes to the org until it has sent its config again."
		storesLost = "Add each blob destination again with `hyp-policy dest add`; its cursor is kept."
	)
	err := errors.Join(
		statefile.Restore[Record](report, recordPath(state), recordLost),
		statefile.Restore[OrgConfig](report, ownConfigPath(state), configLost),
		statefile.Restore[OrgConfig](report, besideConfigPath(state), "The next export asks the org for it again."),
		statefile.Restore[storeList](report, storesPath(state), storesLost),
	)
	m, _ := Load(state, nil) // what is still damaged shows when the policy is next read
	var identityLost string
	switch {
	case m.By == ByHypkit:
		identityLost = "Run `hyp-policy join` again for a new credential."
	case m.BootstrapToken != "":
		identityLost = "The next export gets a new credential with HypAware's token."
	default:
		return err
	}
	return errors.Join(err, statefile.Restore[Identity](report, m.identityPath, identityLost))
}
