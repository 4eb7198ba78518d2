package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocs runs each page's sh blocks in order, in a home that has joined a server and has rows.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	check(t, err)
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			if err != nil || link[2] != "" && !hasAnchor(string(target), link[2]) {
				t.Errorf("%s: the link to %s%s leads nowhere", page, link[1], link[2])
			}
		}
		var script strings.Builder
		for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```").FindAllStringSubmatch(string(text), -1) {
			script.WriteString(block[1])
		}
		if script.Len() == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.ingest("row", "claude", 3, 10)
			m.ingest("row", "codex", 3, 10)
			check(t, os.WriteFile(m.home+"/token.txt", []byte("acme"), 0o600))
			shell := m.command("", "sh", "-exc", strings.ReplaceAll(script.String(), "https://hyp.example.com", m.server.URL))
			shell.Dir = m.home
			if said, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, said[max(len(said)-1500, 0):])
			}
		})
	}
}

func hasAnchor(page, anchor string) bool {
	for line := range strings.Lines(page) {
		title := regexp.MustCompile(`[^a-z0-9 -]`).ReplaceAllString(strings.ToLower(line), "")
		if line[0] == '#' && "#"+strings.ReplaceAll(strings.TrimSpace(title), " ", "-") == anchor {
			return true
		}
	}
	return false
}
