package enrol

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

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
		err := fault.New(fault.NoDestination, "no destination: this machine is not enrolled")
		return nil, fault.WithHint(err, "Run `hyp-policy join URL` or `hyp-policy dest add NAME URL`.")
	}
	if name == "" {
		return all, nil
	}
	for _, d := range all {
		if strings.EqualFold(d.Name, name) || d.IsOrg() && name == m.SinkName {
			return []Destination{d}, nil
		}
	}
	err := fault.New(fault.UnknownID, "there is no destination %q", name)
	return nil, fault.WithHint(err, "`hyp-policy dest` lists them.")
}

// Preview is Select for a preview, which assumes a new org where there is no destination.
func (m *Machine) Preview(name string) ([]Destination, error) {
	if len(m.Destinations()) == 0 && (name == "" || strings.EqualFold(name, Central)) {
		return []Destination{{Name: Central}}, nil
	}
	return m.Select(name)
}

// StoresChanged returns when the list of blob destinations was last written.
func (m *Machine) StoresChanged() time.Time {
	info, err := os.Stat(storesPath(m.state))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// NewStore checks a blob destination and spells it in one way. Its errors don't quote the URL,
// which may hold a secret.
func NewStore(name, location, format string) (Destination, error) {
	store := Destination{Name: strings.ToLower(name), URL: storeURL(location), Format: strings.ToLower(format)}
	switch {
	case !isStoreName(store.Name):
		return store, fault.New(fault.Usage, "a destination's name is up to 32 letters, digits, _ and -, and is not %q",
			Central)
	case store.Format != NDJSON && store.Format != Parquet:
		return store, fault.New(fault.Usage, "the format is %s or %s", NDJSON, Parquet)
	case store.URL == "":
		return store, fault.New(fault.Usage,
			"a destination's URL is file:///absolute/dir or s3://bucket/prefix, with no credentials, ? or #")
	}
	return store, nil
}

func isStoreName(name string) bool {
	const alphanumerics = "abcdefghijklmnopqrstuvwxyz0123456789"
	if name == "" || len(name) > 32 || name == Central {
		return false
	}
	return strings.Contains(alphanumerics, name[:1]) && strings.Trim(name, alphanumerics+"_-") == ""
}

// storeURL returns "" for a URL that is no blob store's.
func storeURL(location string) string {
	u, ok := parsePlainURL(location)
	switch {
	case ok && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && path.IsAbs(u.Path):
		return (&url.URL{Scheme: "file", Path: path.Clean(u.Path)}).String()
	case ok && u.Scheme == "s3" && u.Host != "" && u.Port() == "":
		prefix := strings.TrimSuffix(path.Clean("/"+u.Path), "/")
		return (&url.URL{Scheme: "s3", Host: u.Host, Path: prefix}).String()
	}
	return ""
}

// parsePlainURL accepts a URL with no credentials, query or fragment.
func parsePlainURL(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

// ServerURL checks a server's base URL and spells it in one way.
func ServerURL(text string) (string, error) {
	defaultPorts := map[string]string{"http": ":80", "https": ":443"}
	u, ok := parsePlainURL(strings.TrimSpace(text))
	if !ok || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return "", fault.New(fault.Usage, "a server's URL is https://host or https://host/path, with no credentials, ? or #")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
	return fmt.Sprintf("%s://%s%s", u.Scheme, host, strings.TrimRight(u.EscapedPath(), "/")), nil
}

// InTheClear reports whether requests to a checked URL would cross a network unencrypted.
func InTheClear(serverURL string) bool {
	u, _ := url.Parse(serverURL)
	address, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address, which is no loopback
	return u.Scheme == "http" && u.Hostname() != "localhost" && !address.IsLoopback()
}
