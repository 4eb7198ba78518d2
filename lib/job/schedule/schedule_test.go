package schedule_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/job/schedule"
)

const ok = fault.ExitOK

// schedulers gives each one's program, the calls that start and stop the job, and how it would read
// the job's shell command from what was installed.
var schedulers = map[string]struct {
	program, start, stop string
	command              func(*machine) string
}{
	"systemd": {
		"systemctl",
		"systemctl --user daemon-reload; systemctl --user enable --now hyp-export.timer",
		"systemctl --user disable --now hyp-export.timer; systemctl --user daemon-reload",
		systemdCommand,
	},
	"launchd": {"launchctl", "launchctl enable; launchctl bootstrap", "launchctl bootout", launchdCommand},
	"cron":    {"crontab", "crontab -", "crontab -", cronCommand},
}

// systemdCommand follows systemd.service(5): specifiers, then C's escapes, then variables.
func systemdCommand(m *machine) string {
	quoted := regexp.MustCompile(`(?m)^ExecStart=/bin/sh -c (.*)$`).FindStringSubmatch(m.read(m.service))[1]
	command, err := strconv.Unquote(strings.NewReplacer("%%", "%", "%", "SPECIFIER").Replace(quoted))
	must(m.t, err)
	return strings.NewReplacer("$$", "$", "$", "VARIABLE").Replace(command)
}

// launchdCommand runs the agent's program, which is hyp-policy, and returns a command that repeats what it said.
func launchdCommand(m *machine) string {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		CAFile    string   `xml:"dict>dict>string"`
	}
	must(m.t, xml.Unmarshal([]byte(m.read(m.plist)), &plist))
	wantEqual(m.t, plist.Arguments[0], m.bin+"/hyp-policy")
	m.t.Setenv("HYP_CA_FILE", plist.CAFile)
	return "printf %s '" + strings.ReplaceAll(m.schedule(ok, plist.Arguments[2:]...), "'", `'\''`) + "'"
}

// cronCommand follows Debian's cron, where a backslash escapes % or itself, and a bare % ends the command.
func cronCommand(m *machine) string {
	_, line, _ := strings.Cut(m.read(m.crontab()), "*/5 * * * * ")
	command, _, _ := strings.Cut(strings.NewReplacer(`\\`, `\`, `\%`, "%", "%", "\n").Replace(line), "\n")
	return command
}

func (m *machine) status() schedule.Status {
	m.t.Helper()
	status, err := schedule.Installed(m.t.Context(), statefile.Dir(m.state))
	must(m.t, err)
	return status
}

func (m *machine) changes(args ...string) bool {
	m.t.Helper()
	return gjson.Get(m.schedule(ok, append(args, "--json")...), "changed").Bool()
}

func TestOnAndOffAreIdempotentAndADryRunChangesNothing(t *testing.T) {
	for name, scheduler := range schedulers {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "home", scheduler.program)
			wantIn(t, m.schedule(ok), "is off", "schedule on")
			wantIn(t, m.schedule(ok, "on", "--dry-run"), m.bin+"/hyp-", m.state)
			wantEqual(t, m.changes("off"), false)
			wantEqual(t, m.calls()+strings.Join(m.files(), ""), "")

			wantEqual(t, m.changes("on"), true)
			wantEqual(t, m.calls(), scheduler.start)
			status := m.status()
			want := schedule.Status{Installed: true, Scheduler: name, Place: status.Place, Imports: true, MinAge: "1h"}
			wantEqual(t, status, want)
			wantIn(t, m.schedule(ok), "is on, with "+name)
			wantEqual(t, m.changes("on"), false)
			m.calls()

			wantIn(t, m.schedule(ok, "off", "--dry-run"), "Would ")
			wantEqual(t, m.calls(), "")
			wantEqual(t, m.status(), status)
			wantEqual(t, m.changes("off"), true)
			wantEqual(t, m.calls(), scheduler.stop)
			wantEqual(t, m.status(), schedule.Status{})
			wantEqual(t, m.changes("off"), false)
			wantEqual(t, len(m.files()), 0)
		})
	}
}

// The stand-in for hyp-import fails, and the export must run all the same.
func TestTheJobGetsItsPathsExactlyWhateverTheyHold(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune(`a '"\%$&<>;#*=()~{}hé`+"`")), 1, 12, -1)
	for name, scheduler := range schedulers {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, `o'brien "100%" \ $HOME & <co>`, scheduler.program)
			rapid.Check(t, func(r *rapid.T) {
				m.state = "/state/" + awkward.Draw(r, "state")
				caFile := "/ca/" + awkward.Draw(r, "ca")
				t.Setenv("HYP_CA_FILE", caFile)
				m.schedule(ok, "on", "--state", m.state)
				job := exec.Command("/bin/sh", "-c", scheduler.command(m))
				job.Env = []string{}
				job.Dir = m.home
				said, err := job.CombinedOutput()
				arguments := "\n--quiet\n--state\n" + m.state + "\n"
				want := "import" + arguments + "export" + arguments + "--min-age\n1h\n" + caFile + "\n"
				if err != nil || string(said) != want || m.status().OtherState {
					r.Fatalf("%s\nsaid %s (error: %v)", scheduler.command(m), said, err)
				}
			})
			m.state = filepath.Dir(m.state)
			wantEqual(t, m.status().OtherState, true)
		})
	}
}

