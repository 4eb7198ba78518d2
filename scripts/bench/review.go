package main

import (
	"os/exec"

	"github.com/tidwall/gjson"
)

// absentPhrase is in no row, so a search reads them all. Its letters are common ones, which costs the most.
const absentPhrase = "salary-letter"

// timeReview times the commands that show an owner the rows. prepare fills the machine's cache, and files
// is a pattern for its Parquet files.
func (m *machine) timeReview(prepare func(), files string) {
	const projects, sessions, show = "review: projects", "review: sessions", "review: show"
	const search, ilike = "review: sessions --match", "review: ILIKE by DuckDB"
	if !isWanted(projects) && !isWanted(sessions) && !isWanted(show) && !isWanted(search) {
		return
	}
	prepare()
	status := func(args ...string) func() *exec.Cmd {
		return func() *exec.Cmd { return m.command("status", args...) }
	}
	m.time(projects, status("projects"), nil)
	m.time(sessions, status("sessions"), nil)
	newest := gjson.Get(m.run("status", "sessions", "--json"), "sessions.0.id").Str
	m.time(show, status("show", newest), nil)

	pattern := quoted("%" + absentPhrase + "%")
	duckDB := m.timeDuckDB(ilike,
		"SELECT DISTINCT session_id FROM read_parquet("+quoted(files)+", hive_partitioning=false) "+
			"WHERE content_text ILIKE "+pattern+" OR tool_args::VARCHAR ILIKE "+pattern)
	m.time(search, status("sessions", "--match", absentPhrase), multipleOf(duckDB, "times ILIKE"))
}
