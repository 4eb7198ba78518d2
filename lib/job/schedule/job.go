package schedule

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

const (
	importProgram = "hyp-import"
	exportProgram = "hyp-export"
	policyProgram = "hyp-policy"
)

// Job is what the scheduler runs. A scheduler reads no shell profile, so all of it is spelt out.
type Job struct {
	Import, Export string // the programs' absolute paths
	State          statefile.Dir
	MinAge         time.Duration
	Settings       []Setting
	Unrecorded     []string // the names of variables that are set and hold a secret
}

// Setting is an environment variable.
type Setting struct{ Name, Value string }

// The variables that a job may need. No other is recorded: not those that would make a run do less,
// such as HYP_DRY_RUN and HYP_TO, and not the secrets.
var (
	plainVariables = []string{
		"HYP_MAX_TIME", "NO_PROXY", "no_proxy", "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION",
		"AWS_EC2_METADATA_DISABLED", "AWS_ROLE_ARN", "SSL_CERT_DIR",
	}
	pathVariables = []string{
		"HYP_CONFIG", "HYP_CA_FILE", "SSL_CERT_FILE", "AWS_CA_BUNDLE", "AWS_CONFIG_FILE",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	}
	// A URL is recorded unless it may hold a password.
	urlVariables = []string{
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3",
	}
	secretVariables = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
)

// NewJob describes a job that works on state as the commands would in this process's environment.
func NewJob(state statefile.Dir) (Job, error) {
	job := Job{State: state, MinAge: LastMinAge(state)}
	var err error
	job.Import, err = findProgram(importProgram)
	if err != nil {
		return Job{}, err
	}
	job.Export, err = findProgram(exportProgram)
	if err != nil {
		return Job{}, err
	}
	if err := job.recordEnvironment(); err != nil {
		return Job{}, err
	}
	return job, job.check()
}

// findProgram prefers the copy beside the running program, as that was named: a package manager's
// symlink outlives an upgrade, and its target may not.
func findProgram(name string) (string, error) {
	var candidates []string
	if self, err := exec.LookPath(os.Args[0]); err == nil {
		candidates = append(candidates, filepath.Dir(self)+"/"+name)
	}
	if self, err := os.Executable(); err == nil {
		candidates = append(candidates, filepath.Dir(self)+"/"+name)
	}
	for _, candidate := range append(candidates, name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fault.WithHint(fault.New(fault.NotFound, "%s is neither beside this program nor on PATH", name),
		"Install all of hypkit's commands in one directory.")
}

func (j *Job) recordEnvironment() error {
	j.Settings = thoseSet(plainVariables)
	for _, setting := range thoseSet(pathVariables) {
		path, err := absolute(setting.Value)
		if err != nil {
			return err
		}
		j.Settings = append(j.Settings, Setting{setting.Name, path})
	}
	for _, setting := range thoseSet(urlVariables) {
		if strings.ContainsAny(setting.Value, "@?") {
			j.Unrecorded = append(j.Unrecorded, setting.Name)
		} else {
			j.Settings = append(j.Settings, setting)
		}
	}
	for _, setting := range thoseSet(secretVariables) {
		j.Unrecorded = append(j.Unrecorded, setting.Name)
	}
	return nil
}

func thoseSet(names []string) []Setting {
	var set []Setting
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			set = append(set, Setting{name, value})
		}
	}
	return set
}

func absolute(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	return filepath.Abs(path)
}

// check refuses text that one of the formats can't carry, such as a line break.
func (j *Job) check() error {
	fixed := []Setting{{"the state directory", string(j.State)}, {"a program's path", j.Import + j.Export}}
	for _, setting := range append(fixed, j.Settings...) {
		if !utf8.ValidString(setting.Value) || strings.ContainsFunc(setting.Value, isUnwritable) {
			return fault.New(fault.BadInput,
				"%s has a control character or is not UTF-8, so a schedule can't record it", setting.Name)
		}
	}
	return nil
}

func isUnwritable(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// command returns the job as one line of sh. The export runs even if the import failed.
func (j *Job) command() string {
	var line strings.Builder
	for _, setting := range j.Settings {
		fmt.Fprintf(&line, "export %s=%s; ", setting.Name, quote(setting.Value))
	}
	fmt.Fprintf(&line, "%s %s; ", quote(j.Import), arguments(j.State))
	fmt.Fprintf(&line, "exec %s %s --min-age %s", quote(j.Export), arguments(j.State), AgeInWords(j.MinAge))
	return line.String()
}

func arguments(state statefile.Dir) string { return "--quiet --state " + quote(string(state)) }

// quote makes text one word of sh. It puts empty quotes after a backslash, since cron gives a meaning
// of its own to one that comes before % or another backslash.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:,+-"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `\''`).Replace(text) + "'"
}
