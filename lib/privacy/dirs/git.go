package dirs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/policy"
)

// checkout is what git's or Jujutsu's files say of one working directory.
type checkout struct {
	gitDir      string // holds the config and the list of worktrees; "" for a Jujutsu repository with no git in it
	main        string // the main checkout, or a bare repository
	isLinked    bool   // it is a linked worktree or a workspace
	isSubmodule bool
	config      gitConfig
}

// openCheckout returns nil unless the directory is the top of a checkout. The error is a *fs.PathError
// for a file that is there and can't be opened.
func (r *Resolver) openCheckout(dir string) (*checkout, error) {
	found, err := findGitDir(dir)
	if found == nil && err == nil {
		found, err = findJujutsuRepo(dir)
	}
	if found == nil || err != nil || found.gitDir == "" {
		return found, err
	}
	found.config, err = r.readGitConfig(found.gitDir)
	if worktree := found.config.first("core", "", "worktree"); worktree != "" && found.main == found.gitDir {
		found.main = relativeTo(found.gitDir, worktree) // a submodule's
	}
	return found, err
}

// findGitDir follows .git, which in a submodule or a linked worktree is a file that points to the real thing.
func findGitDir(dir string) (*checkout, error) {
	gitDir, err := followPointer(filepath.Join(dir, ".git"), "gitdir:")
	if gitDir == "" {
		return nil, err
	}
	found := &checkout{gitDir: gitDir}
	if gitDir != filepath.Join(dir, ".git") {
		var common string
		common, err = followPointer(filepath.Join(gitDir, "commondir"), "")
		if parent := filepath.Dir(gitDir); common == "" && filepath.Base(parent) == "worktrees" {
			common = filepath.Dir(parent) // the repository was moved or pruned
		}
		if common != "" {
			found = &checkout{gitDir: common, isLinked: true}
		}
	}
	found.main = withoutDotGit(found.gitDir)
	found.isSubmodule = strings.Contains(found.gitDir, "/modules/") && found.main == found.gitDir
	return found, err
}

// findJujutsuRepo follows .jj/repo, which in a workspace is a file that points to the main one's.
func findJujutsuRepo(dir string) (*checkout, error) {
	repo, err := followPointer(filepath.Join(dir, ".jj", "repo"), "")
	if repo == "" {
		return nil, err
	}
	main := filepath.Dir(filepath.Dir(repo))
	gitDir, err := followPointer(filepath.Join(repo, "store", "git_target"), "")
	return &checkout{gitDir: gitDir, main: main, isLinked: main != dir}, err
}

// followPointer returns the path itself if it is a directory, and else the path that the file holds after
// the prefix. It is "" if there is neither.
func followPointer(path, prefix string) (string, error) {
	text, err := readSmallFile(path)
	if errors.Is(err, errIsDirectory) {
		return path, nil
	}
	target, hasPrefix := strings.CutPrefix(string(text), prefix)
	target = strings.TrimSpace(target)
	if !hasPrefix || target == "" {
		return "", unlessAbsent(err)
	}
	return relativeTo(filepath.Dir(path), target), nil
}

func withoutDotGit(path string) string {
	if filepath.Base(path) == ".git" {
		return filepath.Dir(path)
	}
	return path
}

// listWorktrees returns the linked worktrees that a repository knows of, even those that have been deleted.
func listWorktrees(gitDir string) (worktrees []string) {
	entries, _ := os.ReadDir(filepath.Join(gitDir, "worktrees")) // most have none
	for _, entry := range entries {
		pointer, _ := followPointer(filepath.Join(gitDir, "worktrees", entry.Name(), "gitdir"), "")
		if pointer != "" {
			worktrees = append(worktrees, filepath.Dir(pointer))
		}
	}
	return worktrees
}

// localOrigin returns the repository on this machine of which the checkout is a clone, or "".
func (c *checkout) localOrigin() string {
	url := c.config.origin()
	if strings.HasPrefix(url, ".") {
		url = filepath.Join(c.main, url)
	}
	paths := Meanings(url)
	if len(paths) == 0 {
		return ""
	}
	return withoutDotGit(paths[len(paths)-1])
}

// rememberCheckout remembers each other directory in which work in this checkout is also done.
func (r *Resolver) rememberCheckout(dir string, found *checkout) {
	r.checkouts[dir] = found
	if found.isLinked {
		r.rememberAlias(checkoutsOf, dir, found.main)
	} else { // its git directory may be elsewhere, and is then all that its worktrees name
		r.rememberAlias(checkoutsOf, found.main, dir)
	}
	if origin := found.localOrigin(); origin != "" {
		r.rememberAlias(checkoutsOf, found.main, origin)
		r.rememberWorktreesOfBare(origin)
	}
	if found.gitDir == "" {
		return
	}
	if found.config.isBare() {
		r.rememberWorktreesOfBare(found.gitDir)
	} else if !found.isLinked {
		for _, worktree := range listWorktrees(found.gitDir) {
			r.rememberAlias(checkoutsOf, worktree, found.main)
		}
	}
	if name := policy.RepoName(found.config.origin()); name != "" {
		r.rememberAlias(reposOf, name, found.main)
	}
}

// rememberWorktreesOfBare has each worktree stand for the main checkout that a bare repository lacks.
func (r *Resolver) rememberWorktreesOfBare(gitDir string) {
	for _, worktree := range listWorktrees(gitDir) {
		r.rememberAlias(checkoutsOf, worktree, withoutDotGit(gitDir))
		r.rememberAlias(worktreesOf, withoutDotGit(gitDir), worktree)
	}
}

// The lists of a Memory.
func checkoutsOf(m *Memory) map[string][]string { return m.Checkouts }
func worktreesOf(m *Memory) map[string][]string { return m.Worktrees }
func reposOf(m *Memory) map[string][]string     { return m.Repos }
func linksOf(m *Memory) map[string][]string     { return m.Links }
func movesOf(m *Memory) map[string][]string     { return m.Moves }

// rememberAlias adds a target to one of the memory's lists.
func (r *Resolver) rememberAlias(listOf func(*Memory) map[string][]string, key, target string) {
	if key != target && !slices.Contains(listOf(r.memory)[key], target) {
		r.remember(func(m *Memory) { listOf(m)[key] = sorted.Union(listOf(m)[key], []string{target}) })
	}
}

// Origin returns the URL of the origin of a checkout that has been looked at, or "". A clone of a local
// repository has that one's.
func (r *Resolver) Origin(top string) string {
	found := r.checkouts[top]
	if found == nil {
		return ""
	}
	if local := found.localOrigin(); local != "" {
		if upstream := r.checkouts[r.Look(local).Real]; upstream != nil && upstream.config.origin() != "" {
			return upstream.config.origin()
		}
	}
	return found.config.origin()
}

// AsGitReads returns a row's git_remote as git would rewrite it, if it is the checkout's origin as written.
func (r *Resolver) AsGitReads(remote, top string) string {
	if found := r.checkouts[top]; found != nil && remote == found.config.first("remote", "origin", "url") {
		return found.config.origin()
	}
	return remote
}
