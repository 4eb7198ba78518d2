package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hypkit/lib/base/sorted"
)

// RepoName turns a remote in URL or scp form into host/owner/repo. It is "" for a local path.
func RepoName(remote string) string {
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
	name := strings.TrimSuffix(strings.Join(append([]string{host}, segments...), "/"), ".git")
	isPath := host == "" || host[0] == '.'
	if isPath || strings.ContainsAny(authority, `?#\`) || slices.Contains(strings.Split(name, "/"), "..") {
		return ""
	}
	return name
}

// allowsRepo reports whether a repository, or all of an owner's, is in a list of such names.
func allowsRepo(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return IsUnder(name, entry) })
}

// repoEntry allows more than three segments, for hosts whose owners have subgroups.
var repoEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(/[^/*?\s:\\,#]+)+$`)
})

// ParseRepos checks a sync_repos list and spells its entries in one way. It returns nil for nil.
func ParseRepos(entries []string) ([]string, error) {
	if entries == nil {
		return nil, nil
	}
	names := []string{}
	for i, entry := range entries {
		name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(entry)), "/")
		if !repoEntry().MatchString(name) || RepoName(name) == "" {
			return nil, fmt.Errorf("entry %d of sync_repos is not host/owner or host/owner/repo", i+1)
		}
		names = append(names, RepoName(name))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// BothLists returns the repositories that two sync_repos lists both allow. nil is no list.
func BothLists(a, b []string) []string {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	fromA := slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !allowsRepo(b, name) })
	fromB := slices.DeleteFunc(slices.Clone(b), func(name string) bool { return !allowsRepo(a, name) })
	return append([]string{}, sorted.Union(fromA, fromB)...)
}
