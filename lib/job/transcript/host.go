package transcript

import (
	"iter"

	"hypkit/lib/job/transcript/reader"
	"hypkit/lib/privacy/sessions"
)

// hostState is what a fileReader keeps as its reader's reader.Host.
type hostState struct {
	pathHash string

	session string // and place: of the last line
	place   reader.Place
	link    [2]string // the last

	sawOpenCode bool
	// The first keepCount held messages came before keepSession's first line under an ignore directory.
	keepSession string
	keepCount   int
}

// Saw notes where a line was made, and stops recording its session if that is under an ignore directory.
func (f *fileReader) Saw(session string, place reader.Place, micros int64) {
	h := &f.host
	if session == h.session && place == h.place {
		return
	}
	h.session = session
	h.place = place
	f.worker.notes.Saw(session, sessions.Place{Cwd: place.Cwd, Remote: place.Remote, RepoRoot: place.RepoRoot})
	if !f.round.policy.Ignores(place.Cwd) {
		return
	}
	isNews := f.round.facts.ignore(session, micros)
	if isNews && !f.log.Unplaced() {
		h.keepSession = session
		h.keepCount = len(f.log.Held)
	}
}

// Link is part of reader.Host.
func (f *fileReader) Link(session, other string) {
	link := [2]string{session, other}
	if link == f.host.link || session == other || session == "" {
		return
	}
	f.host.link = link
	f.worker.notes.Link(session, other)
	f.round.facts.link(session, other)
}

// Repository is part of reader.Host.
func (f *fileReader) Repository(cwd string) (root, origin string) { return f.worker.repository(cwd) }

// DrivenByOpenCode is part of reader.Host.
func (f *fileReader) DrivenByOpenCode(session string) {
	f.host.sawOpenCode = true
	f.round.facts.markOpenCode(session)
}

// CodexLines is part of reader.Host. A file that can't be read yields what it can.
func (f *fileReader) CodexLines(thread string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, path := range f.round.plan.codexPaths()[thread] {
			if path == f.task.Path {
				continue
			}
			wantsMore := yieldLines(path, yield)
			if !wantsMore {
				return
			}
		}
	}
}

// yieldLines reports whether yield wants more.
func yieldLines(path string, yield func([]byte) bool) bool {
	lines, err := openLines(path, make([]byte, readBytes))
	if err != nil {
		return true
	}
	defer lines.close()
	for {
		line, err := lines.next()
		if err != nil {
			return true
		}
		if !yield(trimLine(line.text)) {
			return false
		}
	}
}
