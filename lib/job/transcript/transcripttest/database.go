package transcripttest

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // for the readers too
	"pgregory.net/rapid"
)

// Object is a JSON object, or a table's row.
type Object = map[string]any

// List is a JSON array.
type List = []any

// JSON returns a value as compact JSON.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Database is a client's SQLite database. It stays open, as under a running agent, and its rows stay in the -wal.
type Database struct {
	machine *Machine
	db      *sql.DB
}

// Database creates a database under the home.
func (m *Machine) Database(name, schema string) *Database {
	m.Write(name, "")
	db, err := sql.Open("sqlite", filepath.Join(m.Home, name))
	m.Must(err)
	db.SetMaxOpenConns(1)
	m.cleanup(func() { _ = db.Close() })
	d := &Database{m, db}
	d.Exec("PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0;" + schema)
	return d
}

// Exec runs statements. An Object or a List among the arguments is given as JSON.
func (d *Database) Exec(statements string, arguments ...any) {
	d.machine.Helper()
	for i, argument := range arguments {
		switch argument.(type) {
		case Object, List:
			arguments[i] = JSON(argument)
		}
	}
	_, err := d.db.Exec(statements, arguments...)
	d.machine.Must(err)
}

// Put adds a row, or replaces the one with its key.
func (d *Database) Put(table string, row Object) {
	d.machine.Helper()
	var columns []string
	var values []any
	for column, value := range row {
		columns = append(columns, column)
		values = append(values, value)
	}
	places := strings.Repeat(", ?", len(row)-1)
	d.Exec(fmt.Sprintf("REPLACE INTO %s (%s) VALUES (?%s)", table, strings.Join(columns, ", "), places), values...)
}

// Idle dates all of the clients' files an hour back.
func (m *Machine) Idle() {
	earlier := time.Now().Add(-time.Hour)
	m.Must(filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == string(m.Importer.State) {
			return fs.SkipDir
		}
		return os.Chtimes(path, earlier, earlier)
	}))
}

// Writes is a Growing history of a database, which is also checkpointed and vacuumed.
type Writes struct {
	Database *Database
	pending  []func()
}

// Then plans a write, after those planned so far. A run may come between any two.
func (w *Writes) Then(write func()) { w.pending = append(w.pending, write) }

// Change is part of Growing.
func (w *Writes) Change(t *rapid.T) {
	switch rapid.IntRange(0, 9).Draw(t, "change") {
	case 0:
		w.Database.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	case 1:
		w.Database.Exec("VACUUM")
	default:
		w.Do(1 + rapid.IntRange(0, 3).Draw(t, "share")*len(w.pending)/11)
	}
}

// Finish is part of Growing.
func (w *Writes) Finish() {
	w.DoAll()
	w.Database.machine.Idle()
}

// Do makes the next few writes.
func (w *Writes) Do(count int) {
	for ; count > 0 && len(w.pending) > 0; count-- {
		w.pending[0]()
		w.pending = w.pending[1:]
	}
}

// DoAll makes the writes that are planned.
func (w *Writes) DoAll() { w.Do(len(w.pending)) }

// CheckEveryCut checks that a run after each write gives the rows of one run over the whole, so that no state
// that a client passes through is missed, as it may be by CheckGrowth.
func CheckEveryCut(t *testing.T, client string, newHistory func(m *Machine) *Writes) {
	rowsOf := func(runsBetween bool) []string {
		w := &world{Machine: New(t)}
		writes := newHistory(w.Machine)
		w.history = writes
		w.Add(client)
		for runsBetween && len(writes.pending) > 0 {
			writes.Do(1)
			w.Run()
		}
		return w.finish()
	}
	compare(t, rowsOf(true), rowsOf(false))
}
