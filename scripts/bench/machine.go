package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// machine is a scratch state directory, over the cache or the home being timed.
type machine struct {
	scratch     string
	cache, home string
	generated   bool
	caFile      string
	duckDB      time.Duration // what the cases are compared with; 0 if it isn't installed
	processor   time.Duration // the median of the last case
	wantExit    int           // of the commands that are timed
	ingests     int           // so far, which keeps their ids apart
}

func (m *machine) path(name string) string { return filepath.Join(m.scratch, name) }

func (m *machine) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(must(filepath.Abs(filepath.Join(*bin, "hyp-"+name))), args...)
	command.Env = []string{"HYP_STATE=" + m.path("state"), "HOME=" + m.home}
	if m.caFile != "" {
		command.Env = append(command.Env, "HYP_CA_FILE="+m.caFile)
	}
	return command
}

func (m *machine) run(name string, args ...string) string {
	command := m.command(name, args...)
	command.Stdin = strings.NewReader("any-token")
	return output(command)
}

func output(command *exec.Cmd) string {
	var said strings.Builder
	command.Stderr = &said
	out, err := command.Output()
	if err != nil {
		check(fmt.Errorf("%s: %w: %s", command, err, &said))
	}
	return strings.TrimSpace(string(out))
}

func stop(command *exec.Cmd) {
	_ = command.Process.Kill()
	_ = command.Wait()
}

func (m *machine) empty() {
	for _, name := range []string{"state", "lake"} {
		check(os.RemoveAll(m.path(name)))
	}
}

func isWanted(name string) bool { return must(regexp.MatchString(*match, name)) }

// time prints the median wall and processor times and the peak memory of a case, and returns the first.
// prepare is not timed. remark may be nil.
func (m *machine) time(name string, prepare func() *exec.Cmd, remark func(median time.Duration) string) time.Duration {
	if !isWanted(name) && !strings.HasPrefix(name, "DuckDB,") { // every ratio needs DuckDB's time
		return 0
	}
	return m.timeAlways(name, prepare, remark)
}

func (m *machine) timeAlways(name string, prepare func() *exec.Cmd, remark func(time.Duration) string) time.Duration {
	var walls, processors []time.Duration
	var total time.Duration
	var peak int64
	for len(walls) < *runs && total < 10*time.Second {
		command := prepare()
		wall := m.timeOnce(name, command)
		total += wall
		walls = append(walls, wall)
		processors = append(processors, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	wall := median(walls)
	m.processor = median(processors)
	line := fmt.Sprintf("%-34s %9.1f ms %9.1f ms CPU %5d MiB",
		name, wall.Seconds()*1000, m.processor.Seconds()*1000, peak/1024)
	if m.duckDB > 0 && m.cache != "" {
		line += fmt.Sprintf("   T/%-6.1f", m.duckDB.Seconds()/wall.Seconds())
	}
	if remark != nil {
		line += "  " + remark(wall)
	}
	fmt.Println(line)
	return wall
}

func (m *machine) timeOnce(name string, command *exec.Cmd) time.Duration {
	var said strings.Builder
	command.Stderr = &said
	syscall.Sync() // or the case would pay for the writes of the one before
	start := time.Now()
	err := command.Run()
	if command.ProcessState.ExitCode() != m.wantExit {
		check(fmt.Errorf("%s: %w: %s", name, err, &said))
	}
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func (m *machine) timeDuckDB(name, sql string) time.Duration {
	if _, err := exec.LookPath("duckdb"); err != nil {
		return 0
	}
	return m.time(name, func() *exec.Cmd { return exec.Command("duckdb", "-c", sql) }, nil)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// multipleOf returns a remark that compares a case with another.
func multipleOf(base time.Duration, name string) func(time.Duration) string {
	return func(median time.Duration) string {
		if base == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f %s", median.Seconds()/base.Seconds(), name)
	}
}