func TestSettingsAreRecordedAndSecretsAreNot(t *testing.T) {
	m := newMachine(t, "home", "crontab")
	t.Chdir(m.home)
	for name, value := range map[string]string{
		"HYP_CONFIG": "relative.json", "HYP_CA_FILE": "~/ca.pem", "AWS_PROFILE": "lake", "HTTP_PROXY": "http://proxy:3128",
		"HTTPS_PROXY": "http://me:SECRET@proxy", "AWS_SECRET_ACCESS_KEY": "SECRET", "HYP_TO": "SECRET", "OTHER": "SECRET",
	} {
		t.Setenv(name, value)
	}
	said := m.schedule(ok, "on", "--dry-run") + m.schedule(ok, "on")
	wantIn(t, said, "HTTPS_PROXY,", "AWS_SECRET_ACCESS_KEY")
	table := m.read(m.crontab())
	wantIn(t, table, m.home+"/relative.json", m.home+"/ca.pem", "AWS_PROFILE=lake", "HTTP_PROXY=http://proxy:3128")
	wantEqual(t, strings.Contains(said+table, "SECRET@") || strings.Contains(said+table, "=SECRET"), false)
}

func TestWhatAScheduleCannotHoldIsRefused(t *testing.T) {
	m := newMachine(t, "home", "crontab")
	wantIn(t, m.schedule(fault.ExitFailed, "on", "--state", "/a\n* * * * * b"), "control character")
	wantIn(t, m.schedule(fault.ExitFailed, "on", "--state", "/"+strings.Repeat("a", 500)), "too long")
	m.schedule(fault.ExitUsage, "maybe")
	must(t, os.Remove(filepath.Join(m.bin, "hyp-import")))
	wantIn(t, m.schedule(fault.ExitFailed, "on"), "hyp-import is neither")
	wantEqual(t, m.calls(), "")
}

func TestItUsesAWorkingSchedulerAndKeepsToIt(t *testing.T) {
	m := newMachine(t, "home", "systemctl")
	m.fail("show-environment")
	wantIn(t, m.schedule(fault.ExitFailed, "on"), "no systemd user session, launchd or cron")
	m.install("crontab")
	m.schedule(ok, "on")
	must(t, os.Remove(filepath.Join(m.standIns, "fail-show-environment")))
	wantEqual(t, m.changes("on"), false)
	wantEqual(t, m.calls(), "crontab -")
}

func TestAJobThatFailedToStartIsNotLeftInstalled(t *testing.T) {
	for _, program := range []string{"systemctl", "launchctl"} {
		t.Run(program, func(t *testing.T) {
			m := newMachine(t, "home", program)
			m.fail("enable")
			wantIn(t, m.schedule(fault.ExitFailed, "on"), program, "enable")
			wantEqual(t, m.status(), schedule.Status{})
			wantEqual(t, len(m.files()), 0)
		})
	}
}

