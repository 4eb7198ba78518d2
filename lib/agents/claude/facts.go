package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hypkit/lib/agents"
	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
)

// This file tells policy what a line says of its session, beyond its cwd and its message.

func (r *reader) tellFacts(micros int64) {
	l := &r.line
	session := r.state.Session.ID
	r.log.Link(session, l.origin())
	r.log.Link(session, agents.Name(l.parentSession, ""))
	r.tellClients()
	r.tellAttachment(micros)
	r.tellProgress()
	r.tellAddedDirectory(micros)
	if l.plan != nil {
		r.log.HandedPlan(session, lastTranscriptIn(l.content.Text()+agents.JoinTexts(l.content)))
	}
}

// lastTranscriptIn returns the session of the last transcript that a text names, or "".
func lastTranscriptIn(text string) string {
	path := text[:max(strings.LastIndex(text, ".jsonl"), 0)]
	return agents.UUIDIn(path[strings.LastIndexAny(path, `/\`)+1:])
}

// drivers are the clients that run Claude Code as their model. They lend it their own tools, as a server
// that is named after them.
var drivers = []string{"opencode", "openclaw"}

// tellClients tells of the other clients that have a part in the session.
func (r *reader) tellClients() {
	l := &r.line
	session := &r.state.Session
	if l.entrypoint.IsString() && !l.entrypoint.Is(session.Entrypoint) && !r.isSubagent {
		r.belongsTo(clientOf(r.path, session.Entrypoint))
		r.belongsTo(clientOf(r.path, l.entrypoint.Text()))
	}
	for i := range l.parts {
		r.tellLender(l.parts[i].name)
	}
	if l.attachmentType.Is("deferred_tools_delta") {
		for tool := range l.attachment.Get("addedNames").Elements() {
			r.tellLender(tool)
		}
	}
	if l.mcpServer != nil {
		r.tellDriver(l.mcpServer.Text(), l.mcpTool.Text())
	}
	if l.attachmentType.Is("prompt_snapshot") && bytes.Contains(l.attachment, []byte(openClawsPrompt)) {
		r.belongsTo("openclaw")
	}
}

// openClawsPrompt opens the string that OpenClaw adds to the system's prompt. It is the only sign during a first
// turn, since OpenClaw's database names the session once that is over.
const openClawsPrompt = `,"You are a personal assistant running inside OpenClaw.`

// tellLender is tellDriver for a tool's full name.
func (r *reader) tellLender(name jsonscan.Value) {
	if rest, isServed := bytes.CutPrefix(name, []byte(`"mcp__`)); isServed {
		server, tool, _ := strings.Cut(string(rest), "__")
		r.tellDriver(server, tool)
	}
}

// tellDriver tells of the client that lent a tool. People also add a server of such a name themselves, to
// delegate the other way, and its tools repeat that name.
func (r *reader) tellDriver(server, tool string) {
	if slices.Contains(drivers, server) && !strings.HasPrefix(tool, server+"_") {
		r.belongsTo(server)
	}
}

func (r *reader) belongsTo(client string) { r.log.BelongsTo(r.state.Session.ID, client) }

// tellAttachment tells of the directories that the user added, and of a file that is shown to the model.
func (r *reader) tellAttachment(micros int64) {
	l := &r.line
	session := &r.state.Session
	if l.attachment == nil || l.attachmentType.Is("opened_file_in_ide") { // which is only named
		return
	}
	for key, value := range l.attachment.Members() {
		switch string(key) {
		case "filename", "path":
			r.log.Attached(session.ID, session.Cwd, value)
		case "snapshot":
			r.log.AddedAll(session.ID, value.Get("additionalWorkingDirectories"), micros)
		}
	}
}

// tellProgress tells of a subagent's call or result, which its parent's transcript repeats.
func (r *reader) tellProgress() {
	session := &r.state.Session
	for i := range r.line.progress {
		switch part := &r.line.progress[i]; {
		case part.input != nil:
			r.log.Called(session.ID, session.Cwd, part.name.Text(), part.input)
		case part.content != nil:
			r.log.Shown(session.ID, session.Cwd, part.block().Text)
		}
	}
}

var addedDirectory = regexp.MustCompile(
	`^<local-command-stdout>Added (?:\x1b\[1m)?(.+?)(?:\x1b\[22m)? as a working dir`)

// tellAddedDirectory reads the answer to /add-dir, which is all that older versions write of it.
func (r *reader) tellAddedDirectory(micros int64) {
	for _, text := range []jsonscan.Value{r.line.content, r.line.notice} {
		if !bytes.HasPrefix(text, []byte(`"<local-command-stdout>Added `)) {
			continue
		}
		if match := addedDirectory.FindStringSubmatch(text.Text()); match != nil {
			r.log.WorkedIn(r.state.Session.ID, agents.Place{Cwd: match[1]}, micros)
		}
	}
}

// tellSurroundings tells what the file's place says of a session: whose subagent it is, and which of the
// user's folders Desktop has shared with the virtual machine in which it runs.
func (r *reader) tellSurroundings(session string) {
	parent, _, isNested := strings.Cut(r.path, "/subagents/")
	if isNested && agents.UUIDIn(filepath.Base(parent)) != "" {
		r.log.Link(session, filepath.Base(parent))
	}
	if clientOf(r.path, "") != catalog.Desktop {
		return
	}
	home, _, _ := strings.Cut(r.path, "/.claude/projects/")
	r.log.AddedAll(session, desktopSettings(home, session).Get("userSelectedFolders"), 0)
}

// desktopSettings returns the settings that lie beside a session's home. They are named after it, or name the session.
func desktopSettings(home, session string) jsonscan.Value {
	if settings := agents.ReadSmallFile(home + ".json"); settings != nil {
		return bytes.TrimSpace(settings)
	}
	entries, _ := os.ReadDir(filepath.Dir(home)) // it was listed a moment ago
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "local_") || !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		settings := jsonscan.Value(bytes.TrimSpace(agents.ReadSmallFile(filepath.Join(filepath.Dir(home), entry.Name()))))
		if settings.Get("cliSessionId").Is(session) {
			return settings
		}
	}
	return nil
}
