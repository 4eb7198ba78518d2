package dialogue

import (
	"slices"
	"strings"
)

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

// Codex puts the open files, or the attached ones, before this heading.
const codexRequest = "## My request for Codex:"

// titleOf returns the start of what the user asked for in a message, or "" if they wrote none of it.
func titleOf(message string) string {
	request := requestIn(message)
	if plan, isHandedOn := strings.CutPrefix(request, "Implement the following plan:"); isHandedOn {
		heading, _, _ := strings.Cut(strings.TrimLeft(plan, "# \r\n"), "\n")
		return oneLine(heading)
	}
	return oneLine(request)
}

// requestIn drops what a client has put around the user's own words.
func requestIn(message string) string {
	message = strings.TrimSpace(message)
	if strings.HasPrefix(message, "# Context from my IDE setup") || strings.HasPrefix(message, "# Files mentioned by") {
		_, message, _ = strings.Cut(message, codexRequest)
	}
	// A slash command that goes to the model starts so. One that the client runs itself, such as /clear,
	// starts with its name.
	if strings.HasPrefix(message, "<command-message>") {
		return strings.TrimSpace(inTag(message, "command-name") + " " + inTag(message, "command-args"))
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

func inTag(message, name string) string {
	_, rest, _ := strings.Cut(message, "<"+name+">")
	inside, _, _ := strings.Cut(rest, "</"+name+">")
	return inside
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
