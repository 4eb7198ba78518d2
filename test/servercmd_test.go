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
//	answer STATUS [OPTION]  intercept requests; see answer
//	accept                  stop intercepting
//	forget                  drop all rows and requests
//	show rows|posts|requests|schemas   print them
func server(ts *testscript.TestScript, _ bool, args []string) {
	s := scriptOf(ts).server
	if args[0] == "show" && args[1] == "rows" {
		_, _ = fmt.Fprintln(ts.Stdout(), strings.Join(s.lines(""), "\n"))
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
		s.config = configManaging(args[1:]...)
	case "config":
		s.config = args[1]
	case "invite":
		s.invite = args[1]
	case "answer":
		s.intercept = answer(ts, s, args[1], args[2:])
	case "accept":
		s.intercept = nil
	case "forget":
		s.requests, s.posts = nil, nil
		clear(s.stored)
	case "show":
		s.show(ts, args[1])
	default:
		ts.Fatalf("unknown: server %s", args[0])
	}
}

func (s *fakeServer) show(ts *testscript.TestScript, what string) {
	lines, ids := map[string][]string{"requests": s.requests}, map[string]int{}
	for _, p := range s.posts {
		ids[p.id] = cmp.Or(ids[p.id], len(ids)+1)
		lines["posts"] = append(lines["posts"], fmt.Sprintf("%s batch=%d rows=%d %s", p.route, ids[p.id], len(p.lines()), cmp.Or(p.encoding, "plain")))
	}
	for name, schema := range s.schemas {
		lines["schemas"] = append(lines["schemas"], name+" "+schema)
	}
	_, _ = fmt.Fprintln(ts.Stdout(), strings.Join(lines[what], "\n"))
}

// answer gives a status, or with "drop" closes the connection. Its options:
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
func answer(ts *testscript.TestScript, s *fakeServer, status string, args []string) func(http.ResponseWriter, *http.Request, *post) bool {
	options := map[string]string{"path": "/v1/ingest/", "times": "1000000"}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		options[name] = value
	}
	number := func(name string) int { n, _ := strconv.Atoi(options[name]); return n }
	dir, env := ts.MkAbs("."), []string{"HOME=" + ts.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "GORACE=" + ts.Getenv("GORACE")}
	var mu sync.Mutex
	var seen int
	return func(w http.ResponseWriter, r *http.Request, p *post) bool {
		mu.Lock()
		defer mu.Unlock()
		if !strings.HasPrefix(r.URL.Path, options["path"]) ||
			p != nil && (!strings.Contains(string(p.body), options["with"]) || len(p.lines()) <= number("over") || options["encoded"] != "" && p.encoding == "") {
			return false
		}
		if seen++; seen <= number("skip") || seen > number("skip")+number("times") {
			return false
		}
		if options["run"] != "" {
			command := exec.Command("sh", "-c", options["run"])
			command.Dir, command.Env = dir, env
			if said, err := command.CombinedOutput(); err != nil {
				panic(fmt.Sprintf("%s: %v: %s", options["run"], err, said))
			}
		}
		if options["store"] != "" {
			s.store(p)
		}
		if status == "drop" {
			panic(http.ErrAbortHandler)
		}
		for name, value := range options {
			if name != strings.ToLower(name) {
				w.Header().Set(name, value)
			}
		}
		code, _ := strconv.Atoi(status)
		w.WriteHeader(code)
		_, _ = w.Write([]byte(options["body"]))
		return true
	}
}
