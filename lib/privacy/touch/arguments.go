package touch

import (
	"bytes"
	"slices"
	"strings"

	"hypkit/lib/format/jsonscan"
)

// argument is one text that a tool was given. Its key is in lower case, with no _ or -.
type argument struct {
	key   string
	text  string
	words []string // in place of text, for a command that was given as a list
}

// What an argument holds, by its key. One with any other key names a path only if it looks like one.
var (
	// proseKeys hold what a tool only writes or is told.
	proseKeys = setOf(`content contents filetext text oldstring newstring oldstr newstr oldtext newtext newsource
		codeedit replacement description prompt plan message body title summary question query regex justification
		explanation instruction instructions`)
	shellKeys = setOf("command commands cmd commandline shellcommand chars")
	// scriptKeys hold a script in any language. An argument with no key is one too.
	scriptKeys = setOf("script code input args argv arguments sql function expression")
	patchKeys  = setOf("patch patchtext diff")
	// workDirKeys say where the call runs.
	workDirKeys = setOf("workdir cwd dirpath directory workingdir workingdirectory")
	// pathKeyParts make an argument a path even if it has no slash.
	pathKeyParts = []string{"path", "file", "dir", "folder", "open"}
)

var keyPunctuation = strings.NewReplacer("_", "", "-", "")

func plainKey(key string) string { return strings.ToLower(keyPunctuation.Replace(key)) }

// IsProseKey reports whether an argument with this key is only written or told.
func IsProseKey(key string) bool { return proseKeys[plainKey(key)] }

// listArguments returns the texts in a JSON value, less the prose. What is not JSON is one text.
func listArguments(document []byte) []argument {
	s := jsonscan.New(document)
	all := appendArguments(nil, s, "", 0)
	if !s.Done() {
		return []argument{{text: string(document)}}
	}
	return all
}

func appendArguments(all []argument, s *jsonscan.Scanner, key string, depth int) []argument {
	const deepest = 32
	switch next := s.Peek(); {
	case next == '{' && depth < deepest:
		for member := range s.Members() {
			if bytes.IndexByte(member, '.') >= 0 { // files may be given by name, each with its text
				all = append(all, argument{key: "name", text: string(member)})
			}
			all = appendArguments(all, s, plainKey(string(member)), depth+1)
		}
	case next == '[' && depth < deepest:
		first := len(all)
		for range s.Elements() {
			all = appendArguments(all, s, key, depth+1)
		}
		if key == "command" || key == "cmd" {
			all = append(all[:first], joinWords(key, all[first:]))
		}
	case next == '"' && !proseKeys[key]:
		all = append(all, argument{key: key, text: s.Value().Text()})
	default:
		s.Value()
	}
	return all
}

func joinWords(key string, words []argument) argument {
	command := argument{key: key}
	for _, word := range words {
		command.words = append(command.words, word.text)
	}
	return command
}

// arguments finds what a tool's arguments name, or those of the tools that a script calls.
func (f *finder) arguments(all []argument, cwd string, depth int) {
	for _, dir := range f.workDirs(all, cwd) {
		for _, a := range all {
			f.argument(a, dir, depth)
		}
	}
}

// workDirs notes and returns the directories in which the arguments are used. A script may give several,
// and it can't be told which goes with which command.
func (f *finder) workDirs(all []argument, cwd string) (workDirs []string) {
	const most = 16
	commands := countArguments(all, shellKeys)
	use := WorkedIn
	if commands == 0 {
		use = f.useOfTool()
	}
	for _, a := range all {
		if !workDirKeys[a.key] || a.text == "" {
			continue
		}
		f.add(cwd, a.text, use)
		if dir := Resolve(cwd, a.text); len(workDirs) < most && !slices.Contains(workDirs, dir) {
			workDirs = append(workDirs, dir)
			f.ranIn(dir)
		}
	}
	if len(workDirs) == 0 || commands > countArguments(all, workDirKeys) {
		workDirs = append(workDirs, cwd)
	}
	return workDirs
}

func countArguments(all []argument, keys wordSet) (count int) {
	for _, a := range all {
		if keys[a.key] {
			count++
		}
	}
	return count
}

