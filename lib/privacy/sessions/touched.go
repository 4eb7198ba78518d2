package sessions

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/base/facts"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/touch"
)

// This file notes what package touch finds in a session's calls, results and prompts.

// line is where a call, a result or a prompt stands.
type line struct {
	session string // may be ""
	key     policy.SessionKey
	place   dirs.Place
	call    uint64 // that it makes or answers
	tool    string
	at      int64
}

// leftOut describes a line that gives no row. Its call has no id here, so a result is taken to answer
// the session's latest.
func leftOut(session, cwd string) line {
	key := policy.KeyOf(session)
	return line{session: session, key: key, place: dirs.Place{Cwd: cwd}, call: uint64(key)}
}

// Call notes what a tool call names. Recorded rows are read for this anyway, so like Result and Prompt it
// is needed only for a line that is left out.
func (n *Notes) Call(session, cwd, tool string, arguments []byte) {
	l := leftOut(session, cwd)
	l.tool = tool
	delete(n.callDirs, l.call)
	n.noteCall(l, touch.InCall(tool, arguments, cwd), policy.NamedByCall)
}

// Result notes the files whose lines a tool's result shows.
func (n *Notes) Result(session, cwd string, text []byte) {
	n.noteResult(leftOut(session, cwd), touch.InResult(text))
}

// Prompt notes what a user's message ran, attached, selected or handed on.
func (n *Notes) Prompt(session, cwd string, text []byte) {
	n.notePrompt(leftOut(session, cwd), touch.InPrompt(text, cwd))
}

func (n *Notes) noteCall(l line, call touch.Call, kind policy.EvidenceKind) {
	for _, path := range call.Paths {
		if path.Use == touch.WorkedIn && path.Full != "" {
			n.saw(l.key, dirs.Place{Cwd: path.Full})
		} else {
			n.noteTouched(l, path.Full, kind)
		}
	}
	if used := call.ReadsAllSessions(); used != "" {
		n.note(l.key, detail{kind: drawsOnAll, remark: used})
	}
	if slices.ContainsFunc(call.Dirs, func(dir string) bool { return dir != l.place.Cwd }) {
		n.noteCallDirs(l.call, call.Dirs)
	}
}

func (n *Notes) noteCallDirs(call uint64, dirs []string) {
	if n.callDirs == nil {
		n.callDirs = map[uint64][]string{}
	}
	n.callDirs[call] = dirs
}

func (n *Notes) noteTouched(l line, path string, kind policy.EvidenceKind) {
	if path == "" || path == l.place.Cwd {
		return
	}
	d := detail{kind: touched + detailKind(kind), subject: path, remark: l.tool, time: l.at}
	if _, isKnown := n.details[l.key][d.key()]; isKnown {
		return
	}
	n.note(l.key, d)
	for _, id := range touch.SessionsIn(path) {
		if id != l.session && !strings.Contains(l.place.Cwd, id) {
			n.note(l.key, detail{kind: drawsOn, subject: id, remark: string(byPath)})
		}
	}
}

func (n *Notes) notePrompt(l line, prompt touch.Prompt) {
	l.call = ^uint64(l.key) // the output of a command that the user ran follows it
	if len(prompt.Commands) > 0 {
		n.noteCallDirs(l.call, prompt.Dirs)
	}
	n.noteCall(l, prompt.Call, policy.GivenInPrompt)
	n.noteResult(l, touch.InResult(prompt.Output))
	for _, id := range touch.SessionsIn(filepath.Base(prompt.Transcript)) {
		n.DrawsOn(l.session, id, Plan)
	}
}

// shownResult is a result that shows the lines of some files.
type shownResult struct {
	line
	shown []touch.Shown
	dirs  []string // in which its call ran; nil until that call has been seen
}

func (n *Notes) noteResult(l line, shown []touch.Shown) {
	if len(shown) > 0 {
		n.results = append(n.results, shownResult{l, shown, n.callDirs[l.call]})
	}
}

// resolveResults turns the names in results into paths. That has waited until now because a name is
// relative to where its call ran, and the call may have been read by another worker or an earlier run.
func (x *Index) resolveResults(batch *facts.Pending, notes *Notes, resolver *dirs.Resolver) error {
	for _, result := range notes.results {
		bases, err := x.basesOf(result, notes)
		if err != nil {
			return err
		}
		for _, shown := range result.shown {
			for _, base := range bases {
				notes.noteTouched(result.line, touch.Resolve(base, shown.Name), policy.ShownByResult)
				if shown.InDiff {
					top := topOf(base, result.place, resolver)
					notes.noteTouched(result.line, touch.Resolve(top, shown.Name), policy.ShownByResult)
				}
			}
		}
	}
	notes.results = nil
	for call, dirs := range notes.callDirs {
		batch.Add(factKey(dirsOfCall, call), []byte(strings.Join(dirs, "\x00")))
	}
	return nil
}

// basesOf returns the directories to which the names in a result may be relative.
func (x *Index) basesOf(result shownResult, notes *Notes) ([]string, error) {
	for _, dirs := range [][]string{result.dirs, notes.callDirs[result.call]} {
		if len(dirs) > 0 {
			return dirs, nil
		}
	}
	values, err := x.facts.Get(factKey(dirsOfCall, result.call))
	var bases []string
	for _, value := range values {
		bases = append(bases, strings.Split(string(value), "\x00")...)
	}
	if len(bases) == 0 || result.call == uint64(result.key) {
		bases = append(bases, touch.Resolve("", result.place.Cwd))
	}
	return bases, err
}

// topOf returns the top of the checkout around a directory, which is where git's diffs start from.
func topOf(dir string, place dirs.Place, resolver *dirs.Resolver) string {
	if !resolver.MayAskAbout(dir, []dirs.Place{{Cwd: place.Cwd}}) {
		return dir
	}
	return cmp.Or(resolver.LookAtCwd(dir).Checkout, place.RepoRoot, dir)
}
