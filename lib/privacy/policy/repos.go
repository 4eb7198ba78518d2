package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/ini.v1"

	"hypkit/lib/cache"
)

// Repos is a sync_repos list.
type Repos struct {
	allowed []string
	origins sync.Map // by directory
}

// NewRepos returns nil for a nil list. An empty list allows no repository.
func NewRepos(list []string) *Repos {
	if list == nil {
		return nil
	}
	repos := &Repos{}
	for _, entry := range list {
		if name := repoName(entry); name != "" {
			repos.allowed = append(repos.allowed, name+"/")
		}
	}
	return repos
}

func (r *Repos) allows(row *cache.Origin) bool {
	remote := row.Remote
	if remote == "" && row.Cwd == "" {
		return true
	}
	if remote == "" {
		origin, known := r.origins.Load(row.Cwd)
		if !known {
			origin = originAround(row.Cwd)
			r.origins.Store(row.Cwd, origin)
		}
		remote = origin.(string)
	}
	name := repoName(remote) + "/"
	return slices.ContainsFunc(r.allowed, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// repoName turns a remote in URL or scp form into host/owner/repo. It is "" for a local path.
func repoName(remote string) string {
	remote = strings.ToLower(strings.TrimSpace(remote))
	_, rest, isURL := strings.Cut(remote, "://")
	if !isURL {
		rest = remote
	}
	authority, path, _ := strings.Cut(rest, "/")
	host, afterColon, hasColon := strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
	if hasColon && !isURL { // in a URL it is a port
		path = afterColon + "/" + path
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if host == "" || strings.ContainsAny(authority, `?#\`) || slices.Contains(segments, "..") {
		return ""
	}
	return strings.TrimSuffix(strings.Join(append([]string{host}, segments...), "/"), ".git")
}

// originAround returns the origin of the nearest repository at or above a directory, or "".
func originAround(cwd string) string {
	if cwd = cleanDir(cwd); cwd == "" {
		return ""
	}
	if real, err := filepath.EvalSymlinks(cwd); err == nil {
		cwd = real
	}
	for dir := range upward(cwd) {
		gitDir := filepath.Join(dir, ".git")
		if _, err := os.Lstat(gitDir); err != nil {
			continue
		}
		gitDir = pointedAt(gitDir, "gitdir:", gitDir)                      // a submodule or a worktree
		gitDir = pointedAt(filepath.Join(gitDir, "commondir"), "", gitDir) // a worktree
		options := ini.LoadOptions{InsensitiveKeys: true, AllowBooleanKeys: true, AllowShadows: true, SkipUnrecognizableLines: true}
		config, err := ini.LoadSources(options, filepath.Join(gitDir, "config"))
		if err != nil {
			return ""
		}
		return config.Section(`remote "origin"`).Key("url").Value()
	}
	return ""
}

// pointedAt returns the directory that one of git's pointer files names.
func pointedAt(file, prefix, otherwise string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return otherwise
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}