func (f *finder) ranIn(dir string) {
	const most = 64
	if dir != "" && len(f.Dirs) < most && !slices.Contains(f.Dirs, dir) {
		f.Dirs = append(f.Dirs, dir)
	}
}

func (f *finder) argument(a argument, dir string, depth int) {
	switch {
	case proseKeys[a.key], workDirKeys[a.key]:
	case a.key == "pattern" && f.useOfTool() != Listed: // a search's pattern is text, and a listing's is a path
	case a.words != nil:
		f.commands([]simpleCommand{{words: a.words}}, dir, depth)
	case IsPatch(a.text), patchKeys[a.key]:
		f.patch(a.text, dir)
	case shellKeys[a.key]:
		f.commands(splitCommands(a.text), dir, depth)
	case a.key == "", scriptKeys[a.key]:
		f.script(a.text, dir, depth)
	case isPathKey(a.key) && !isWebAddress(a.text), looksLikePath(a.text):
		f.add(dir, a.text, f.useOfTool())
	case depth > 0: // a script may pass any of its texts to a shell
		f.script(a.text, dir, depth)
	case f.useOfTool() != Listed:
		f.mention(a.text)
	}
}

func (f *finder) useOfTool() Use {
	if f.tool == "ls" || strings.Contains(f.tool, "glob") || strings.HasPrefix(f.tool, "list") {
		return Listed
	}
	return Opened
}

func isPathKey(key string) bool {
	return slices.ContainsFunc(pathKeyParts, func(part string) bool { return strings.Contains(key, part) })
}

func isWebAddress(text string) bool {
	return strings.Contains(text, "://") && !strings.HasPrefix(text, "file:")
}

// looksLikePath reports whether a text is one path and nothing else. Only one that starts like a path
// may have spaces.
func looksLikePath(text string) bool {
	if !strings.Contains(text, "/") || isWebAddress(text) {
		return false
	}
	return !strings.ContainsAny(text, " \t") || strings.ContainsAny(text[:1], "/~.")
}

// script finds what a text names that may be JSON, a patch, a shell script or a program.
func (f *finder) script(text, dir string, depth int) {
	if depth >= deepestScript {
		return
	}
	if IsPatch(text) {
		f.patch(text, dir)
		return
	}
	if strings.ContainsAny(text, "({") {
		f.arguments(listLiterals(text), dir, depth+1)
	}
	// Where a program calls tools, its keys say which texts are commands and which are only written.
	callsTools := strings.Contains(text, "await tools.")
	if !callsTools && !strings.HasPrefix(text, `{"`) {
		f.commands(splitCommands(text), dir, depth+1)
	}
}

// IsPatch reports whether a text is one of Codex's patches.
func IsPatch(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch") }

// PatchHeader reports whether a line of such a patch is a header, and returns the file that it names, if any.
func PatchHeader(line string) (name string, isHeader bool) {
	header, isHeader := strings.CutPrefix(line, "*** ")
	if !isHeader {
		return "", false
	}
	_, name, _ = strings.Cut(header, ": ")
	return strings.TrimSpace(name), true
}

// patch finds the files that a patch changes. Its other lines are only written.
func (f *finder) patch(text, dir string) {
	for line := range strings.Lines(text) {
		name, _ := PatchHeader(line)
		f.add(dir, name, Written)
	}
	for _, shown := range InResult([]byte(text)) {
		if shown.InDiff {
			f.add(dir, shown.Name, Written)
		}
	}
}

// WorkDirs returns the directories in which a call's client says that a command ran. It is InCall for
// one who needs nothing else, and costs next to nothing where there are none.
func WorkDirs(tool string, arguments []byte, cwd string) (workDirs []string) {
	mentions := func(part string) bool { return bytes.Contains(arguments, []byte(part)) }
	if !slices.ContainsFunc([]string{"dir", "Dir", "cwd", "Cwd"}, mentions) {
		return nil
	}
	for _, path := range InCall(tool, arguments, cwd).Paths {
		if path.Use == WorkedIn && path.Full != "" {
			workDirs = append(workDirs, path.Full)
		}
	}
	return workDirs
}
