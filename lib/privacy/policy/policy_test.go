package policy

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hypkit/lib/base/statefile"
)

func TestReviewEndsAtTheNextMidnightFourHoursOff(t *testing.T) {
	zone := time.FixedZone("", 5*3600)
	for now, want := range map[string]string{
		"2026-12-31 09:00:00": "2026-12-31 23:59:00", "2026-12-31 19:59:00": "2026-12-31 23:59:00",
		"2026-12-31 19:59:01": "2027-01-01 23:59:00", "2026-12-31 23:59:30": "2027-01-01 23:59:00",
	} {
		at, _ := time.ParseInLocation(time.DateTime, now, zone)
		if got := ReviewDeadline(at).Format(time.DateTime); got != want {
			t.Errorf("from %s: %s, want %s", now, got, want)
		}
	}
}

func TestRepoName(t *testing.T) {
	for remote, want := range map[string]string{
		"git@Host.com:Acme/API.git": "host.com/acme/api", "host.com:acme/api": "host.com/acme/api", "host.com/acme/": "host.com/acme",
		"ssh://git@host.com:22/acme/api.git/": "host.com/acme/api", "https://me:p@ss@host.com/acme/api": "host.com/acme/api",
		"git@host.com:/acme/api": "host.com/acme/api", "https://host.com@other.com/acme": "other.com/acme",
		"https://other.com#@host.com/acme": "", "https://host.com/acme/../other": "", "/srv/git/api": "", "file:///host.com/acme": "",
	} {
		if got := repoName(remote); got != want {
			t.Errorf("%s: %q, want %q", remote, got, want)
		}
	}
}

func TestDotfileClass(t *testing.T) {
	for text, want := range map[string]Class{
		"local-only": LocalOnly, "# why\r\n\r\n  LOCAL-ONLY# so\r\nignore": LocalOnly, "\xff\xfel\x00o\x00c\x00a\x00l\x00-\x00o\x00n\x00l\x00y\x00": LocalOnly,
		"": Ignore, "# local-only": Ignore, "full": Ignore, "sync\nlocal-only": Ignore,
	} {
		if got := dotfileClass([]byte(text)); got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func TestCaseCountsUnlessTheVolumeIgnoresIt(t *testing.T) {
	for _, caseless := range []bool{false, true} {
		marks := Marks{Listed: []Mark{{"/Users/Ärger", LocalOnly}}, Caseless: caseless}
		if got := NewMatcher(marks).Match("/users/a\u0308RGER/src").Withholds(); got != caseless {
			t.Errorf("caseless %t: withheld %t", caseless, got)
		}
	}
}

func TestOtherSpellingsNeverLoosen(t *testing.T) {
	path := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "ab", "\u00e9", "e\u0301"}), 0, 3), func(parts []string) string {
		return "/" + strings.Join(parts, "/")
	})
	mark := rapid.Custom(func(t *rapid.T) Mark {
		return Mark{path.Draw(t, "dir"), rapid.SampledFrom([]Class{Full, LocalOnly, Ignore}).Draw(t, "class")}
	})
	rapid.Check(t, func(t *rapid.T) {
		marks := Marks{
			Listed: rapid.SliceOfDistinct(mark, func(m Mark) string { return m.Dir }).Draw(t, "list"), Caseless: rapid.Bool().Draw(t, "caseless"),
			Links: rapid.MapOf(path, rapid.SliceOf(path)).Draw(t, "links"),
		}
		cwd, deepest := path.Draw(t, "cwd"), Mark{}
		for _, m := range marks.Listed {
			if (m.Dir == "/" || strings.HasPrefix(cwd+"/", m.Dir+"/")) && len(m.Dir) > len(deepest.Dir) {
				deepest = m
			}
		}
		if place := NewMatcher(marks).Match(cwd); deepest.Class.stricterThan(place.Class) || place.MarkedFull != (deepest.Class == Full) {
			t.Fatalf("%+v, though as written it is %+v", place, deepest)
		}
	})
}

// What a store is read as, it is written back as.
func FuzzStores(f *testing.F) {
	f.Add([]byte(`{"version":1,"entries":[{"source":"Codex","class":"local-only"}]}`))
	f.Add([]byte("\ufeff" + `{"version":2,"entries":[{"dir":"/a/../b/","class":"full"}]}`))
	f.Add([]byte(`{"version":1,"dirs":["/a"],"deadline_ms":1e12}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		reread := func(document any, into statefile.Document) {
			if text, _ := json.Marshal(document); statefile.Parse(text, into) != nil {
				t.Fatalf("%s can't be read", text)
			}
		}
		if store, again := new(ClientStore), new(ClientStore); statefile.Parse(data, store) == nil {
			if reread(NewClientStore(store.Sources()), again); !slices.Equal(store.Sources(), again.Sources()) {
				t.Fatalf("%q became %q", store.Sources(), again.Sources())
			}
		}
		if list, again := new(DirList), new(DirList); statefile.Parse(data, list) == nil {
			if reread(NewDirList(list.Entries), again); !slices.Equal(NewDirList(list.Entries).Entries, again.Entries) {
				t.Fatalf("%q became %q", list.Entries, again.Entries)
			}
		}
		if marker, again := new(ReviewMarker), new(ReviewMarker); statefile.Parse(data, marker) == nil {
			if reread(NewReviewMarker(marker.Until()), again); !marker.Until().Equal(again.Until()) {
				t.Fatalf("%v became %v", marker.Until(), again.Until())
			}
		}
	})
}

func FuzzRowValues(f *testing.F) {
	f.Add("git@host.com:acme/api.git")
	f.Add("/home/dev/../caf\u00e9//x/")
	f.Add("# ours\nlocal-only")
	f.Fuzz(func(t *testing.T, text string) {
		if name := repoName(text); strings.Contains(name, "//") || strings.Contains(name, "/../") {
			t.Errorf("repository %q", name)
		}
		if !dotfileClass([]byte(text)).Withholds() {
			t.Error("a dotfile lets rows out")
		}
		if got := NewMatcher(Marks{Listed: []Mark{{"/", LocalOnly}}}).Match(text).Withholds(); got != filepath.IsAbs(text) {
			t.Errorf("withheld by the root's mark: %t", got)
		}
	})
}
