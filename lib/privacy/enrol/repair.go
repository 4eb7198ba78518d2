package enrol

import (
	"errors"

	"hypkit/lib/base/statefile"
)

// Repair restores the enrolment's files. The caller holds the policy lock.
func Repair(state statefile.Dir, report *statefile.Repairs) error {
	err := errors.Join(
		statefile.Restore[Record](report, recordPath(state), "The machine is no longer enrolled; run `hyp-policy join`."),
		statefile.Restore[OrgConfig](report, orgConfigPath(state), "Nothing goes to the org until it has sent its config again."),
		statefile.Restore[storeList](report, storesPath(state), "Add each blob destination again with `hyp-policy dest add`; its cursor is kept."),
	)
	switch m, _ := Load(state, nil); {
	case m.By == ByHypkit:
		return errors.Join(err, statefile.Restore[Identity](report, m.identityPath, "Run `hyp-policy join` again for a new credential."))
	case m.BootstrapToken != "":
		return errors.Join(err, statefile.Restore[Identity](report, m.identityPath, "The next export gets a new credential with HypAware's token."))
	}
	return err
}
