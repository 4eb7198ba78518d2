package sensitive

import (
	"bytes"
	"slices"
	"strings"

	"hypkit/lib/privacy/touch"
)

// This file judges a tool call by what it does with the sensitive files that it names.

var (
	// quietPrograms neither print nor copy what is in the files that they are given. Nor do git's quietVerbs.
	quietPrograms = setOf("rm touch mkdir chmod chown test [ [[ wc file ssh-add")
	quietVerbs    = setOf("add rm status check-ignore ls-files commit restore checkout")
	diffVerbs     = setOf("diff log show")
	// copiers are quiet about their last operand.
	copiers = setOf("cp mv ln")
	// searchers put each line under its file's name if they are given several.
	searchers = setOf("grep egrep rg")
	writers   = setOf("tee sponge dd set-content add-content out-file dotenv dotenvx")
	// editors write if they are given -i.
	editors = setOf("sed perl ruby yq gawk")
	// interpreters run a script, which may write if it has that word in it.
	interpreters = setOf("python python3 node bun deno ruby perl php")
)

// OfCall returns why a call's result is to be masked whole, or None.
func OfCall(call touch.Call, arguments []byte) Cause {
	switch {
	case slices.ContainsFunc(call.OwnPaths, isSensitive), slices.ContainsFunc(call.Commands, mayShowFile):
		return File
	case hasWritingCommand(call, arguments):
		return File
	case printsSecret(call.Commands):
		return Printed
	}
	return None
}

func isSensitive(path touch.Path) bool {
	switch path.Use {
	case touch.Listed, touch.WorkedIn:
		return false
	case touch.Mentioned:
		return isMentionedFile(path.Name)
	}
	return IsFile(path.Name) || path.Full != path.Name && IsFile(path.Full)
}

// mayShowFile reports whether a command may print a sensitive file other than under its name.
func mayShowFile(c touch.Command) bool {
	for _, path := range c.Paths {
		if isSensitive(path) && !isQuietAbout(c, path.Name) {
			return true
		}
	}
	return false
}

func isQuietAbout(c touch.Command, name string) bool {
	const mostOperands = 64 // which keeps time linear
	if len(c.Operands) > mostOperands {
		return false
	}
	place := slices.Index(c.Operands, name)
	switch {
	case place < 0: // it is in a redirection, or is part of a word
		return false
	case c.Program == "git":
		return quietVerbs[c.Operands[0]] || labelsItsLines(c)
	case c.Program == "ssh" || c.Program == "scp":
		return place > 0 && c.Operands[place-1] == "-i" && !slices.Contains(c.Operands[place+1:], name)
	case searchers[c.Program]:
		return labelsItsLines(c) && strings.ContainsAny(name, "./") // or else the label is not known for a name
	}
	return quietPrograms[c.Program] || copiers[c.Program] && place == len(c.Operands)-1
}

// labelsItsLines reports whether a diff or a search puts each line under its file's name, where Lines finds it. Another
// command may take the names off again.
func labelsItsLines(c touch.Command) bool {
	if c.IsPiped || c.IsSubstituted {
		return false
	}
	if c.Program == "git" {
		return diffVerbs[c.Operands[0]] && !hasAny(strings.Join(c.Operands, " "), "word -L")
	}
	files := slices.DeleteFunc(slices.Clone(c.Paths), func(path touch.Path) bool {
		return path.Use != touch.Opened || !slices.Contains(c.Operands, path.Name)
	})
	return len(files) > 1 && !slices.ContainsFunc(c.Operands, mayHideNames)
}

// mayHideNames knows the flags of a search that leave out the files' names. A flag's own value may be taken for a file,
// so any flag but the commonest counts.
func mayHideNames(operand string) bool {
	flags, isFlag := strings.CutPrefix(operand, "-")
	return isFlag && strings.Trim(flags, "rRniwEFHsABC0123456789") != ""
}

// hasWritingCommand reports whether a command of the call may put text of its own in a sensitive file.
func hasWritingCommand(call touch.Call, arguments []byte) bool {
	if !slices.ContainsFunc(call.Commands, mayWrite) {
		return false
	}
	var namesFile, runsScript, writesAny, copiesIn bool
	for _, c := range call.Commands {
		isAboutFile := slices.ContainsFunc(c.Paths, isSensitive)
		if isAboutFile && writesOperands(c) || slices.ContainsFunc(c.Paths, isWrittenAndSensitive) {
			return true
		}
		namesFile = namesFile || isAboutFile
		runsScript = runsScript || interpreters[c.Program]
		writesAny = writesAny || slices.ContainsFunc(c.Paths, isWritten)
		copiesIn = copiesIn || copiers[c.Program] && isAboutFile
	}
	scriptWrites := namesFile && runsScript && bytes.Contains(bytes.ToLower(arguments), []byte("write"))
	return scriptWrites || writesAny && copiesIn // echo … > new && mv new .env
}

func mayWrite(c touch.Command) bool {
	return interpreters[c.Program] || writesOperands(c) || slices.ContainsFunc(c.Paths, isWritten)
}

func isWritten(path touch.Path) bool { return path.Use == touch.Written && path.Name != "/dev/null" }

func isWrittenAndSensitive(path touch.Path) bool { return isWritten(path) && isSensitive(path) }

// writesOperands also finds the program after one that runs it elsewhere, as in ssh host tee .env.
func writesOperands(c touch.Command) bool {
	editsInPlace := slices.ContainsFunc(c.Operands, func(operand string) bool {
		isShortFlags := strings.HasPrefix(operand, "-") && !strings.HasPrefix(operand, "--")
		return isShortFlags && strings.Contains(operand, "i") || strings.HasPrefix(operand, "--in")
	})
	writes := func(word string) bool { return writers[word] || editors[word] && editsInPlace }
	return writes(c.Program) || slices.ContainsFunc(c.Operands, writes)
}
