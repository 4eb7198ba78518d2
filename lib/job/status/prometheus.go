package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"hypkit/lib/base/shell"
	"hypkit/lib/privacy/snapshot"
)

// Prometheus returns the report in the text format that node_exporter's textfile collector reads.
func (r *Report) Prometheus() string {
	m := metrics{}
	m.add("healthy", "Whether hyp-status --check passes.", flag(len(r.Problems) == 0))
	m.add("damaged_files", "State files and partitions that can't be read.", int64(len(r.Damage)))
	m.add("enrolled", "Whether the machine has joined an org.", flag(r.Enrolment.Enrolled))
	m.add("review_window_open", "Whether the review window holds rows back.", flag(r.ReviewUntil != nil))
	m.add("spool_bytes", "Bytes that HypAware has captured and not yet flushed.", r.SpoolBytes)
	m.add("unnumbered_rows", "Rows that only a replay can send.", r.Unnumbered)
	m.add("schedule_installed", "Whether a job runs the export.", flag(r.Schedule.Installed))
	for _, c := range append(slices.Clone(r.Clients), Client{Counts: r.Unattributed}) {
		add := func(name, help string, value int64) { m.add(name, help, value, "client", c.Source) }
		add("client_cached_rows", "Rows in the cache. An empty client stands for rows that name none.", c.Cached)
		add("client_pending_rows", "Rows that the next export would send.", c.Pending)
		add("client_withheld_rows", "Cached rows that stay on the machine.", c.Withheld)
		add("client_local_only", "Whether the client is kept local.", flag(c.State == snapshot.LocalOnly))
	}
	for _, d := range r.Destinations {
		add := func(name, help string, value int64) { m.add(name, help, value, "destination", d.Name) }
		add("pending_rows", "The destination's backlog.", d.Pending)
		add("set_aside_rows", "Rows that the destination refuses.", d.SetAside)
		add("last_run_failed", "Whether the last export to it failed.", flag(d.LastFailed))
		add("last_success_timestamp_seconds", "When an export to it last succeeded, or 0.", seconds(d.LastSuccess))
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m)) {
		text.Write(m[name])
	}
	return text.String()
}

// metrics keeps each metric's lines together, as the format requires.
type metrics map[string][]byte

func (m metrics) add(name, help string, value int64, label ...string) {
	name = "hypkit_" + name
	if m[name] == nil {
		m[name] = fmt.Appendf(nil, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
	}
	labels := ""
	if len(label) > 0 {
		labels = fmt.Sprintf(`{%s="%s"}`, label[0], labelValue(label[1]))
	}
	m[name] = fmt.Appendf(m[name], "%s%s %d\n", name, labels, value)
}

// labelValue keeps distinct names distinct, and spells out what the format has no escape for.
func labelValue(text string) string {
	var value strings.Builder
	for i, r := range text {
		switch {
		case r == '\\', r == '"':
			value.WriteString(`\` + string(r))
		case r == '\n':
			value.WriteString(`\n`)
		case r == unicode.ReplacementChar && !strings.HasPrefix(text[i:], "\uFFFD"): // a byte that is not UTF-8
			fmt.Fprintf(&value, "%%%02X", text[i])
		case r == '%', shell.IsUnsafe(r):
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&value, "%%%02X", b)
			}
		default:
			value.WriteRune(r)
		}
	}
	return value.String()
}

func flag(on bool) int64 {
	if on {
		return 1
	}
	return 0
}

func seconds(t *time.Time) int64 {
	if t == nil {
		return 0
	}
	return t.Unix()
}
