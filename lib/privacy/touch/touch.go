// Package touch finds the files that an agent reached: the paths that a tool call names, and the files
// whose lines a result shows. Agents seldom change directory, so a mark that went by cwd would miss them.
//
// It knows no client and no tool. It goes by what an argument is called and what it holds, so it also
// serves a client that we haven't met:
//
//	call := touch.InCall("Bash", []byte(`{"command":"cd ~/private && cat pay.md"}`), "/work")
//	// call.Paths has ~/private and ~/private/pay.md
//	shown := touch.InResult([]byte("README.md:3:salary\nhr/pay.md:1:90,000\n"))
//	// shown has README.md and hr/pay.md, each with its line
//
// It never looks at the disk. What it finds may be no file at all, such as origin/main, which does no
// harm unless a mark has that very name. Time is linear in the input.
package touch

import (
	"path/filepath"
	"strings"

	"hypkit/lib/privacy/dirs"
)

// Version changes whenever this package finds more. The cache and the transcripts are then read again.
const Version = 1

// Use is what a call does with a path, as far as that can be told.
type Use int

// The uses.
const (
	Opened   Use = iota // it may be read or changed
	Listed              // only names are looked at, as by ls or cd
	Written             // by a redirection or a patch
	WorkedIn            // the client says that a command ran there
	// Mentioned is a word that may be a file's name, but has no slash and stands where anything may. It touches
	// nothing, so Call.Paths leaves it out.
	Mentioned
)

// Path is a path that a call names.
type Path struct {
	Name string // as it was written
	Full string // absolute and clean, or "" if it is relative to a directory that isn't known
	Use  Use
}

// Command is one simple command of a script.
type Command struct {
	Program       string   // without its directory, and past any sudo, env or the like
	Operands      []string // the words after it, without their quotes
	Paths         []Path   // that it names, less those of the commands within it
	IsPiped       bool     // into the next
	IsSubstituted bool     // its output becomes a word of another
}

// Call is what one tool call reached.
type Call struct {
	Paths    []Path // in the order found, perhaps with repeats
	Commands []Command
	OwnPaths []Path // that the tool itself is given, outside any command
	// Dirs are those in which its commands ran, to which a name in its result may be relative.
	Dirs []string

	historyTool string
}

// InCall returns what a call names. arguments is JSON, or else a script. cwd may be "".
func InCall(tool string, arguments []byte, cwd string) Call {
	f := finder{tool: strings.ToLower(tool)}
	all := listArguments(arguments)
	f.arguments(all, Resolve("", cwd), 0)
	f.historyTool = historyToolIn(f.tool, all)
	return f.Call
}

// finder collects what one call names.
type finder struct {
	Call
	tool           string
	isSubstituting bool
	variables      map[string]string // that a script has set
}

const (
	longestPath = 4096
	// deepestScript bounds the scripts within scripts that are read, as in ssh host "sh -c '…'".
	deepestScript = 4
)

// add notes a path that was named in a directory.
func (f *finder) add(dir, name string, use Use) {
	if name != "" && len(name) <= longestPath && !strings.Contains(name, "\n") {
		path := Path{name, Resolve(dir, f.expand(dir, name)), use}
		f.Paths = append(f.Paths, path)
		f.OwnPaths = append(f.OwnPaths, path) // until a command claims it
	}
}

// mention notes a word that may be a file's name.
func (f *finder) mention(word string) {
	const longestName = 255
	if len(word) <= longestName && strings.ContainsAny(word, "._") && !strings.ContainsAny(word, " \n") {
		f.OwnPaths = append(f.OwnPaths, Path{Name: word, Use: Mentioned})
	}
}

// Resolve returns the absolute path that a name stands for in a directory, or "" if that can't be told.
func Resolve(dir, name string) string {
	if meanings := dirs.Meanings(name); len(meanings) > 0 {
		return meanings[len(meanings)-1]
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// wordSet is a set of words.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// byteSet is a set of bytes. Searching a short word for one is several times as quick as strings.IndexAny.
type byteSet [256]bool

func bytesOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// index returns where the text first has a member, or its length.
func (s *byteSet) index(text string) int {
	for i := range len(text) {
		if s[text[i]] {
			return i
		}
	}
	return len(text)
}
