package repair

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/snapshot"
)

// stores repairs the owner's files from the last policy seen.
type stores struct {
	state   statefile.Dir
	machine *enrol.Machine
	last    *cutoff.Seen // nil if no policy was ever seen
	report  *statefile.Repairs
}

func (s *stores) lastSeen() cutoff.Seen {
	if s.last == nil {
		return cutoff.Seen{}
	}
	return *s.last
}

func textOf(path string) []byte {
	data, _ := os.ReadFile(path)
	return statefile.Text(data)
}

// mentions returns the strings in damaged JSON. Damage is often a slip made while adding an
// opt-out by hand, and that opt-out must not be lost with it.
func mentions(text []byte) (texts []string) {
	for _, quoted := range regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`).FindAll(text, -1) {
		text := string(quoted[1 : len(quoted)-1])
		_ = json.Unmarshal(quoted, &text) // one in single quotes stays as it is
		texts = append(texts, text)
	}
	return texts
}

func (s *stores) repairClients(ctx context.Context) error {
	path := policy.ClientsPath(s.state)
	var store policy.ClientStore
	found, err := statefile.Read(path, &store)
	if err != nil && !statefile.IsDamage(err) {
		return err
	}
	known := sorted.Union(catalog.Sources, snapshot.Inspect(ctx, s.state, snapshot.Counting).Index.Clients())
	isSlip := func(id string) bool { return policy.MeantClient(id, known) != "" }
	hasVanished := !found && s.lastSeen().HasStore && !s.machine.HasCentralLayer
	if err == nil && !hasVanished && !slices.ContainsFunc(store.Clients(), isSlip) {
		return nil
	}
	clients := known
	outcome := "No good copy was ever seen, so every client is now kept local. " +
		"Opt each back in with `hyp-policy client ID sync`."
	if s.last != nil || err == nil {
		clients = salvageClients(slices.Concat(s.lastSeen().Stored, store.Clients()), textOf(path), known)
		outcome = "Restored from the last good copy, keeping any client that the damaged one named or nearly named."
	}
	s.report.Add(path, outcome+" Local-only: "+cmp.Or(strings.Join(clients, ", "), "none")+".")
	return statefile.Replace(path, policy.NewClientStore(clients))
}

func salvageClients(stored []string, text []byte, known []string) (clients []string) {
	for _, id := range stored {
		clients = append(clients, cmp.Or(policy.MeantClient(id, known), id))
	}
	for _, word := range mentions(text) {
		id := catalog.ClientID(word)
		id = cmp.Or(policy.MeantClient(id, known), id)
		if sorted.Has(known, id) {
			clients = append(clients, id)
		}
	}
	return sorted.Without(clients, []string{""})
}

func (s *stores) repairDirs() error {
	path := policy.DirsPath(s.state)
	var list policy.DirList
	found, err := statefile.Read(path, &list)
	if err != nil && !statefile.IsDamage(err) {
		return err
	}
	_, slip := list.Marks(s.lastSeen().Marks)
	if err == nil && slip == nil && (found || !s.lastSeen().HasList) {
		return nil
	}
	marks := salvageDirs(s.lastSeen().Marks, textOf(path))
	outcome := "Restored from the last good copy, with any opt-out that the damaged one added."
	if s.last == nil && err != nil {
		marks = append(marks, policy.Mark{Dir: "/", Class: policy.LocalOnly})
		outcome = "No good copy was ever seen, so every directory is now kept local. " +
			"Mark yours again, then run `hyp-policy dir / unset`."
	}
	s.report.Add(path, outcome+" Check it with `hyp-policy dir`.")
	return statefile.Replace(path, policy.NewDirList(marks))
}

// salvageDirs returns the stricter of the last good list and what a damaged one seems to say.
func salvageDirs(last []policy.Mark, text []byte) (marks []policy.Mark) {
	named := namedDirs(text)
	isWhole := bytes.Contains(text, []byte("]")) // so an exception that it lacks was taken out
	for _, mark := range last {
		class, isNamed := named[mark.Dir]
		if mark.Class.Withholds() || class == policy.Full || !isNamed && !isWhole {
			marks = append(marks, mark)
			delete(named, mark.Dir)
		}
	}
	for dir, class := range named {
		if class.Withholds() {
			marks = append(marks, policy.Mark{Dir: dir, Class: class})
		}
	}
	return marks
}

// namedDirs returns the directories that damaged text names, each with the class that it seems to give.
func namedDirs(text []byte) map[string]policy.Class {
	named := map[string]policy.Class{}
	for entry := range bytes.SplitSeq(text, []byte("}")) {
		words := mentions(entry)
		class := policy.LocalOnly
		if slices.Contains(words, string(policy.Ignore)) {
			class = policy.Ignore
		} else if slices.Contains(words, string(policy.Full)) && !slices.Contains(words, string(policy.LocalOnly)) {
			class = policy.Full
		}
		for _, word := range words {
			for _, path := range dirs.Meanings(word) {
				if dir := withoutWildcards(path); class.StricterThan(named[dir]) {
					named[dir] = class
				}
			}
		}
	}
	return named
}

// withoutWildcards returns the directory that holds all that a pattern could have meant.
func withoutWildcards(path string) string {
	dir, err := policy.MeantDir(path)
	for err != nil {
		dir, err = policy.MeantDir(filepath.Dir(dir))
	}
	return dir
}

func (s *stores) repairSessionMarks() error {
	path := policy.SessionMarksPath(s.state)
	last := s.lastSeen()
	found, err := statefile.Load(path, &policy.SessionMarks{})
	hasVanished := !found && len(last.Sessions)+len(last.Recalled) > 0
	if !statefile.IsDamage(err) && !hasVanished {
		return err
	}
	var backup policy.SessionMarks
	_, _ = statefile.Read(path+statefile.BackupSuffix, &backup) // if it is damaged too, the history has the marks
	recalled := sorted.Union(last.Recalled, backup.Recalled)
	named := sorted.Union(last.Sessions, backup.LocalOnly, mentions(textOf(path)))
	localOnly := sorted.Without(named, append(sorted.Keys(backup.ObeyedKeys()), recalled...))
	s.report.Add(path, "Restored from the last good copy, keeping any session that the damaged one named. "+
		"Check it with `hyp-policy session`.")
	marks := policy.NewSessionMarks(policy.Settings{Sessions: localOnly, Recalled: recalled})
	if err := statefile.Replace(path, marks); err != nil {
		return err
	}
	return statefile.Save(path, marks)
}

func (s *stores) repairWindow() error {
	path := policy.ReviewPath(s.state)
	if _, err := statefile.Read(path, &policy.ReviewMarker{}); !statefile.IsDamage(err) {
		return err
	}
	window, outcome := s.lastSeen().Window, "Restored with its last known deadline, "
	if window.UntilMS == 0 {
		window, outcome = policy.NewWindow(time.Now()), "Its deadline was never seen, so a new review window is open until "
	}
	s.report.Add(path, outcome+window.Until().Format("2006-01-02 15:04 MST")+". `hyp-export --release` ends it early.")
	return statefile.Replace(path, policy.NewReviewMarker(window))
}
