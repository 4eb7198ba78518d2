// Package conversation lays out a session for its owner, or the org's admin, to read.
package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cli"
	"hypkit/lib/format/dialogue"
)

// linesWhenFolded is how much is shown of a part that neither the user nor the assistant said.
const linesWhenFolded = 4

// Lines lays out a session's rows as lines for a terminal. Unless full is set, it folds long
// tool calls, tool output, reasoning and injected text, and reports whether it folded any.
func Lines(parts []dialogue.Part, style cli.Style, full bool) (lines []string, folded bool) {
	var lastSpeaker string
	for _, part := range parts {
		if part.Type == "usage" && part.Text == "" { // it only counts tokens
			continue
		}
		speaker := speakerOf(part)
		if speaker != lastSpeaker {
			lines = append(lines, "", style.Bold(cli.Cut(heading(speaker, part), style.Width)))
		}
		label := labelOf(part)
		if label == "" {
			if speaker == lastSpeaker {
				lines = append(lines, "")
			}
			lines = appendIndented(lines, "  ", cli.Lines(part.Text, style.Width-2))
		} else {
			body := cli.Lines(strings.Trim(part.Text, "\r\n"), style.Width-4)
			if !full && len(body) > linesWhenFolded+1 {
				more := fmt.Sprintf("… %s more", cli.Count(len(body)-linesWhenFolded, "line"))
				body = append(body[:linesWhenFolded], style.Faint(more))
				folded = true
			}
			lines = append(lines, "  "+style.Faint(cli.Cut("["+cli.Escape(label)+"]", style.Width-2)))
			lines = appendIndented(lines, "    ", body)
		}
		lastSpeaker = speaker
	}
	return lines, folded
}

func appendIndented(lines []string, indent string, more []string) []string {
	lines = slices.Grow(lines, len(more))
	for _, line := range more {
		lines = append(lines, strings.TrimRight(indent+line, " "))
	}
	return lines
}

func heading(speaker string, part dialogue.Part) string {
	if part.Time == nil {
		return cli.Escape(speaker)
	}
	return cli.Escape(speaker) + ", " + cli.Time(*part.Time)
}

// speakerOf counts a tool's output as part of the assistant's turn, whichever role carries it.
func speakerOf(part dialogue.Part) string {
	speaker := cmp.Or(part.Role, "(no role)")
	switch {
	case part.Dataset != catalog.Messages:
		return part.Dataset
	case part.Type == "tool_result":
		speaker = "assistant"
	}
	if part.Subagent {
		return speaker + " (subagent)"
	}
	return speaker
}

// labelOf says what a part is, or is "" for what the user or the assistant said.
func labelOf(part dialogue.Part) string {
	switch {
	case part.Unmaskable:
		return "a row that can't be masked, and so is not sent"
	case part.Dataset != catalog.Messages:
		return "row"
	case part.Type == "tool_call":
		return "call to " + cmp.Or(part.Tool, "a tool")
	case part.Type == "tool_result":
		return "output of " + cmp.Or(part.Tool, "a tool")
	case part.Type == dialogue.TitleType:
		return "title"
	case part.Type != "text" && part.Type != "":
		return part.Type
	case part.Text == "":
		return "no text"
	case part.IsInjected():
		return "added by the client"
	}
	return ""
}
