// Package catalog lists the sources and datasets that hypkit knows, as data.
package catalog

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Names that rules refer to.
const (
	Messages     = "ai_gateway_messages"
	GitHubEvents = "github_events"
	Claude       = "claude"
	Desktop      = "claude-desktop"
)

// Sources holds every known source id, sorted.
var Sources = []string{
	"antigravity", "antigravity-desktop", "chatgpt-work", Claude, Desktop, "codex", "codex-cloud",
	"copilot", "crush", "cursor", "droid", "gemini", "goose", "grok", "hermes", "langgraph", "mastracode",
	"nanoclaw", "ollama", "openclaw", "opencode", "otel", "pi", "raw-anthropic", "raw-openai",
}

// Plugin returns the name by which a config layer turns a source on.
func Plugin(source string) string {
	switch source {
	case "raw-anthropic", "raw-openai":
		source = "ai-gateway"
	case "chatgpt-work":
		source = "codex-cloud"
	}
	return "@hypaware/" + source
}

// ClientID returns the form in which client ids compare. It forgives what typing adds, since an
// opt-out that matches no row protects nothing.
func ClientID(name string) string {
	return strings.ToLower(strings.TrimRightFunc(strings.TrimSpace(norm.NFKC.String(name)), isStray))
}

func isStray(r rune) bool { return r == '.' || r == ',' || unicode.IsSpace(r) }

// Source returns whose row this is: the client, except that Claude Desktop writes its live rows
// under Claude Code's name.
func Source(client, entrypoint string) string {
	if client != Claude {
		return client
	}
	entrypoint = ClientID(entrypoint)
	if entrypoint == Desktop || entrypoint == "claude-desktop-3p" || strings.HasPrefix(entrypoint, "local-agent") {
		return Desktop
	}
	return client
}

// Dataset describes one kind of row.
type Dataset struct {
	Name       string
	Owners     []string // the sources that answer for a row with no client_name
	Attributed bool     // rows name their client
	Signal     string
	Open       bool     // must be registered with the server, and is sent under its name
	TimeColumn string   // "" if unknown
	Columns    []Column // nil if unknown
}

var otel = []string{"otel"}

var datasets = []Dataset{
	{
		Name: Messages, Owners: []string{"raw-anthropic", "raw-openai"}, Attributed: true,
		Signal: "proxy", TimeColumn: "message_created_at", Columns: messageColumns,
	},
	{Name: "logs", Owners: otel, Signal: "logs", TimeColumn: "timestamp", Columns: logColumns},
	{Name: "metrics", Owners: otel, Signal: "metrics", TimeColumn: "timestamp", Columns: metricColumns},
	{Name: "traces", Owners: otel, Signal: "traces", TimeColumn: "startTimestamp", Columns: traceColumns},
	{
		Name: "claude_telemetry_events", Owners: []string{Claude},
		Signal: "claude_telemetry", Open: true, TimeColumn: "event_timestamp",
	},
	{Name: GitHubEvents, Signal: GitHubEvents, Open: true, TimeColumn: "created_at"},
	{Name: "linear_events", Signal: "linear_events", Open: true, TimeColumn: "updated_at"},
	{Name: "gascity_messages", Signal: "gascity_messages", Open: true, TimeColumn: "event_time"},
}

// Lookup returns the named dataset. One that is not known is described as an open dataset.
func Lookup(name string) (dataset *Dataset, known bool) {
	if i := slices.IndexFunc(datasets, func(d Dataset) bool { return d.Name == name }); i >= 0 {
		return &datasets[i], true
	}
	return &Dataset{Name: name, Signal: name, Open: true}, false
}

// Derived reports whether HypAware computes the dataset from others. Its rows can't be attributed,
// so they never leave.
func Derived(name string) bool {
	return name == "node" || name == "edge" || strings.HasPrefix(name, "enrichment_")
}

// Route returns the last segment of the dataset's ingest URL.
func (d *Dataset) Route() string {
	if d.Open {
		return d.Name
	}
	return d.Signal
}

// TimeFields returns the fields that may date a row of the dataset, the preferred one first.
func (d *Dataset) TimeFields() []string {
	if d.TimeColumn != "" {
		return []string{d.TimeColumn}
	}
	return []string{"message_created_at", "timestamp", "created_at", "time"}
}

// AnyTimeFields are the fields that date a row in one dataset or another. A row that lacks those of its
// own goes by these, so that it keeps its date when it arrives again under another dataset's name.
var AnyTimeFields = []string{
	"message_created_at", "timestamp", "created_at", "time", "starttimestamp", "observedtimestamp",
	"event_timestamp", "event_time", "updated_at",
}

// ClientsThatWithhold returns the clients whose opt-out withholds a row of the dataset that names this one,
// or that names none if it is "".
func (d *Dataset) ClientsThatWithhold(client string) []string {
	if client == "" {
		return d.Owners
	}
	return []string{client}
}
