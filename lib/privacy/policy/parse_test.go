package policy_test

import (
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/policy"
)

func TestRepoName(t *testing.T) {
	for remote, want := range map[string]string{
		"git@git.example.com:Acme/api.git":             "git.example.com/acme/api",
		"ssh://git@GIT.example.com:2222/acme/api.git/": "git.example.com/acme/api",
		"https://me:token@git.example.com/acme/api":    "git.example.com/acme/api",
		"../acme/api":                         "",
		"https://git.example.com/acme/...git": "",
		"/srv/git/api.git":                    "",
		"file:///srv/git/api.git":             "",
		"":                                    "",
	} {
		if got := policy.RepoName(remote); got != want {
			t.Errorf("%q: got %q, want %q", remote, got, want)
		}
	}
}

func TestBothLists(t *testing.T) {
	for _, c := range []struct{ org, owner, want []string }{
		{nil, []string{"h/me"}, []string{"h/me"}},
		{[]string{"h/acme"}, []string{"h/acme/api", "h/me"}, []string{"h/acme/api"}},
		{[]string{"h/acme"}, []string{"h/acme-labs"}, []string{}},
	} {
		got := policy.BothLists(c.org, c.owner)
		if got == nil || !slices.Equal(got, c.want) {
			t.Errorf("%q and %q: got %#v, want %q", c.org, c.owner, got, c.want)
		}
	}
}

func FuzzRepoName(f *testing.F) {
	f.Add("git@git.example.com:Acme/api.git")
	f.Add("https://me@git.example.com:8443/acme/../me/api")
	f.Fuzz(func(t *testing.T, remote string) {
		name := policy.RepoName(remote)
		if slices.Contains(strings.Split(name, "/"), "..") {
			t.Errorf("%q is taken for %q, which can pass for another owner's", remote, name)
		}
	})
}

// A directory list is either refused, or has only marks that can match a row.
func FuzzDirList(f *testing.F) {
	f.Add(`{"version":2,"entries":[{"dir":"/home/dev/diary/** ","class":"local-only"}]}`)
	f.Add("\ufeff{\"version\":1,\r\n\"dirs\":[\"/a/../b/\"]}")
	f.Fuzz(func(t *testing.T, text string) {
		var list policy.DirList
		if statefile.Parse([]byte(text), &list) != nil {
			return
		}
		marks, err := list.Marks(nil)
		if err != nil {
			return
		}
		rules := policy.Compile(policy.Settings{Marks: marks}, policy.DiskMarks{})
		for _, mark := range marks {
			if mark.Class.Withholds() && len(example{cwd: mark.Dir}.matches(rules)) == 0 {
				t.Errorf("the mark on %q is inert", mark.Dir)
			}
		}
	})
}

// A client store is either refused, or is the same when it is written and read again.
func FuzzClientStore(f *testing.F) {
	f.Add(`{"version":1,"entries":[{"source":" Codex","class":"local-only"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var store policy.ClientStore
		if statefile.Parse([]byte(text), &store) != nil {
			return
		}
		again := policy.NewClientStore(store.Clients())
		if again.Validate() != nil || !slices.Equal(again.Clients(), store.Clients()) {
			t.Errorf("%q became %q", store.Clients(), again.Clients())
		}
	})
}
