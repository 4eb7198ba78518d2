package scopescreen

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/base/shell"
	"hypkit/lib/cli"
	"hypkit/lib/cli/show"
	"hypkit/lib/job/review"
	"hypkit/lib/privacy/policy"
)

// usualNames are what people call the clients. One that is not here goes by its id.
var usualNames = map[string]string{
	"antigravity": "Antigravity", "antigravity-desktop": "Antigravity Desktop", "chatgpt-work": "ChatGPT Work",
	"claude": "Claude Code", "claude-desktop": "Claude Desktop", "codex": "Codex", "codex-cloud": "Codex Cloud",
	"copilot": "GitHub Copilot", "crush": "Crush", "cursor": "Cursor", "droid": "Droid", "gemini": "Gemini CLI",
	"goose": "Goose", "grok": "Grok", "hermes": "Hermes", "langgraph": "LangGraph", "mastracode": "Mastra Code",
	"nanoclaw": "NanoClaw", "ollama": "Ollama", "openclaw": "OpenClaw", "opencode": "OpenCode",
	"otel": "OpenTelemetry", "pi": "Pi", "raw-anthropic": "Anthropic API", "raw-openai": "OpenAI API",
}

func nameOf(item *review.Item) string {
	switch {
	case item.Kind == review.OfSession:
		return item.Session.Name()
	case item.Kind == review.OfProject:
		return show.Project(item.ID)
	case usualNames[item.ID] != "":
		return usualNames[item.ID] + " (" + item.ID + ")"
	}
	return show.Source(item.ID)
}

// boxOf draws a checkbox. One that can't be changed is round.
func boxOf(status review.Status) string {
	mark := [...]string{review.Checked: "x", review.Partly: "-", review.Unchecked: " "}[status.Box]
	if status.Lock != review.Unlocked {
		return "(" + mark + ")"
	}
	return "[" + mark + "]"
}

// tagOf says in a word or two what follows an item's name.
func tagOf(item *review.Item, status review.Status) string {
	switch {
	case status.Lock == review.OrgManaged:
		return "org-managed"
	case status.Lock == review.Dotfile:
		return ".hypignore"
	case status.Lock == review.ParentMark:
		return "parent's mark"
	case status.Lock == review.OtherRule && status.Held.Reason == policy.Recalled:
		return "recalled"
	case item.Covers > 1: // one is most often its own subdirectory, and explain tells of it
		return "covers " + cli.Count(item.Covers, "project")
	case item.Kind == review.OfProject && sessionsIn(item) > 0:
		return cli.Count(sessionsIn(item), "session")
	}
	return ""
}

func sessionsIn(project *review.Item) (count int) {
	for _, child := range project.Children {
		if child.ID != "" {
			count++
		}
	}
	return count
}

// lockInWords says why a checkbox can't be changed, and what can be done, or is "".
func lockInWords(item *review.Item, status review.Status) string {
	switch status.Lock {
	case review.OrgManaged:
		return "Your org manages this client, so it always syncs. You can still uncheck its projects and sessions."
	case review.Dotfile:
		return fmt.Sprintf("A .hypignore keeps it local. To end that, delete the file and run `hyp-policy dir %s unset`.",
			shell.Quote(status.LockedBy))
	case review.ParentMark:
		if item.Kind == review.OfSession {
			return "It stays with its project, which is unchecked."
		}
		return fmt.Sprintf("The mark on %s keeps it local. `hyp-policy dir %s sync` makes an exception.",
			show.Project(status.LockedBy), shell.Quote(item.ID))
	case review.OtherRule:
		return fmt.Sprintf("It stays because %s.", status.Held)
	case review.NoName:
		return [...]string{
			review.OfClient:  "These rows name no client. Their projects and sessions decide.",
			review.OfProject: "There is no directory to mark, so each session decides.",
			review.OfSession: "These rows are of no session. Their client and project decide.",
		}[item.Kind]
	}
	return ""
}

// explain says what the owner should know of an item's state, or is "".
func explain(item *review.Item, status review.Status) string {
	if status.Lock != review.Unlocked {
		return lockInWords(item, status)
	}
	var sentences []string
	if item.Covers > 0 {
		others := cli.Count(item.Covers, "other project")
		sentences = append(sentences, "Unchecked, it also keeps "+others+" under it.")
	}
	switch {
	case status.Box == review.Unchecked && status.Pending > 0:
	case status.Box == review.Unchecked && status.Sent > 0:
		sentences = append(sentences, "It stays local, but what was sent stays sent. See `hyp-policy recall --help`.")
	case status.Box == review.Unchecked:
		sentences = append(sentences, "It stays on this machine.")
	case status.Held.Reason.IsCutoff():
		sentences = append(sentences, "New rows sync. What was kept local stays, unless you run hyp-replay.")
	case status.Held.Reason != policy.None && status.Pending > 0:
		sentences = append(sentences, fmt.Sprintf("Some of it stays because %s.", status.Held))
	case status.Held.Reason != policy.None:
		sentences = append(sentences, fmt.Sprintf("It has no mark of its own, but rows stay because %s.", status.Held))
	}
	return strings.Join(sentences, " ")
}

// summarise gives an item's counts, with a session's id and client.
func summarise(item *review.Item, status review.Status) string {
	if status.Cached == 0 {
		return "Nothing of it is recorded yet."
	}
	text := fmt.Sprintf("%s: %s sent, %s would leave, %s stay.", cli.Count(status.Cached, "row"),
		humanize.Comma(status.Sent), humanize.Comma(status.Pending), humanize.Comma(status.Withheld))
	switch {
	case item.Kind == review.OfProject:
		return cli.Count(sessionsIn(item), "session") + ", " + text
	case item.Kind == review.OfSession && item.ID != "":
		return item.Session.ShortID + ", " + show.Source(item.Session.Source) + ", " + text
	}
	return text
}

// total is the running total. It says less if there is little room.
func (c *checklist) total(width int) string {
	long, short := "Counting…", "Counting…"
	if c.isCounted() {
		pending := humanize.Comma(c.outcome.Total.Pending)
		long = pending + " of " + cli.Count(c.outcome.Total.Cached, "row") + " would leave."
		short = pending + " would leave."
	}
	if len(c.choices) > 0 {
		long += " " + cli.Count(len(c.choices), "unsaved change") + "."
		short += " Unsaved."
	}
	if cli.Width(long) > width {
		return short
	}
	return long
}
