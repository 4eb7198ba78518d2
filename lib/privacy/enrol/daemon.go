package enrol

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// HypAwareNote tells the owner what hypkit can't promise on a machine that HypAware enrolled.
// It is "" on any other.
func (m *Machine) HypAwareNote() string {
	const outside = "What HypAware itself sends, by its daemon or by `hyp sync`, is outside hypkit's control: " +
		"it may ignore what you keep local here, and may send history after you opt back in."
	switch {
	case m.By != ByHypAware:
		return ""
	case m.DaemonRuns():
		return "HypAware's daemon is running and is this machine's exporter. " + outside
	}
	return outside
}

// DaemonRuns reports whether HypAware's daemon is this machine's exporter.
func (m *Machine) DaemonRuns() bool {
	if m.By != ByHypAware {
		return false
	}
	return isDaemon(m.state.Path("run", "hypaware.pid")) || isDaemon(m.state.Path("processing", "run", "hypaware.pid"))
}

func isDaemon(pidFile string) bool {
	var process struct{ PID int }
	data, err := os.ReadFile(pidFile)
	if err != nil || json.Unmarshal(data, &process) != nil || process.PID <= 0 {
		return false
	}
	return bytes.Contains(commandLine(strconv.Itoa(process.PID)), []byte("daemon run"))
}

// commandLine is empty if the process is gone.
func commandLine(pid string) []byte {
	if runtime.GOOS != "linux" {
		line, _ := exec.Command("/bin/ps", "-ww", "-o", "command=", "-p", pid).Output()
		return line
	}
	words, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return bytes.ReplaceAll(words, []byte{0}, []byte(" "))
}
