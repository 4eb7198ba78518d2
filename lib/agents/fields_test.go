package agents

import (
	"strings"
	"testing"
)

func TestRemotesLoseTheirCredentials(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:p@ss@git.example/a/b@c": "https://git.example/a/b@c",
		"https://token@git.example/a":       "https://git.example/a",
		"git@git.example:a/b.git":           "git@git.example:a/b.git",
	} {
		if got := WithoutCredentials(remote); got != want {
			t.Errorf("%s: got %s", remote, got)
		}
	}
}

func TestOnlyAnAbsoluteCwdIsADirectory(t *testing.T) {
	for cwd, want := range map[string]string{
		"/work": "/work", " ~/work": " ~/work", `C:\work`: `C:\work`, "work": "", "": "",
		"/private/" + strings.Repeat("x", MaxJudgedBytes): "/private/",
	} {
		if got := Directory(cwd); got != want {
			t.Errorf("%.40q: got %.40q", cwd, got)
		}
	}
}
