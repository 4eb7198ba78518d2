package dirs_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// newHome makes a home with these files. A name that ends in / is a directory, and ~ in a text is the home.
func newHome(t *testing.T, files map[string]string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(home+"/"+name), 0o755))
		if !strings.HasSuffix(name, "/") {
			check(t, os.WriteFile(home+"/"+name, []byte(strings.ReplaceAll(text, "~", home)), 0o644))
		}
	}
	return home
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func marking(dir string) *dirs.Resolver {
	return dirs.NewResolver(dirs.NewMemory(), []policy.Mark{{Dir: dir, Class: policy.LocalOnly}})
}

func TestWorkElsewhereIsAlsoDoneInTheMarkedCheckout(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"a linked worktree": {
			"tree/.git": "gitdir: ~/diary/.git/worktrees/w\r\n", "diary/.git/worktrees/w/commondir": "../..\n",
		},
		"a worktree that was deleted": {"diary/.git/worktrees/w/gitdir": "~/tree/.git\n"},
		"another worktree of a bare repository": {
			"tree/.git": "gitdir: ~/bare/worktrees/a", "bare/config": "[core]\nbare = true", "diary/": "",
			"bare/worktrees/a/gitdir": "~/tree/.git", "bare/worktrees/b/gitdir": "~/diary/.git",
		},
		"a Jujutsu workspace":       {"tree/.jj/repo": "../../diary/.jj/repo", "diary/.jj/repo/store/": ""},
		"a clone of a local origin": {"tree/.git/config": "[remote \"origin\"]\nurl = ~/diary/.git", "diary/.git/": ""},
	} {
		home := newHome(t, files)
		if got := marking(home + "/diary").Govern(home + "/tree/src"); got.Dir != home+"/diary" {
			t.Errorf("%s: it is governed by %+v", name, got)
		}
	}
}

func TestTheOriginIsAsGitReadsIt(t *testing.T) {
	const want = "https://git.test/acme/api"
	const short = "[remote \"origin\"]\nurl = work:api\n"
	const rewrite = "[url \"https://git.test/\"]\ninsteadOf = w\n[url \"https://git.test/acme/\"]\ninsteadOf = work:\n"
	for name, files := range map[string]map[string]string{
		"included": {
			"api/.git/config": "[include]\npath = more", "api/.git/more": "[remote \"origin\"]\nurl = " + want,
		},
		"rewritten":        {"api/.git/config": short, ".gitconfig": rewrite},
		"on one condition": {"api/.git/config": short, ".gitconfig": "[includeIf \"gitdir:~/api/\"]\npath = w", "w": rewrite},
		"in a circle":      {"api/.git/config": "[include]\npath = config\n" + short + rewrite},
	} {
		home := newHome(t, files)
		if _, got := marking("/none").Repository(home + "/api/gone"); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestADotfileIsIgnoreUnlessItSaysLocalOnly(t *testing.T) {
	for text, want := range map[string]policy.Class{
		"": policy.Ignore, "locl-only": policy.Ignore, "\ufeff# mine\r\n\r\nLocal-Only\r\n": policy.LocalOnly,
	} {
		home := newHome(t, map[string]string{"diary/.hypignore": text})
		if got := marking("/none").Govern(home + "/diary/2026").Class; got != want {
			t.Errorf("%q is %s", text, got)
		}
	}
}

// withoutPermission runs do while a file can't be opened, even by root.
func withoutPermission(t *testing.T, home, path string, do func()) {
	check(t, errors.Join(os.Chmod(filepath.Dir(home), 0o755), os.Chmod(home, 0o755), os.Chmod(path, 0)))
	defer func() { check(t, os.Chmod(path, 0o644)) }()
	if os.Geteuid() == 0 {
		const nobody = 65534
		check(t, syscall.Seteuid(nobody))
		defer func() { check(t, syscall.Seteuid(0)) }()
	}
	do()
}

func TestAFileThatCannotBeOpenedBlocksAndDecidesNothingForGood(t *testing.T) {
	files := map[string]string{
		"tree/.git": "gitdir: ~/api/.git/worktrees/w", "api/.git/worktrees/w/commondir": "../..",
		"api/.git/config": "[remote \"origin\"]\nurl = https://git.test/acme/api", "tree/hr/.hypignore": "local-only",
	}
	for name := range files {
		home := newHome(t, files)
		memory := dirs.NewMemory()
		withoutPermission(t, home, home+"/"+name, func() {
			resolver := dirs.NewResolver(memory, nil)
			if got := resolver.Look(home + "/tree/hr").Blocked; got != home+"/"+name {
				t.Errorf("with %s shut, %q blocks", name, got)
			}
			if got := resolver.Govern(home + "/tree/hr").Class; got != policy.LocalOnly {
				t.Errorf("with %s shut, the class is %q", name, got)
			}
		})
		if _, origin := dirs.NewResolver(memory, nil).Repository(home + "/tree"); origin == "" {
			t.Errorf("once %s can be opened, there is no origin", name)
		}
	}
}

func TestADirectoryTakesItsSessionsAlongWhenItIsMovedNearAMark(t *testing.T) {
	home := newHome(t, map[string]string{"hunt/cv/": "", "private/a/b/": ""})
	before := marking(home + "/private")
	before.Look(home + "/hunt/cv")
	trail := &dirs.Trail{Places: []dirs.Place{{Cwd: home + "/hunt/cv"}}, Seen: before.SeenAt(home + "/hunt/cv")}
	if len(trail.Seen) == 0 {
		t.Skip("this file system has no birth times")
	}
	check(t, errors.Join(os.Rename(home+"/hunt", home+"/private/a/b/job"), os.MkdirAll(home+"/hunt/cv", 0o755)))
	after := marking(home + "/private")
	after.LookAlong(trail)
	isMoved := func(dir policy.Dir) bool { return dir.Path == home+"/private/a/b/job/cv" }
	if !slices.ContainsFunc(after.DirsAlong(trail), isMoved) {
		t.Error("the session was left behind")
	}
	if slices.ContainsFunc(after.DirsAlong(&dirs.Trail{Places: trail.Places}), isMoved) {
		t.Error("a session in a new directory of the old name went along")
	}
}

func TestTheDiskIsAskedOnlyAboutTheHomeAndWhereTheSessionWorked(t *testing.T) {
	home := newHome(t, nil)
	for path, want := range map[string]bool{
		home + "/diary/x": true, "/srv/api/x": true, home + "/.ssh/x": false, home + "/go/x": false, "/net/share": false,
	} {
		if marking("/none").MayAskAbout(path, []dirs.Place{{Cwd: "/srv/api"}}) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