func TestOtherCrontabLinesStayAsTheyAre(t *testing.T) {
	m := newMachine(t, "home", "crontab")
	const above = "MAILTO=me\n\n# */5 * * * * hyp-export --quiet\n"
	const below = "TOKEN=SECRET\n0 3 * * * hyp-export --quiet --to lake\n"
	m.write(m.crontab(), above+m.read("../../../scripts/hyp-export.crontab")+below)
	wantEqual(t, m.status().ByHand, true)
	wantEqual(t, strings.Contains(m.schedule(ok, "on", "--dry-run"), "SECRET"), false)
	m.schedule(ok, "on")
	ours := strings.TrimSuffix(strings.TrimPrefix(m.read(m.crontab()), above), below)
	wantEqual(t, strings.Count(ours, "\n"), 1)
	wantEqual(t, m.status().ByHand, false)
	wantIn(t, m.schedule(ok, "off"), "line of your own")
	wantEqual(t, m.read(m.crontab()), above+below)

	m.fail("list")
	wantIn(t, m.schedule(fault.ExitFailed, "on"), "Permission denied")
	wantEqual(t, m.read(m.crontab()), above+below)
}

func TestAPackagesTimerIsRecognisedReplacedAndLeftWhole(t *testing.T) {
	m := newMachine(t, "home", "systemctl")
	packaged, err := filepath.Abs("../../../scripts/hyp-export.timer")
	must(t, err)
	link := filepath.Join(filepath.Dir(m.service), "timers.target.wants", "hyp-export.timer")
	must(t, os.MkdirAll(filepath.Dir(link), 0o700))
	must(t, os.Symlink(packaged, link))
	status := m.status()
	wantEqual(t, status.Installed && status.ByHand && !status.OtherState, true)
	m.schedule(ok, "on")
	wantEqual(t, m.status().Place, m.service)

	// The installed units keep every limit and timing of the shipped ones.
	installed := m.read(m.service) + m.read(link)
	for line := range strings.Lines(m.read(status.Place) + m.read(packaged)) {
		if !regexp.MustCompile(`^(#|Description=|Environment=|Exec)`).MatchString(line) {
			wantIn(t, installed, line)
		}
	}
	m.fail("show-environment")
	wantIn(t, m.schedule(ok, "off"), "can't be reached")
	wantEqual(t, len(m.files()), 0)
}

func TestAPlistInstalledByHandIsRecognisedAndKept(t *testing.T) {
	m := newMachine(t, "home", "launchctl")
	shipped := m.read("../../../scripts/hypkit.export.plist")
	m.write(m.plist, shipped)
	m.write(filepath.Join(m.standIns, "loaded"), "yes")
	wantEqual(t, m.status().ByHand, true)
	wantIn(t, m.schedule(ok, "on"), ".plist.bak")
	wantEqual(t, m.calls(), "launchctl bootout; launchctl enable; launchctl bootstrap")
	wantEqual(t, m.read(m.plist+".bak"), shipped)
}

func TestTheLastMinimumAgeGivenIsKept(t *testing.T) {
	m := newMachine(t, "home", "crontab")
	m.schedule(ok, "on", "--min-age", "90m")
	m.schedule(ok, "on", "--min-age", "2d", "--dry-run")
	m.schedule(ok, "off")
	m.schedule(ok, "on")
	wantEqual(t, m.status().MinAge, "1h30m")
	m.write(m.crontab(), "*/5 * * * * hyp-import; hyp-export --quiet\n")
	wantIn(t, m.schedule(ok), "no minimum age")
}

func TestAJobThatCannotRunIsNoticed(t *testing.T) {
	for name, scheduler := range schedulers {
		m := newMachine(t, "my home", scheduler.program)
		wantIn(t, m.schedule(ok, "on"), "hyp-import add --all")
		wantEqual(t, m.status().MissingProgram, "")
		for _, program := range []string{"hyp-import", "hyp-export", "hyp-policy"} {
			must(t, os.Remove(filepath.Join(m.bin, program)))
		}
		wantIn(t, m.status().MissingProgram, m.bin)
		m.write(filepath.Join(m.bin, scheduler.program), `#!/bin/sh
			test "$1" = -l && exec /bin/cat "$STANDINS/table"
			echo inactive; exit 3`)
		wantEqual(t, m.status().Stopped, name != "cron")
	}
}
