package touch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What programs do with their operands. For any other program, only a word with a slash is a path.
var (
	// wrappers run the command that follows them.
	wrappers = setOf(`sudo doas env time timeout nice nohup xargs command builtin exec watch npx
		if then elif else while until do ! {`)
	// readers take files as operands.
	readers = setOf(`cat tac bat less more head tail nl wc cut sort uniq paste join comm column fold tr diff cmp
		strings xxd od hexdump base64 file md5sum sha256sum shasum zcat zless bzcat gzip gunzip tar zip unzip
		cp mv scp rsync ln tee source . open code vi vim nano pdftotext pandoc sqlite3 duckdb find
		get-content type gc`)
	// searchers are readers whose first operand is a pattern or a program, unless a flag gives that.
	searchers = setOf("grep egrep fgrep zgrep rg ag ack sed awk gawk jq yq fd select-string")
	listers   = setOf("ls dir tree du stat")
	// printers only write their operands, and copiers their input, unless that is piped to another command.
	printers = setOf("echo printf")
	copiers  = setOf("cat tee git gh")
	// proseFlags of git and gh take a text that is only written.
	proseFlags = setOf("-m -am --message --body -b --title -t --notes --grep")
)

// commands finds what a list of commands names. A cd holds until the end of the list.
func (f *finder) commands(all []simpleCommand, dir string, depth int) {
	previous := dir
	for _, c := range all {
		f.innerCommands(c, dir, depth)
		command := f.command(c, dir, depth)
		if command.Program == "" {
			continue
		}
		if command.Program != "cd" && command.Program != "pushd" && command.Program != "popd" {
			f.ranIn(dir)
			continue
		}
		next := previous
		if target := targetOfCd(command); target != "-" {
			f.add(dir, target, Listed)
			next = Resolve(dir, f.expand(dir, target))
		}
		if len(next) <= longestPath {
			previous, dir = dir, next
		}
	}
}

// innerCommands finds what a command's substitutions name. One with no words is a subshell.
func (f *finder) innerCommands(c simpleCommand, dir string, depth int) {
	wasSubstituting := f.isSubstituting
	f.isSubstituting = wasSubstituting || len(c.words) > 0
	for _, inner := range c.inner {
		f.commands(inner, dir, depth)
	}
	f.isSubstituting = wasSubstituting
}

// targetOfCd returns "-" for the directory before this one.
func targetOfCd(command Command) string {
	if command.Program == "popd" {
		return "-"
	}
	for _, operand := range command.Operands {
		if operand == "-" || !isFlag(operand) {
			return operand
		}
	}
	return "~"
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

// command finds what one command names.
func (f *finder) command(c simpleCommand, dir string, depth int) (command Command) {
	first := len(f.OwnPaths)
	command.IsPiped = c.isPiped
	command.IsSubstituted = f.isSubstituting
	if words := f.skipWrappers(c.words, dir); len(words) > 0 {
		f.word(words[0], dir, depth)
		command.Program = strings.ToLower(filepath.Base(words[0]))
		command.Operands = words[1:]
	}
	if !printers[command.Program] || c.isPiped {
		f.operands(command, dir, depth)
	}
	for _, name := range c.inputs {
		f.add(dir, name, Opened)
	}
	for _, name := range c.outputs {
		f.add(dir, name, Written)
	}
	if !copiers[command.Program] || c.isPiped {
		for _, text := range c.stdin {
			f.script(text, dir, depth)
		}
	}
	command.Paths = slices.Clone(f.OwnPaths[first:])
	f.OwnPaths = f.OwnPaths[:first]
	if command.Program != "" || len(command.Paths) > 0 {
		f.Commands = append(f.Commands, command)
	}
	return command
}

// skipWrappers returns the words from the program's name on, and notes the variables set before it.
func (f *finder) skipWrappers(words []string, dir string) []string {
	for i, word := range words {
		name, value, isAssignment := strings.Cut(word, "=")
		isOfWrapper := i > 0 && (isFlag(word) || strings.IndexAny(word, "0123456789") == 0)
		switch {
		case isAssignment && isVariableName(name):
			f.setVariable(name, f.expand(dir, value))
			f.pieces(value, dir)
		case !wrappers[word] && word != "export" && !isOfWrapper:
			return words[i:]
		}
	}
	return nil
}

func isVariableName(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) })
}

