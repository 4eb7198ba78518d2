package main

import (
	"regexp"
	"strings"

	"hypkit/lib/cli"
)

var (
	// A formatter would make typographic marks of these, which can't be pasted into a shell.
	literals = strings.NewReplacer(
		`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`)
	requestLike = regexp.MustCompile(`(?m)^\.`)
)

// roff escapes text and keeps its lines.
func roff(text string) string {
	return requestLike.ReplaceAllLiteralString(literals.Replace(text), `\&.`)
}

// prose escapes paragraphs, and wraps them to keep the source readable.
func prose(text string) string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var wrapped cli.Text
		wrapped.Wrap("", strings.ReplaceAll(literals.Replace(paragraph), "\n", " "))
		paragraphs = append(paragraphs, requestLike.ReplaceAllLiteralString(strings.TrimSpace(wrapped.String()), `\&.`))
	}
	return strings.Join(paragraphs, "\n.PP\n")
}
