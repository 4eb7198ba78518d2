package dirs

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"

	"hypkit/lib/privacy/policy"
)

// gitConfig is the settings of some git config files, in order. Sections and keys are in lower case.
type gitConfig []gitSetting

type gitSetting struct{ section, subsection, key, value string }

// readGitConfig reads the system's, the user's and a repository's config, with the files that they include.
func (r *Resolver) readGitConfig(gitDir string) (config gitConfig, failed error) {
	home := expandTilde("~")
	userDir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	for _, path := range []string{
		"/etc/gitconfig", filepath.Join(userDir, "git", "config"), filepath.Join(home, ".gitconfig"),
		filepath.Join(gitDir, "config"),
	} {
		settings, err := r.readWithIncludes(path, gitDir, 0)
		config = append(config, settings...)
		failed = errors.Join(failed, err)
	}
	return config, failed
}

func (r *Resolver) readWithIncludes(path, gitDir string, depth int) (config gitConfig, failed error) {
	const deepest = 4 // a file may include itself
	own, failed := r.readGitFile(path)
	for _, setting := range own {
		config = append(config, setting)
		if depth == deepest || !setting.includesFor(gitDir) {
			continue
		}
		included := relativeTo(filepath.Dir(path), setting.value)
		if strings.HasPrefix(setting.value, "~") {
			included = expandTilde(setting.value)
		}
		more, err := r.readWithIncludes(included, gitDir, depth+1)
		config = append(config, more...)
		failed = errors.Join(failed, err)
	}
	return config, failed
}

// readGitFile reads each file once. What stands before a line that can't be parsed still counts.
func (r *Resolver) readGitFile(path string) (gitConfig, error) {
	if config, isRead := r.gitFiles[path]; isRead {
		return config, nil
	}
	text, err := readSmallFile(path)
	if err := unlessAbsent(err); err != nil {
		return nil, err
	}
	var config gitConfig
	_ = gcfg.ReadWithCallback(bytes.NewReader(text), func(section, subsection, key, value string, _ bool) error {
		config = append(config, gitSetting{strings.ToLower(section), subsection, strings.ToLower(key), value})
		return nil
	})
	r.gitFiles[path] = config
	return config, nil
}

// includesFor reports whether the setting includes a file, for any repository or for those in a directory
// that holds this one.
func (s gitSetting) includesFor(gitDir string) bool {
	if s.key != "path" || s.section != "includeif" {
		return s.key == "path" && s.section == "include"
	}
	condition, dir, _ := strings.Cut(s.subsection, ":")
	dirs := Meanings(strings.TrimSuffix(dir, "**"))
	holdsIt := func(dir string) bool { return policy.IsUnder(gitDir, dir) }
	return strings.HasPrefix(condition, "gitdir") && slices.ContainsFunc(dirs, holdsIt)
}

// first returns the first value of a key, or "".
func (c gitConfig) first(section, subsection, key string) string {
	for _, s := range c {
		if s.section == section && s.subsection == subsection && s.key == key {
			return s.value
		}
	}
	return ""
}

func (c gitConfig) isBare() bool { return strings.EqualFold(c.first("core", "", "bare"), "true") }

// origin returns the origin's URL, rewritten by the longest insteadOf that it starts with.
func (c gitConfig) origin() string {
	url := c.first("remote", "origin", "url")
	var best gitSetting
	for _, s := range c {
		if s.section == "url" && s.key == "insteadof" && strings.HasPrefix(url, s.value) && len(s.value) > len(best.value) {
			best = s
		}
	}
	return best.subsection + url[len(best.value):]
}
