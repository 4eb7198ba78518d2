package enrol

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/config"
)

const centralPlugin = "@hypaware/central"

// notOursToRepair rewords damage to a file that hypkit doesn't write.
func notOursToRepair(err error) error {
	damaged, ok := errors.AsType[*statefile.Damaged](err)
	if !ok {
		return err
	}
	err = fault.New(fault.Damaged, "%s is damaged: %w", damaged.Path, damaged.Cause)
	return fault.WithHint(err, "Nothing is sent until you mend it. `hyp-policy repair` leaves config files alone.")
}

// loadHypAware takes HypAware's enrolment in place of hypkit's, if it has a central layer, or a
// central sink in its local config.
func (m *Machine) loadHypAware(watch *statefile.Watch) error {
	var layer config.Layer
	path, isSeed, err := m.readCentralLayer(watch, &layer)
	if path == "" && centralSinkOf(&m.Local) == "" {
		return nil
	}
	*m = Machine{
		By: ByHypAware, Local: m.Local, Central: layer, HasCentralLayer: path != "", Answered: path != "" && !isSeed,
		Stores: m.Stores, Captured: sorted.Union(m.Captured, layer.Sources()), state: m.state,
	}
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		m.layerTime = info.ModTime()
	}
	if centralSinkOf(&layer) == "" {
		path, layer = m.LocalLayerPath(), m.Local
	}
	if err := m.readSink(&layer); err != nil {
		return notOursToRepair(&statefile.Damaged{Path: path, Cause: err})
	}
	m.Claim = m.readClaim()
	daemonRan := m.DaemonRuns()
	watch.Also(func() bool { return m.readClaim() != m.Claim || m.DaemonRuns() != daemonRan })
	return m.loadCopy(watch)
}

// readCentralLayer returns the path that it read, or "" if HypAware has no central layer.
func (m *Machine) readCentralLayer(watch *statefile.Watch, into *config.Layer) (path string, isSeed bool, err error) {
	path = m.state.Path("config-control", "active")
	found, err := watch.Read(path, into)
	if found {
		err = notOursToRepair(err)
		if target, notLink := os.Readlink(path); notLink == nil {
			err = fault.WithHint(err, "It links to %s.", target)
		}
		return path, false, err
	}
	path = m.state.Path("config-control", "seed.json")
	found, err = watch.Read(path, into)
	if !found {
		return "", false, nil
	}
	return path, true, notOursToRepair(err)
}

// centralSinkOf returns the name of the layer's central sink, or "".
func centralSinkOf(layer *config.Layer) string {
	for _, name := range sorted.Keys(layer.Sinks) {
		if layer.Sinks[name].Plugin == centralPlugin {
			return name
		}
	}
	return ""
}

func (m *Machine) readSink(layer *config.Layer) (err error) {
	m.SinkName = centralSinkOf(layer)
	if m.SinkName == "" {
		return nil
	}
	var settings struct {
		URL      string `json:"url"`
		Identity struct {
			Token string `json:"bootstrap_token"`
			Path  string `json:"persisted_path"`
		} `json:"identity"`
	}
	_ = json.Unmarshal(layer.Sinks[m.SinkName].Config, &settings) // what is missing shows below
	m.URL, err = ServerURL(settings.URL)
	if err != nil {
		return errors.New("its central sink has no usable url")
	}
	m.BootstrapToken = settings.Identity.Token
	m.identityPath = cmp.Or(settings.Identity.Path, "identity.json")
	if !filepath.IsAbs(m.identityPath) {
		m.identityPath = m.PluginPath(m.identityPath)
	}
	return nil
}

func (m *Machine) readClaim() string {
	identity, _ := m.Identity() // the sender reports a damaged one
	return identity.Org()
}

// PluginPath joins elements to the directory of HypAware's central plugin.
func (m *Machine) PluginPath(elements ...string) string {
	return m.state.Path("plugins", centralPlugin, filepath.Join(elements...))
}

// refuseNewLayout fails if a later HypAware keeps policy where hypkit would not see it.
func (m *Machine) refuseNewLayout() error {
	entries, _ := os.ReadDir(m.state.Path("state"))
	for _, entry := range entries {
		if name := entry.Name(); name == "usage-policy.json" || strings.HasPrefix(name, "managed-config.") {
			path := m.state.Path("state", name)
			err := fmt.Errorf("%s: a newer HypAware keeps policy in this file, which hypkit can't read", path)
			return fault.WithHint(err, "Nothing is sent, since opt-outs could be missed. Upgrade hypkit.")
		}
	}
	return nil
}
