package schedule

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/statefile"
)

const (
	serviceName = "hyp-export.service"
	timerName   = "hyp-export.timer"
)

// serviceUnit is scripts/hyp-export.service, with the command left open.
const serviceUnit = "# This file is " + marker + `. Settings of your own go in the EnvironmentFile.
[Unit]
Description=Import and export AI-agent history

[Service]
Type=oneshot
EnvironmentFile=-%%E/hypkit/env
ExecStart=/bin/sh -c "%s"
SyslogIdentifier=hyp-export
# 4 is a refusal by policy, such as the review window. 5 is busy.
SuccessExitStatus=4 5
TimeoutStartSec=1h
Nice=10

# Nothing here hides files or processes: a .hypignore that the job can't see protects nothing.
KeyringMode=private
LockPersonality=yes
MemoryDenyWriteExecute=yes
NoNewPrivileges=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallErrorNumber=EPERM
SystemCallFilter=@system-service
UMask=0077
`

const timerUnit = "# This file is " + marker + `.
[Unit]
Description=Import and export AI-agent history every five minutes or so

[Timer]
OnActiveSec=0
OnUnitInactiveSec=4min
# The jitter keeps a fleet from reaching its server all at once.
RandomizedDelaySec=2min
AccuracySec=1s

[Install]
WantedBy=timers.target
`

// systemd schedules by a user timer.
type systemd struct {
	service, timer string
	link           string // to a timer, wherever that is; it exists while the timer is enabled
}

func newSystemd(home string) systemd {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home, ".config")
	}
	units := filepath.Join(config, "systemd", "user")
	return systemd{
		service: filepath.Join(units, serviceName),
		timer:   filepath.Join(units, timerName),
		link:    filepath.Join(units, "timers.target.wants", timerName),
	}
}

func (systemd) name() string { return "systemd" }

// available asks the user's manager, since containers and WSL often have systemctl without one.
func (systemd) available(ctx context.Context) bool {
	_, err := call(ctx, "", "systemctl", "--user", "show-environment")
	return err == nil
}

func (s systemd) installed(context.Context) (place, definition string, err error) {
	timer, err := filepath.EvalSymlinks(s.link)
	if err != nil {
		return "", "", nil // it is not enabled, or its package is gone
	}
	service := s.service // which overrides a package's
	if !exists(service) {
		service = filepath.Join(filepath.Dir(timer), serviceName)
	}
	definition, err = readIfPresent(service)
	if err != nil || definition == "" {
		return "", "", err
	}
	return service, definition, nil
}

// escape spells text for a double-quoted argument of ExecStart, where systemd would otherwise expand
// %specifiers and $variables.
func (systemd) escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`).Replace(text)
}

func (s systemd) spellState(state statefile.Dir) string { return s.escape(arguments(state) + ";") }

// isStopped is false if the user's manager can't be asked.
func (systemd) isStopped(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	state, _ := call(ctx, "", "systemctl", "--user", "is-active", timerName) // it fails for any state but active
	return slices.Contains([]string{"inactive", "failed"}, strings.TrimSpace(state))
}

func (s systemd) planOn(_ context.Context, job Job) (Plan, error) {
	plan := Plan{Scheduler: s.name()}
	if err := plan.write(s.service, fmt.Sprintf(serviceUnit, s.escape(job.command()))); err != nil {
		return Plan{}, err
	}
	if err := plan.write(s.timer, timerUnit); err != nil {
		return Plan{}, err
	}
	target, _ := os.Readlink(s.link) // "" if there is none
	if target != s.timer {
		plan.Steps = append(plan.Steps, s.linkStep(target))
		plan.Changed = true
	}
	if plan.Changed {
		plan.run("systemctl", "--user", "daemon-reload")
	}
	plan.run("systemctl", "--user", "enable", "--now", timerName) // in case it was stopped
	return plan, nil
}

// linkStep points the link at this timer. systemctl would leave one that leads to a package's timer.
func (s systemd) linkStep(oldTarget string) Step {
	return Step{
		Does: "link " + s.link,
		do:   func(context.Context) error { return s.setLink(s.timer) },
		undo: func() error { return s.setLink(oldTarget) },
	}
}

// setLink removes the link if target is empty.
func (s systemd) setLink(target string) error {
	if err := statefile.Remove(s.link); err != nil || target == "" {
		return err
	}
	if err := statefile.MkdirAll(filepath.Dir(s.link)); err != nil {
		return err
	}
	return os.Symlink(target, s.link)
}

// planOff removes the files even if the user's manager can't be reached, as under sudo or cron.
func (s systemd) planOff(ctx context.Context) (Plan, error) {
	plan := Plan{Scheduler: s.name()}
	if !exists(s.link) && !exists(s.timer) && !exists(s.service) {
		return plan, nil
	}
	plan.Changed = true
	reachable := s.available(ctx)
	_, linkErr := os.Stat(s.link)
	hasTimer := linkErr == nil || exists(s.timer)
	if reachable && hasTimer {
		plan.run("systemctl", "--user", "disable", "--now", timerName)
	}
	plan.Steps = append(plan.Steps, removeStep(s.link))
	for _, unit := range []string{s.timer, s.service} {
		if err := plan.remove(unit); err != nil {
			return Plan{}, err
		}
	}
	if reachable {
		plan.run("systemctl", "--user", "daemon-reload")
	} else {
		plan.Notes = append(plan.Notes, "systemd can't be reached from here. If the timer is running, it goes on "+
			"until you log out or run `systemctl --user stop "+timerName+"`.")
	}
	return plan, nil
}
