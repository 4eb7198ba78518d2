package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/shell"
	"hypkit/lib/base/statefile"
)

// Env is a running command's surroundings. Its methods are safe for concurrent use.
type Env struct {
	Stdin       io.Reader
	Stdout      io.Writer // for streams of data; results go through Result
	JSON, Quiet bool
	DryRun      bool // the command must change nothing

	program, state string
	version        bool
	hasStateFlag   bool

	mu           sync.Mutex
	stderr       io.Writer
	heldOut      bytes.Buffer // what --quiet holds until the exit code is known
	heldErr      bytes.Buffer
	document     any
	lastProgress time.Time
	progressing  bool
}

// State returns the state directory. It is never guessed, since a guessed one has no opt-outs.
func (e *Env) State() (statefile.Dir, error) {
	dir := e.state
	if hypHome := os.Getenv("HYP_HOME"); dir == "" && hypHome != "" {
		dir = filepath.Join(hypHome, "hypaware")
	}
	if home := os.Getenv("HOME"); dir == "" && home != "" {
		dir = filepath.Join(home, ".hyp", "hypaware")
	}
	if dir == "" {
		return "", errors.New("no state directory: give --state, or set HYP_STATE, HYP_HOME or HOME")
	}
	dir, err := filepath.Abs(ExpandHome(dir))
	return statefile.Dir(dir), err
}

// StateToShow is State for a command that only reports. It refuses a --state that names no directory, of
// which it would report that nothing has ever left.
func (e *Env) StateToShow() (statefile.Dir, error) {
	dir, err := e.State()
	if info, statErr := os.Stat(string(dir)); err == nil && e.hasStateFlag && (statErr != nil || !info.IsDir()) {
		err = fault.New(fault.Usage, "--state names the state directory, and there is no directory %s", dir)
		return "", fault.WithHint(err, "To list the sessions that are in one state, use `hyp-status sessions --only STATE`.")
	}
	return dir, err
}

// ExpandHome replaces a leading ~, which quotes and crontabs leave in place.
func ExpandHome(path string) string {
	if home := os.Getenv("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// Result gives the command's outcome: document, a JSON object, under --json and text otherwise.
// The document is printed when the command returns, with its error if it has one.
func (e *Env) Result(document any, text func(*Text)) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.document = document
	if e.JSON || text == nil {
		return nil
	}
	var t Text
	text(&t)
	return e.write(e.Stdout, &e.heldOut, t.Bytes())
}

// Note prints a diagnostic or the next step on stderr.
func (e *Env) Note(format string, args ...any) {
	var t Text
	t.Wrap("", sprintf(format, args))
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.write(e.stderr, &e.heldErr, t.Bytes())
}

// Notes prints each of the notes.
func (e *Env) Notes(notes []string) {
	for _, note := range notes {
		e.Note("%s", note)
	}
}

func (e *Env) write(stream io.Writer, held *bytes.Buffer, text []byte) error {
	e.clearProgress()
	if e.Quiet {
		stream = held
	}
	_, err := stream.Write(text)
	return err
}

// Progress shows one changing line if stderr is a terminal and the work has gone on a while.
func (e *Env) Progress(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lastProgress.IsZero() {
		e.lastProgress = time.Now()
	}
	if e.Quiet || time.Since(e.lastProgress) < 100*time.Millisecond {
		return
	}
	e.lastProgress = time.Now()
	if IsTerminal(e.stderr) && os.Getenv("TERM") != "dumb" {
		e.progressing = true
		_, _ = fmt.Fprintf(e.stderr, "\r\x1b[K%.79s", sprintf(format, args))
	}
}

func (e *Env) clearProgress() {
	if e.progressing {
		e.progressing = false
		_, _ = io.WriteString(e.stderr, "\r\x1b[K")
	}
}

// IsTerminal reports whether the stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// finish prints what is still owed and returns the exit code.
func (e *Env) finish(err error) fault.Exit {
	code := fault.ExitOf(err)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clearProgress()
	if e.Quiet && (code == fault.ExitOK || code == fault.ExitRefused || code == fault.ExitBusy) {
		return code
	}
	if e.JSON {
		e.heldOut.Write(envelope(e.document, code, err))
	}
	if err != nil {
		for _, line := range append(fault.Messages(err), fault.Hints(err)...) {
			e.heldErr.WriteString(e.program + ": " + Escape(line) + "\n")
		}
	}
	if _, err := e.heldOut.WriteTo(e.Stdout); err != nil && code == fault.ExitOK {
		code = fault.ExitFailed
	}
	_, _ = e.heldErr.WriteTo(e.stderr)
	return code
}

// envelope adds ok and exit, and on failure error and code, to the document's own keys.
func envelope(document any, code fault.Exit, err error) []byte {
	fields := map[string]json.RawMessage{}
	own, marshalErr := json.Marshal(document)
	if marshalErr == nil && document != nil {
		marshalErr = json.Unmarshal(own, &fields)
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	fields["ok"], _ = json.Marshal(code == fault.ExitOK)
	fields["exit"], _ = json.Marshal(code)
	err = errors.Join(err, marshalErr)
	if err != nil {
		fields["error"], _ = json.Marshal(strings.Join(append(fault.Messages(err), fault.Hints(err)...), "\n"))
		fields["code"], _ = json.Marshal(fault.KindOf(err).Code)
	}
	text, _ := json.MarshalIndent(fields, "", "  ")
	return append(escapeJSON(text), '\n')
}

// escapeJSON spells out the characters that JSON allows in a string and that a terminal would obey.
func escapeJSON(document []byte) []byte {
	safe := make([]byte, 0, len(document))
	for _, r := range string(document) {
		if r > '~' && shell.IsUnsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}

// Alert is Note for what the user must hear of even under --quiet.
func (e *Env) Alert(format string, args ...any) {
	var t Text
	t.Wrap("", sprintf(format, args))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clearProgress()
	_, _ = t.WriteTo(e.stderr)
}
