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
	Output []byte
	// Transcript is the path of the session whose plan or context the message hands on, or "".
	Transcript string
	// SumsUp says that the message is a summary of earlier work, or a plan that came of it.
	SumsUp bool
}

// wrapping is how a client sets something off within a message.
type wrapping struct{ before, after string }

var (
	ranCommands = []wrapping{{"<bash-input>", "</bash-input>"}, {"<user_shell_command>\n<command>", "</command>"}}
	outputs     = []wrapping{{"<bash-stdout>", "</bash-stdout>"}, {"<result>", "</result>"}}
	// attachedFiles hold a file's name, after any label that ends in " from " or ": ".
	attachedFiles = []wrapping{
		{"<ide_selection>", ":\n"}, {"## Active file: ", "\n"}, {"Content from @", ":\n"},
	}
	attachedLists = wrapping{"# Files mentioned by the user", "## My request"}
	attachedCalls = wrapping{"Called the Read tool with the following input: ", "\n"}
	transcripts   = wrapping{"read the full transcript at: ", "\n"}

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
	f.attachments(text, dir)
	prompt.Call = f.Call
	for _, w := range outputs {
		if found := w.each(text); len(found) > 0 {
			prompt.Output = found[0]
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

func (f *finder) attachments(text []byte, dir string) {
	for _, w := range attachedFiles {
		for _, inside := range w.each(text) {
			f.add(dir, afterLabel(string(inside), " from "), Opened)
		}
	}
	for _, list := range attachedLists.each(text) {
		for _, entry := range (wrapping{"## ", "\n"}).each(list) {
			f.add(dir, afterLabel(string(entry), ": "), Opened)
		}
	}
	for _, arguments := range attachedCalls.each(text) {
		f.arguments(listArguments(arguments), dir, 0)
	}
}

func afterLabel(text, labelEnd string) string {
	if _, name, hasLabel := strings.Cut(text, labelEnd); hasLabel {
		text = name
	}
	return strings.TrimSpace(text)
}
