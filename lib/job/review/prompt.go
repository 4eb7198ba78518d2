package review

import (
	"slices"
	"strings"
)

// longestTitle is in characters.
const longestTitle = 120

// injectedOpenings begin the messages that clients write in the user's name.
var injectedOpenings = []string{
	"Caveat: The messages below were generated",
	"This session is being continued from a previous conversation",
	"[Request interrupted by user",
	"Base directory for this skill:",
	"# AGENTS.md instructions",
	"This is the Gemini CLI. We are setting up the context",
}

// promptTags are put around what the user did write.
var promptTags = []string{"user_query", "user_request", "user_message"}

// titleOf returns the start of what the user wrote in a message, on one line, or "" if they wrote none of it.
func titleOf(message string) string {
	var title []rune
	for word := range strings.FieldsSeq(withoutInjected(message)) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		title = append(title, []rune(word)...)
		if len(title) > longestTitle {
			return string(title[:longestTitle-1]) + "…"
		}
	}
	return string(title)
}

// withoutInjected drops what a client has put before the user's own words.
func withoutInjected(message string) string {
	if strings.HasPrefix(message, "# Context from my IDE setup") {
		_, message, _ = strings.Cut(message, "## My request for Codex:")
	}
	for {
		message = strings.TrimSpace(message)
		tag, rest := openingTag(message)
		if tag == "" {
			break
		}
		inside, after, _ := strings.Cut(rest, "</"+tag)
		if slices.Contains(promptTags, tag) {
			return inside
		}
		_, message, _ = strings.Cut(after, ">")
	}
	if slices.ContainsFunc(injectedOpenings, func(opening string) bool { return strings.HasPrefix(message, opening) }) {
		return ""
	}
	return message
}

// openingTag returns the name of the client's tag with which a message begins, if any, and what follows
// it. Clients keep adding tags, but their names are of several words, as in <system-reminder> and
// <environment_context>, and those of pasted HTML are not.
func openingTag(message string) (name, rest string) {
	inside, isTag := strings.CutPrefix(message, "<")
	inside, rest, isClosed := strings.Cut(inside, ">")
	name, _, _ = strings.Cut(inside, " ")
	isLowerCase := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-_") == ""
	isWords := isLowerCase && strings.ContainsAny(strings.Trim(name, "-_"), "-_")
	if isTag && isClosed && (isWords || inside == "permissions instructions") {
		return name, rest
	}
	return "", message
}
