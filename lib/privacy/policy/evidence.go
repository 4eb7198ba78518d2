package policy

import (
	"cmp"
	"time"
)

// Evidence is what shows that a session touched a path. It explains a verdict, and never changes one.
type Evidence struct {
	Path string
	Kind EvidenceKind
	Tool string // of the call, if that is known
	At   int64  // in microseconds, or 0
}

// EvidenceKind says how a path was touched.
type EvidenceKind byte

// The kinds of evidence. They are stored.
const (
	WorkedIn EvidenceKind = iota
	NamedByCall
	ShownByResult
	GivenInPrompt
)

// how says it in words.
func (d Dir) how() string {
	e := d.Evidence
	call := cmp.Or(e.Tool, "tool") + " call"
	when := ""
	if e.At > 0 {
		when = " at " + time.UnixMicro(e.At).Format("2006-01-02 15:04")
	}
	text := map[EvidenceKind]string{
		WorkedIn:      "it worked in ",
		NamedByCall:   "its " + call + when + " named ",
		ShownByResult: "the result of its " + call + when + " showed lines of ",
		GivenInPrompt: "a command, attachment or selection in its prompt" + when + " named ",
	}[e.Kind] + e.Path
	if e.Path != d.Path {
		text += ", which git, a symlink or a rename places at " + d.Path
	}
	return text
}
