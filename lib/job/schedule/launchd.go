package schedule

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
)

const launchdLabel = "hypkit.export"

// agentPlist is scripts/hypkit.export.plist, with the command, its variables and the log's path left open.
const agentPlist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- This file is ` + marker + `. -->
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>` + launchdLabel + `</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>StandardErrorPath</key>
  <string>%s</string>
  <key>RunAtLoad</key>
  <true/>
  <key>StartInterval</key>
  <integer>300</integer>
  <key>ProcessType</key>
  <string>Background</string>
  <key>Umask</key>
  <integer>63</integer> <!-- 077 -->
</dict>
</plist>
`

// launchd schedules by an agent of the user's login session.
type launchd struct{ home string }

func (launchd) name() string { return "launchd" }

func (l launchd) plist() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", launchdLabel+".plist")
}

func (launchd) domain() string    { return fmt.Sprintf("gui/%d", os.Getuid()) }
func (l launchd) service() string { return l.domain() + "/" + launchdLabel }

func (launchd) available(context.Context) bool { return onPath("launchctl") }

func (l launchd) isLoaded(ctx context.Context) bool {
	_, err := call(ctx, "", "launchctl", "print", l.service())
	return err == nil
}

func (l launchd) installed(context.Context) (place, definition string, err error) {
	definition, err = readIfPresent(l.plist())
	if err != nil || definition == "" {
		return "", "", err
	}
	return l.plist(), definition, nil
}

// escape spells text as the content of an XML element.
func (launchd) escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func (l launchd) spellState(state statefile.Dir) string {
	return "<string>" + l.escape(string(state)) + "</string>"
}

// define has launchd start a program of ours, and no shell. macOS gives Full Disk Access to the program that
// it starts, and every script on the machine would get it through /bin/sh.
func (l launchd) define(job Job, log string) (string, error) {
	program, err := findProgram(policyProgram)
	var words, variables strings.Builder
	for _, word := range []string{
		program, "schedule", "run", "--state", string(job.State), "--min-age", AgeInWords(job.MinAge),
	} {
		fmt.Fprintf(&words, "    <string>%s</string>\n", l.escape(word))
	}
	for _, setting := range job.Settings {
		fmt.Fprintf(&variables, "    <key>%s</key>\n    <string>%s</string>\n", setting.Name, l.escape(setting.Value))
	}
	return fmt.Sprintf(agentPlist, &words, &variables, l.escape(log)), err
}

func (l launchd) isStopped(ctx context.Context) bool { return l.available(ctx) && !l.isLoaded(ctx) }

func (l launchd) planOn(ctx context.Context, job Job) (Plan, error) {
	plan := Plan{Scheduler: l.name()}
	logs := filepath.Join(l.home, "Library", "Logs")
	if !exists(logs) {
		makeLogs := func(context.Context) error { return statefile.MkdirAll(logs) }
		plan.Steps = append(plan.Steps, Step{Does: "make " + logs, do: makeLogs})
	}
	text, err := l.define(job, filepath.Join(logs, "hyp-export.log"))
	if err != nil {
		return Plan{}, err
	}
	if err := plan.write(l.plist(), text); err != nil {
		return Plan{}, err
	}
	loaded := l.isLoaded(ctx)
	if loaded && !plan.Changed {
		return plan, nil
	}
	if loaded { // launchd reads a plist only as it loads it
		plan.run("launchctl", "bootout", l.service())
	}
	plan.run("launchctl", "enable", l.service())
	plan.Steps = append(plan.Steps, withRetries(runStep("launchctl", "bootstrap", l.domain(), l.plist())))
	plan.Changed = true
	return plan, nil
}

// withRetries is for bootstrap, which fails until a job that was just booted out has ended.
func withRetries(step Step) Step {
	const retries, pause = 4, 500 * time.Millisecond
	once := step.do
	step.do = func(ctx context.Context) error {
		for range retries {
			if err := once(ctx); err == nil {
				return nil
			}
			time.Sleep(pause)
		}
		return once(ctx)
	}
	return step
}

func (l launchd) planOff(ctx context.Context) (Plan, error) {
	plan := Plan{Scheduler: l.name()}
	if !exists(l.plist()) {
		return plan, nil
	}
	if l.isLoaded(ctx) {
		plan.run("launchctl", "bootout", l.service())
	}
	err := plan.remove(l.plist())
	return plan, err
}
