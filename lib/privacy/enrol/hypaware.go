package enrol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"hypkit/lib/base/statefile"
)

const centralPlugin = "@hypaware/central"

// theirs rewords damage to a file that hypkit doesn't write, and so can't repair.
func theirs(err error) error {
	if damaged := (*statefile.Damaged)(nil); errors.As(err, &damaged) {
		return fmt.Errorf("%s is damaged: %w\nNothing is sent until you mend it. It is HypAware's, so `hyp-policy repair` leaves it alone.", damaged.Path, damaged.Cause)
	}
	return err
}

// loadHypAware takes HypAware's enrolment in place of hypkit's, if it has a central layer.
func (m *Machine) loadHypAware(watch *statefile.Watch) error {
	var layer Layer
	path := m.state.Path("config-control", "active")
	found, err := watch.Read(path, &layer)
	if target, linkErr := os.Readlink(path); err != nil && linkErr == nil {
		err = fmt.Errorf("%w\nIt links to %s.", theirs(err), target)
	}
	if !found {
		path = m.state.Path("config-control", "seed.json")
		found, err = watch.Read(path, &layer)
	}
	if !found {
		return m.refuseNewLayout()
	}
	m.By, m.Record, m.Central, m.Answered = ByHypAware, Record{}, layer, true
	if err == nil {
		if err = m.readSink(); err != nil {
			err = &statefile.Damaged{Path: path, Cause: err}
		}
	}
	if err != nil {
		return theirs(err)
	}
	claim := func() string {
		identity, _ := m.Identity() // the sender reports a damaged one
		return identity.Org()
	}
	m.Claim = claim()
	daemon := m.DaemonRuns()
	watch.Also(func() bool { return claim() != m.Claim || m.DaemonRuns() != daemon })
	return m.refuseNewLayout()
}

func (m *Machine) readSink() (err error) {
	for _, name := range slices.Sorted(maps.Keys(m.Central.Sinks)) {
		if sink := m.Central.Sinks[name]; sink.Plugin == centralPlugin {
			var config struct {
				URL      string
				Identity struct {
					Token string `json:"bootstrap_token"`
					Path  string `json:"persisted_path"`
				}
			}
			_ = json.Unmarshal(sink.Config, &config) // what is missing shows below
			if m.URL, err = ServerURL(config.URL); err != nil {
				return errors.New("its central sink has no usable url")
			}
			m.SinkName, m.BootstrapToken = name, config.Identity.Token
			if m.identityPath = cmp.Or(config.Identity.Path, "identity.json"); !filepath.IsAbs(m.identityPath) {
				m.identityPath = m.PluginPath(m.identityPath)
			}
			break
		}
	}
	return nil
}

// PluginPath joins elements to the directory of HypAware's central plugin.
func (m *Machine) PluginPath(elements ...string) string {
	return filepath.Join(m.state.Path("plugins", centralPlugin), filepath.Join(elements...))
}

// refuseNewLayout fails if a later HypAware keeps policy where hypkit would not see it.
func (m *Machine) refuseNewLayout() error {
	entries, _ := os.ReadDir(m.state.Path("state"))
	for _, entry := range entries {
		if moved, _ := filepath.Match("managed-config.*", entry.Name()); moved || entry.Name() == "usage-policy.json" {
			return fmt.Errorf("%s: a newer HypAware keeps policy in this file, which hypkit can't read\nNothing is sent, since opt-outs could be missed. Upgrade hypkit.", m.state.Path("state", entry.Name()))
		}
	}
	return nil
}

// DaemonNote tells what a running daemon means for the user.
const DaemonNote = "HypAware's daemon is running and is this machine's exporter. Promises 1 to 3 (future-only opt-in, immediate opt-out, lasting marks) bind only hypkit's commands, not the daemon."

// DaemonRuns reports whether HypAware's daemon is this machine's exporter.
func (m *Machine) DaemonRuns() bool {
	return m.By == ByHypAware && (isDaemon(m.state.Path("run", "hypaware.pid")) || isDaemon(m.state.Path("processing", "run", "hypaware.pid")))
}

func isDaemon(pidFile string) bool {
	var process struct{ PID int }
	if data, err := os.ReadFile(pidFile); err != nil || json.Unmarshal(data, &process) != nil || process.PID <= 0 {
		return false
	}
	var command []byte // stays empty if the process is gone
	if pid := strconv.Itoa(process.PID); runtime.GOOS == "linux" {
		command, _ = os.ReadFile("/proc/" + pid + "/cmdline")
	} else {
		command, _ = exec.Command("/bin/ps", "-ww", "-o", "command=", "-p", pid).Output()
	}
	return bytes.Contains(bytes.ReplaceAll(command, []byte{0}, []byte(" ")), []byte("daemon run"))
}
