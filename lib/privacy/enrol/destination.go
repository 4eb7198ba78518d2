package enrol

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// Central is the name of the org's server as a destination.
const Central = "central"

// The formats of a blob destination.
const (
	NDJSON  = "ndjson"
	Parquet = "parquet"
)

// Destination is the org's server or a blob store.
type Destination struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Format string `json:"format,omitempty"` // of a store
}

// IsOrg reports whether this is the org's server.
func (d Destination) IsOrg() bool { return d.Name == Central }

type storeList struct {
	statefile.Version
	Destinations []Destination `json:"destinations"`
}

func (l *storeList) Validate() error {
	for _, store := range l.Destinations {
		if valid, err := NewStore(store.Name, store.URL, store.Format); err != nil || valid != store {
			return errors.New("it lists a destination that `hyp-policy dest add` would not write")
		}
	}
	return l.Version.Validate()
}

func storesPath(state statefile.Dir) string { return state.HypkitPath("destinations.json") }

func (m *Machine) loadStores(watch *statefile.Watch) error {
	var list storeList
	_, err := watch.Read(storesPath(m.state), &list)
	if err == nil {
		m.Stores = list.Destinations
	}
	return err
}

// SaveStores replaces the list of blob destinations. The caller holds the policy lock.
func SaveStores(state statefile.Dir, stores []Destination) error {
	return statefile.Save(storesPath(state), storeList{statefile.V1, stores})
}

// Destinations returns the stores and then the org's server, whose waits so hold up no other.
func (m *Machine) Destinations() []Destination {
	all := slices.Clone(m.Stores)
	if m.URL != "" {
		all = append(all, Destination{Name: Central, URL: m.URL})
	}
	return all
}

// Select returns the named destination, or all of them for "". Having none is an error.
func (m *Machine) Select(name string) ([]Destination, error) {
	all := m.Destinations()
	if len(all) == 0 {
		return nil, errors.New("no destination: this machine is not enrolled\nRun `hyp-policy join URL` or `hyp-policy dest add NAME URL`.")
	}
	if name == "" {
		return all, nil
	}
	for _, d := range all {
		if strings.EqualFold(d.Name, name) || d.IsOrg() && name == m.SinkName {
			return []Destination{d}, nil
		}
	}
	return nil, fault.New(fault.Usage, "there is no destination %q\n`hyp-policy dest` lists them.", name)
}

// NewStore checks a blob destination and spells it in one way. Its errors don't quote the URL,
// which may hold a secret.
func NewStore(name, location, format string) (Destination, error) {
	store := Destination{Name: strings.ToLower(name), Format: strings.ToLower(format)}
	u, err := url.Parse(location)
	switch {
	case !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`).MatchString(store.Name) || len(name) > 32 || store.IsOrg():
		return store, fault.New(fault.Usage, "a destination's name is up to 32 letters, digits, _ and -, and is not %q", Central)
	case store.Format != NDJSON && store.Format != Parquet:
		return store, fault.New(fault.Usage, "the format is %s or %s", NDJSON, Parquet)
	case err != nil, u.User != nil, u.RawQuery != "", u.Fragment != "":
	case u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && path.IsAbs(u.Path):
		store.URL = (&url.URL{Scheme: "file", Path: path.Clean(u.Path)}).String()
	case u.Scheme == "s3" && u.Host != "" && u.Port() == "":
		store.URL = (&url.URL{Scheme: "s3", Host: u.Host, Path: strings.TrimSuffix(path.Clean("/"+u.Path), "/")}).String()
	}
	if store.URL == "" {
		return store, fault.New(fault.Usage, "a destination's URL is file:///absolute/dir or s3://bucket/prefix, with no credentials, ? or #")
	}
	return store, nil
}

// ServerURL checks a server's base URL and spells it in one way.
func ServerURL(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", fault.New(fault.Usage, "a server's URL is https://host or https://host/path, with no credentials, ? or #")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return fmt.Sprintf("%s://%s%s", u.Scheme, host, strings.TrimRight(u.EscapedPath(), "/")), nil
}

// InTheClear reports whether requests to a checked URL would cross a network unencrypted.
func InTheClear(serverURL string) bool {
	u, _ := url.Parse(serverURL)
	return u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()
}
