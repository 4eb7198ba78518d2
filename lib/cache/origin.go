package cache

import (
	"cmp"
	"slices"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/parquet"
)

// Origin holds the values by which the rules judge a row. Null and empty are alike.
type Origin struct {
	Client   string // in the form of catalog.ClientID
	Source   string // Client, or Claude Desktop
	Session  string
	Cwd      string
	Remote   string // git_remote, or the repository that a GitHub event names
	RepoRoot string
}

// SourceIn returns the client that answers for the row, or "" if no single one does.
func (o *Origin) SourceIn(dataset *catalog.Dataset) string {
	if o.Source == "" && len(dataset.Owners) == 1 {
		return dataset.Owners[0]
	}
	return o.Source
}

// originColumns are those that every dataset may have. Only messages have the one after them.
var originColumns = [...]string{"client_name", "entrypoint", "session_id", "cwd", "git_remote"}

const (
	clientColumn = iota
	entrypointColumn
	sessionColumn
	cwdColumn
	remoteColumn
	repoRootColumn
	originColumnCount
)

// originReader keeps the last row's values, so that a run of equal ones makes one Origin.
type originReader struct {
	origins   [originColumnCount]*parquet.Column
	values    [originColumnCount]string
	repo      *parquet.Column // of a GitHub event
	repoValue string
	extraRoot string // a repo_root that has no column
	// Each value, and the whole origin, is known to hold for the rows before these.
	valueUntil  [originColumnCount]int
	originUntil int
}

func (r *Row) readOrigin() {
	if r.Index < r.originUntil {
		return
	}
	changed := r.Origin == nil
	for i, column := range r.origins {
		if r.Index < r.valueUntil[i] {
			continue
		}
		r.valueUntil[i] = column.SameUntil(r.Index)
		if value := column.Bytes(r.Index); string(value) != r.values[i] {
			r.values[i] = string(value)
			changed = true
		}
	}
	r.originUntil = slices.Min(r.valueUntil[:])
	if r.Group.Table.Dataset.Name == catalog.GitHubEvents {
		repo := r.eventRepository()
		changed = changed || repo != r.repoValue
		r.repoValue = repo
		r.originUntil = 0
	}
	// With no session, the index knows nothing of the row, and a segment has a column only for a message's.
	if r.extra != nil && r.origins[repoRootColumn] == nil {
		root := ""
		if r.values[sessionColumn] == "" && r.values[cwdColumn] != "" {
			root = r.extraField("repo_root").Str
			r.originUntil = 0
		}
		changed = changed || root != r.extraRoot
		r.extraRoot = root
	}
	if changed {
		r.Origin = r.newOrigin()
	}
}

// eventRepository returns the owner/repo that a GitHub event names, or "".
func (r *Row) eventRepository() string {
	if r.repo != nil {
		return string(r.repo.Bytes(r.Index))
	}
	return r.extraField("repo").String()
}

func (r *originReader) newOrigin() *Origin {
	client := catalog.ClientID(r.values[clientColumn])
	origin := &Origin{
		Client:   client,
		Source:   catalog.Source(client, r.values[entrypointColumn]),
		Session:  r.values[sessionColumn],
		Cwd:      r.values[cwdColumn],
		Remote:   r.values[remoteColumn],
		RepoRoot: cmp.Or(r.values[repoRootColumn], r.extraRoot),
	}
	if r.repoValue != "" {
		origin.Remote = "https://github.com/" + r.repoValue
	}
	return origin
}
