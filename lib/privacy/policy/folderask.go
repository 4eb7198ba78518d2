package policy

import "hypkit/lib/base/statefile"

type folderAsk struct {
	statefile.Version
	Mode     string `json:"mode"`
	Enforced bool   `json:"enforced"`
}

func (*folderAsk) ObeyedKeys() statefile.Keys {
	return statefile.Keys{"version": nil, "mode": nil, "enforced": nil}
}

// LoadFolderAsk reports whether HypAware keeps unmarked folders local. As for HypAware itself, a file
// that can't be understood means that it does.
func LoadFolderAsk(state statefile.Dir, watch *statefile.Watch) (inForce bool, err error) {
	var ask folderAsk
	found, err := watch.Read(storePath(state, "folder-ask.json"), &ask)
	switch {
	case statefile.IsDamage(err):
		return true, nil
	case err != nil || !found:
		return found, err
	case ask.Mode == "sync":
		return false, nil
	}
	return ask.Mode != "ask" || ask.Enforced, nil
}
