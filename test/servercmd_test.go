package test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// server steers and inspects the script's server:
//
//	new                     start another at a new $URL
//	manage SOURCE...        serve a config that manages them
//	config JSON             serve that config, or none for ''
//	invite ENCODING         advertise an encoding
//	answer STATUS [OPTION]  intercept requests; see scriptedAnswer
//	accept                  stop intercepting
//	forget                  drop all rows and requests
//	show rows|posts|requests|schemas   print them
func server(ts *testscript.TestScript, args []string) {
	s := scriptOf(ts).server
	if args[0] == "show" && args[1] == "rows" {
		_, _ = fmt.Fprintln(ts.Stdout(), strings.Join(s.lines(""), "\n"))
		return
	}
	if args[0] == "forget" {
		s.reset()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch args[0] {
	case "new":
		scriptOf(ts).server = newFakeServer(httptest.NewServer)
		ts.Setenv("URL", scriptOf(ts).server.URL)
		ts.Defer(scriptOf(ts).server.Close)
	case "manage":
		s.config = configOf(args[1:], nil)
	case "config":
		s.config = args[1]
	case "invite":
		s.invite = args[1]
	case "answer":
		s.intercept = newScriptedAnswer(ts, s, args[1], args[2:]).intercept
	case "accept":
		s.intercept = nil
	case "show":
		s.show(ts, args[1])
	default:
		ts.Fatalf("unknown: server %s", args[0])
	}
}

func (s *fakeServer) show(ts *testscript.TestScript, what string) {
	lines := map[string][]string{"requests": s.requests}
	ids := map[string]int{}
	for _, p := range s.posts {
		ids[p.id] = cmp.Or(ids[p.id], len(ids)+1)
		line := fmt.Sprintf("%s batch=%d rows=%d %s", p.route, ids[p.id], len(p.lines()), cmp.Or(p.encoding, "plain"))
		lines["posts"] = append(lines["posts"], line)
	}
	for name, schema := range s.schemas {
		lines["schemas"] = append(lines["schemas"], name+" "+schema)
	}
	_, _ = fmt.Fprintln(ts.Stdout(), strings.Join(lines[what], "\n"))
}

// scriptedAnswer gives a status, or with "drop" closes the connection. Its options:
//
//	path=PREFIX   of the requests, by default /v1/ingest/
//	with=TEXT     only batches that hold the text
//	over=N        only batches of more than N rows
//	encoded=yes   only compressed batches
//	skip=N        not the first N such requests
//	times=N       only N of them
//	store=yes     store the batch all the same
//	run=COMMAND   run a shell command first
//	body=TEXT     and Name=VALUE for a header
type scriptedAnswer struct {
	server  *fakeServer
	status  string
	options map[string]string
	dir     string
	env     []string

	mu   sync.Mutex
	seen int
}

func newScriptedAnswer(ts *testscript.TestScript, s *fakeServer, status string, args []string) *scriptedAnswer {
	a := &scriptedAnswer{server: s, status: status, dir: ts.MkAbs(".")}
	a.env = []string{"HOME=" + ts.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "GORACE=" + ts.Getenv("GORACE")}
	a.options = map[string]string{"path": "/v1/ingest/", "times": "1000000"}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		a.options[name] = value
	}
	return a
}

func (a *scriptedAnswer) number(option string) int {
	n, _ := strconv.Atoi(a.options[option]) // 0 if it isn't given
	return n
}

func (a *scriptedAnswer) appliesTo(r *http.Request, p *post) bool {
	if !strings.HasPrefix(r.URL.Path, a.options["path"]) {
		return false
	}
	return p == nil || strings.Contains(string(p.body), a.options["with"]) && len(p.lines()) > a.number("over") &&
		(a.options["encoded"] == "" || p.encoding != "")
}

func (a *scriptedAnswer) intercept(w http.ResponseWriter, r *http.Request, p *post) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.appliesTo(r, p) {
		return false
	}
	a.seen++
	if a.seen <= a.number("skip") || a.seen > a.number("skip")+a.number("times") {
		return false
	}
	if line := a.options["run"]; line != "" {
		a.run(line)
	}
	if a.options["store"] != "" {
		a.server.store(p)
	}
	if a.status == "drop" {
		panic(http.ErrAbortHandler)
	}
	for name, value := range a.options {
		if name != strings.ToLower(name) {
			w.Header().Set(name, value)
		}
	}
	code, _ := strconv.Atoi(a.status)
	w.WriteHeader(code)
	_, _ = w.Write([]byte(a.options["body"]))
	return true
}

func (a *scriptedAnswer) run(line string) {
	command := exec.Command("sh", "-c", line)
	command.Dir = a.dir
	command.Env = a.env
	said, err := command.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%s: %v: %s", line, err, said))
	}
}