func (f *finder) setVariable(name, value string) {
	if f.variables == nil {
		f.variables = map[string]string{}
	}
	if len(value) <= longestPath {
		f.variables[name] = value
	}
}

// expand replaces the variables in a word. One that isn't known most often holds the project's directory.
func (f *finder) expand(dir, word string) string {
	const mostVariables = 8
	if count := strings.Count(word, "$"); count == 0 || count > mostVariables {
		return word
	}
	return os.Expand(word, func(name string) string {
		value, isSet := f.variables[name]
		switch {
		case isSet:
			return value
		case name == "HOME":
			return "~"
		case strings.HasPrefix(word, "$"+name) || strings.HasPrefix(word, "${"+name):
			return dir
		}
		return "$" + name
	})
}

// operands finds the paths among the words after a program's name.
func (f *finder) operands(command Command, dir string, depth int) {
	program, words := command.Program, command.Operands
	searches, lists := searchers[program], listers[program]
	takesFiles := readers[program] || searches
	awaitsPattern := searches && !slices.ContainsFunc(words, givesPattern)
	for i, word := range words {
		flag := ""
		if i > 0 {
			flag = words[i-1]
		}
		switch {
		case isProse(program, flag, word):
		case flag == "-C" && !searches: // git, make and tar then work there
			f.add(dir, word, Listed)
			dir = Resolve(dir, f.expand(dir, word))
			f.ranIn(dir)
		case program == "git" && (word == "--" || word == "grep" || word == "blame"):
			takesFiles = true
			awaitsPattern = word == "grep"
		case isFlag(word):
			f.word(word, dir, depth)
		case isFlag(flag) && isNumber(word): // a count, as in grep -A 3
		case awaitsPattern:
			awaitsPattern = false
		case lists:
			f.add(dir, word, Listed)
		case takesFiles && !isWebAddress(word):
			f.add(dir, word, Opened)
		default:
			f.word(word, dir, depth)
		}
	}
}

func givesPattern(word string) bool { return word == "-e" || word == "-f" || word == "--files" }

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }

// isProse reports whether a word, after the given one, is a message or a pattern.
func isProse(program, flag, word string) bool {
	if program == "git" || program == "gh" {
		ownFlag, _, hasValue := strings.Cut(word, "=")
		return proseFlags[flag] || hasValue && proseFlags[ownFlag]
	}
	return flag == "-e" && searchers[program] || strings.HasPrefix(word, "--exclude")
}

const signsOfScript = " \t\n'\"(;|"

// signsOfName are the bytes without which such a word names nothing.
var signsOfName = bytesOf(signsOfScript + "/._@")

// word finds what a word names whose meaning isn't known. One that was quoted may be a script.
func (f *finder) word(word, dir string, depth int) {
	if signsOfName.index(word) == len(word) {
		return
	}
	if !strings.ContainsAny(word, signsOfScript) {
		f.pieces(word, dir)
		return
	}
	if strings.Contains(word, "/") && !strings.ContainsAny(word, "\"(;|") { // a path with spaces
		f.add(dir, word, Opened)
	}
	f.script(word, dir, depth)
}

// pieces finds the paths in a word such as --out=a/b, HEAD:a/b or f=@upload.
func (f *finder) pieces(word, dir string) {
	if _, address, isURL := strings.Cut(word, "file://"); isURL {
		f.add(dir, "file://"+address, Opened)
	}
	if isWebAddress(word) {
		return
	}
	for piece := range strings.FieldsFuncSeq(word, isPieceSeparator) {
		name, isUpload := strings.CutPrefix(piece, "@")
		if isUpload || strings.Contains(name, "/") {
			f.add(dir, name, Opened)
		} else {
			f.mention(name)
		}
	}
}

func isPieceSeparator(r rune) bool { return r == '=' || r == ':' || r == ',' || r == '[' || r == ']' }
