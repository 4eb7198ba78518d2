package touch

import (
	"bytes"
	"html"
	"strings"
)

// Prompt is what a client has put into a user's message. What the user typed names nothing.
type Prompt struct {
	Call // the commands that the user ran, and the files that were attached or selected
	// Output is what such a command printed, for InResult. It lies within the message.
	Output      []byte
	OutputStart int // or 0 if there is none
	// Attached says where in the message the text of each attached or selected file lies. The range is empty if the
	// text follows in the message's next part.
	Attached []Shown
	// Transcript is the path of the session whose plan or context the message hands on, or "".
	Transcript string
	// SumsUp says that the message is a summary of earlier work, or a plan that came of it.
	SumsUp bool
}

// wrapping is how a client sets something off within a message.
type wrapping struct{ before, after string }

// attachment is how a client gives a file's name, and then its text.
type attachment struct {
	name, text wrapping
	labelEnd   string // of any words that stand before the name
}

var (
	ranCommands   = []wrapping{{"<bash-input>", "</bash-input>"}, {"<user_shell_command>\n<command>", "</command>"}}
	outputs       = []wrapping{{"<bash-stdout>", "</bash-stdout>"}, {"<result>", "</result>"}}
	attachedFiles = []attachment{
		{wrapping{"<ide_selection>", ":\n"}, wrapping{"", "</ide_selection>"}, " from "},
		{wrapping{"## Active file: ", "\n"}, wrapping{"## Active selection of the file:\n", "\n## My request"}, ""},
		{wrapping{"Content from @", ":\n"}, wrapping{"", "\nContent from @"}, ""},
		{wrapping{`<file name="`, `">`}, wrapping{"", "</file>"}, ""},
		{wrapping{"📄 @file:", " ("}, wrapping{" tokens)\n", "\n📄 @"}, ""},
	}
	attachedLists   = wrapping{"# Files mentioned by the user", "## My request"}
	attachedCalls   = wrapping{"Called the Read tool with the following input: ", "\n"}
	attachedResults = wrapping{"Result of calling the Read tool:", "\x00"} // which runs to the end
	transcripts     = wrapping{"read the full transcript at: ", "\n"}

	summaryOpenings = []string{
		"Implement the following plan", "This session is being continued from a previous conversation",
		"Another language model started to solve this problem",
	}
)

// each returns what the text has in this wrapping. The last may run to the text's end.
func (w wrapping) each(text []byte) (all [][]byte) {
	for {
		_, rest, found := bytes.Cut(text, []byte(w.before))
		if !found {
			return all
		}
		var inside []byte
		inside, text, _ = bytes.Cut(rest, []byte(w.after))
		all = append(all, inside)
	}
}

// InPrompt returns what the text of a user's message reached. cwd may be "".
func InPrompt(text []byte, cwd string) (prompt Prompt) {
	var f finder
	dir := Resolve("", cwd)
	for _, w := range ranCommands {
		for _, command := range w.each(text) {
			f.commands(splitCommands(html.UnescapeString(string(command))), dir, 0)
		}
	}
	prompt.Attached = f.attachments(text, dir)
	prompt.Call = f.Call
	for _, w := range outputs {
		if found := w.each(text); len(found) > 0 {
			prompt.Output = found[0]
			prompt.OutputStart = bytes.Index(text, []byte(w.before)) + len(w.before)
		}
	}
	start := bytes.TrimSpace(text)
	for _, opening := range summaryOpenings {
		prompt.SumsUp = prompt.SumsUp || bytes.HasPrefix(start, []byte(opening))
	}
	if paths := transcripts.each(text); prompt.SumsUp && len(paths) > 0 {
		prompt.Transcript = string(bytes.TrimSpace(paths[len(paths)-1]))
	}
	return prompt
}

// find returns each file that is attached in this way.
func (a attachment) find(text []byte) (attached []Shown) {
	for at := 0; ; {
		nameStart, nameEnd, found := a.name.findFrom(text, at)
		if !found {
			return attached
		}
		file := Shown{Name: afterLabel(string(text[nameStart:nameEnd]), a.labelEnd)}
		at = min(len(text), nameEnd+len(a.name.after))
		file.Start, file.End, _ = a.text.findFrom(text, at)
		attached = append(attached, file)
		at = file.End
	}
}

// findFrom returns where the next text in this wrapping lies.
func (w wrapping) findFrom(text []byte, at int) (start, end int, found bool) {
	_, rest, found := bytes.Cut(text[at:], []byte(w.before))
	inside, _, _ := bytes.Cut(rest, []byte(w.after))
	start = len(text) - len(rest)
	return start, start + len(inside), found
}

func (f *finder) attachments(text []byte, dir string) (attached []Shown) {
	for _, a := range attachedFiles {
		attached = append(attached, a.find(text)...)
	}
	for _, file := range attached {
		f.add(dir, file.Name, Opened)
	}
	for _, list := range attachedLists.each(text) {
		for _, entry := range (wrapping{"## ", "\n"}).each(list) {
			f.add(dir, afterLabel(string(entry), ": "), Opened)
		}
	}
	calls := attachedCalls.each(text)
	if len(calls) == 0 {
		return attached
	}
	start, end, _ := attachedResults.findFrom(text, 0)
	for _, arguments := range calls {
		first := len(f.Paths)
		f.arguments(listArguments(arguments), dir, 0)
		for _, path := range f.Paths[first:] {
			attached = append(attached, Shown{Name: path.Name, Start: start, End: end})
		}
	}
	return attached
}

func afterLabel(text, labelEnd string) string {
	if _, name, hasLabel := strings.Cut(text, labelEnd); hasLabel {
		text = name
	}
	return strings.Trim(strings.TrimSpace(text), "`\"")
}
