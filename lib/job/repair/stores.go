package repair

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// stores repairs the files under usage-policy/ from the last policy seen.
type stores struct {
	state  statefile.Dir
	last   holdback.Seen
	known  bool // a policy has been seen
	report *statefile.Repairs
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
		_ = json.Unmarshal(quoted, &text)
		texts = append(texts, text)
	}
	return texts
}

func (s *stores) repairClients(ctx context.Context, machine *enrol.Machine) error {
	path := policy.ClientsPath(s.state)
	if found, err := statefile.Read(path, &policy.ClientStore{}); err == nil && (found || !s.last.HasStore || machine.By != "") {
		return nil
	}
	sources, named := slices.Clone(s.last.Stored), mentions(textOf(path))
	outcome := "Restored from the last good copy, keeping any client that the damaged one named."
	if !s.known {
		outcome = "No good copy was ever seen, so every client is now kept local. Opt each back in with `hyp-policy client ID sync`."
	}
	for _, source := range slices.Concat(catalog.Sources, seam.Inspect(ctx, s.state).Sources(ctx)) {
		if !s.known || slices.ContainsFunc(named, func(text string) bool { return catalog.ClientID(text) == source }) {
			sources = append(sources, source)
		}
	}
	s.report.Add(path, outcome+" Local-only: "+listOr(policy.SortedSet(sources), "none")+".")
	return statefile.Replace(path, policy.NewClientStore(sources))
}

func (s *stores) repairDirs() error {
	path := policy.DirsPath(s.state)
	if found, err := statefile.Read(path, &policy.DirList{}); err == nil && (found || !s.last.HasList) {
		return nil
	}
	marks := salvageDirs(s.last.Marks.Listed, textOf(path))
	outcome := "Restored from the last good copy, with any opt-out that the damaged one added."
	if !s.known {
		marks = append(marks, policy.Mark{Dir: "/", Class: policy.LocalOnly})
		outcome = "No good copy was ever seen, so every directory is now kept local. Mark yours again, then run `hyp-policy dir / unset`."
	}
	s.report.Add(path, outcome+" Check it with `hyp-policy dir`.")
	return statefile.Replace(path, policy.NewDirList(marks))
}

// salvageDirs returns the stricter of the last good list and what a damaged one seems to say.
func salvageDirs(last []policy.Mark, text []byte) (marks []policy.Mark) {
	isException := map[string]bool{}
	for entry := range bytes.SplitSeq(text, []byte("}")) {
		words := mentions(entry)
		for _, dir := range words {
			if rest, ok := strings.CutPrefix(dir, "~/"); ok {
				dir = filepath.Join(os.Getenv("HOME"), rest)
			}
			if filepath.IsAbs(dir) {
				isException[filepath.Clean(dir)] = slices.Contains(words, string(policy.Full))
			}
		}
	}
	isWhole := bytes.Contains(text, []byte("]")) // so an exception that it lacks was taken out
	for _, mark := range last {
		if exception, named := isException[mark.Dir]; mark.Class.Withholds() || exception || !named && !isWhole {
			marks = append(marks, mark)
			delete(isException, mark.Dir)
		}
	}
	for dir, exception := range isException {
		if !exception {
			marks = append(marks, policy.Mark{Dir: dir, Class: policy.LocalOnly})
		}
	}
	return marks
}

func (s *stores) repairReview() error {
	path := policy.ReviewPath(s.state)
	if _, err := statefile.Read(path, &policy.ReviewMarker{}); err == nil {
		return nil
	}
	until, outcome := time.UnixMilli(s.last.ReviewUntil), "Restored with its last known deadline, "
	if s.last.ReviewUntil == 0 {
		until, outcome = policy.ReviewDeadline(time.Now()), "Its deadline was never seen, so a new review window is open until "
	}
	s.report.Add(path, outcome+until.Format("2006-01-02 15:04 MST")+". `hyp-export --release` ends it early.")
	return statefile.Replace(path, policy.NewReviewMarker(until))
}

func listOr(items []string, otherwise string) string {
	if len(items) == 0 {
		return otherwise
	}
	return strings.Join(items, ", ")
}
