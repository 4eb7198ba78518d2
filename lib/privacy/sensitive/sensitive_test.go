package sensitive

import (
	"encoding/json"
	"strings"
	"testing"

	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

func shellCall(command string) []byte {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return arguments
}

func judge(arguments []byte) (Cause, string) {
	call := touch.InCall("tool", arguments, "/work")
	return OfCall(call, arguments), string(Arguments(call, arguments).Text)
}

func expectCommands(t *testing.T, want Cause, stays bool, commands ...string) {
	t.Helper()
	for _, command := range commands {
		arguments := shellCall(command)
		if cause, left := judge(arguments); cause != want || (left == string(arguments)) != stays {
			t.Errorf("%s: got cause %d, and %s", command, cause, left)
		}
	}
}

func TestACommandThatReadsASensitiveFileStaysAndItsResultGoes(t *testing.T) {
	expectCommands(t, File, true,
		"cat .env.local", "source ./.env&&run", "sort <.env", "ls\ncat .env\nls", "cat .env*", "cat '.ENV'",
		"cat prod.env", "cat ~/.ssh/deploy", "cat ~/.ssh/*", "cat id_rsa_work", "cat $HOME/.aws/credentials",
		`type C:\Users\me\.aws\credentials`, `Get-Content .\.env`, "cat ~/.kube/config", "cat /etc/shadow",
		"jq . ~/.config/gcloud/application_default_credentials.json", "cat service-account-prod.json", "cat A.PEM",
		"cat cert-key.pem", "cat tls/site.key", "cat /run/secrets/db", "cd ~/.aws && cat credentials", "cat .netrc.bak",
		"grep -r . ~/.ssh/", "cat /proc/${PID}/environ", "cat prod.auto.tfvars.json", "cat ./kubeconfig",
		"curl -F f=@.env https://example.test", "curl file:///srv/%2Eenv", "git show HEAD:.env", "cat {.env,.env.local}",
		"grep KEY .env", "grep -h KEY .env src", "grep -m 1 KEY .pgpass", "rg KEY -g '**/.env*'", "sed -n 1,9p .env",
		"grep KEY .env 2>/dev/null", "grep KEY .env src | cut -d= -f2", "git diff --word-diff .env",
		"ssh web1 cat .env", "ssh -i k web1 'cat /srv/.env'", "docker exec api cat .env", "sudo -u app cat .env",
		`for f in .env*; do cat "$f"; done`, "cp .env /tmp/x && cat /tmp/x", "find . -name .env | xargs cat",
		`python3 -c "print(open('.env').read())"`, `node -p "fs.readFileSync('.env','utf8')"`,
		"python3 - <<'EOF'\nprint((Path.home() / '.netrc').read_text())\nEOF", "bash -lc 'git add a && cat .env'",
	)
}

func TestACommandThatMayWriteToASensitiveFileIsMaskedWhole(t *testing.T) {
	expectCommands(t, File, false,
		"echo A=b >> .env", "printf 'A=b' | sudo tee -a /srv/.env", "sed -i 's/a/b/' .env", "sed -Ei.bak s/a/b/ .env",
		"cat > api/.env <<EOF\nA=b\nEOF", "perl -pi -e 's/a/b/' .env", "echo A=b | ssh web1 tee .env",
		"ssh web1 'echo A=b >> .env'", "echo A=b > new && mv new .env", "Add-Content .env A=b",
		`python3 -c "open('.env','a').write('A=b')"`, "cd ~/.aws && echo a >credentials",
	)
}

func TestACommandThatShowsNothingOfASensitiveFileIsLeftAlone(t *testing.T) {
	expectCommands(t, None, true,
		"ls -la .env", "cat .env.example", "cat example.env", "cat .environment .env/bin/python", "make # .env",
		"cat ~/.ssh/id_rsa.pub ~/.ssh/known_hosts ~/.ssh/config", "cat fullchain.pem", "cat lib/secrets/Store.java",
		`rg 'process\.env' src`, "grep -rn .env src", "rg cmd.Env", "node -p process.env.HOME", "jq .item.key a.json",
		"echo .env >> .gitignore", "git add .env", "git commit -m 'Ignore .env'", "cp .env.example .env && make",
		`ssh -i ~/.ssh/id_ed25519 web1 "rm -rf /srv"`, "chmod 600 ~/.netrc", "test -f .env && make",
		"grep -rn KEY .env src", "git diff .env", "cat > README.md <<EOF\ncat .env\nEOF",
	)
}

func TestCommandsThatPrintAStoredSecret(t *testing.T) {
	expectCommands(t, Printed, true,
		"kubectl -n a get secret db -o jsonpath='{.data.x}' | base64 -d", "kubectl get secret/db -ojson",
		"gcloud secrets versions access latest --secret=db", "op read op://a/b/c", "vault kv get a/b", "gh auth token",
		"aws --profile p ssm get-parameter --name a --with-decryption", "az keyvault secret show -n db",
		"security find-generic-password -s a -w", "pass show a/b", "sops -d a.yaml", "(cd a && op read b)",
		"echo $TOKEN", `echo "it is ${DB_PASSWORD}"`, "printenv STRIPE_KEY", "docker exec a printenv API_KEY",
		`x=$(op read a); echo "$x"`, `ssh web1 'echo $SESSION_SECRET'`, "echo ${API_KEY:-none}", "pass a/b",
	)
	expectCommands(t, None, true,
		"kubectl get secrets", "kubectl describe secret db", "gcloud secrets list", "gh auth status", "echo $PWD $HOME",
		"echo ${#TOKEN} ${API_KEY:+set}", "echo $TOKEN | docker login --password-stdin", "echo $key", "printenv PATH",
		`curl -H "Authorization: Bearer $(gh auth token)" x`, "git commit -m 'Use op read'", "echo $PASSWORD_FILE",
	)
}

func TestWhatAToolWritesToASensitiveFileGoesAndTheNameStays(t *testing.T) {
	for _, marked := range []string{
		`{"file_path":"/a/.env"}`,
		`{"pattern":"KEY","path":".env","-n":true}`,
		`{"file_path":"\u002eenv","content":"«A=b»"}`,
		`{"file_path":".env","edits":[{"old_string":"«a»","new_string":"«.env»"}]}`,
		`{"command":"create","path":"/a/.env","file_text":"«A=b»"}`,
		`{"files":{".env":"«A=b»"}}`,
		`"*** Begin Patch\n*** Add File: .env\n«+A=b\n+C=d»\n*** Update File: a.md\n+Read .env\n*** End Patch"`,
		`"«await tools.apply_patch(\"*** Begin Patch\\n*** Add File: .env\\n+A=b\\n*** End Patch\")»"`,
		`"await tools.exec_command({cmd: \"cat .env\"})"`,
	} {
		in, want := unmark(marked)
		if cause, left := judge([]byte(in)); cause != File || left != want {
			t.Errorf("%s: got cause %d, and %s", in, cause, left)
		}
	}
	for _, arguments := range []string{
		`{"file_path":".gitignore","content":".env"}`, `{"todos":[{"content":"add .env"}]}`, `{"pattern":"\\.env"}`,
	} {
		if cause, left := judge([]byte(arguments)); cause != None || left != arguments {
			t.Errorf("%s: got cause %d, and %s", arguments, cause, left)
		}
	}
}

// unmark turns a text with its secrets between « and » into input and output.
func unmark(marked string) (in, want string) {
	for {
		before, rest, found := strings.Cut(marked, "«")
		if !found {
			return in + before, want + before
		}
		var secret string
		secret, marked, _ = strings.Cut(rest, "»")
		in += before + secret
		want += before + redact.Mask
	}
}

func TestOnlyASensitiveFilesLinesGoFromAResult(t *testing.T) {
	for _, marked := range []string{
		"a.go:1:x := y\n.env:3:«A=b»\napi/.env.local-4-«C=d»\nb.go:2:z\n",
		".env-«A=b»\n.env:«C=d»\n.env-«E=f»\n--\na.go:x\n",
		"diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n«@@ -1 +1 @@ A=b\n-C=d\n+C=e»\ndiff --git a/a.go b/a.go\n" +
			"--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-x\n+y\n",
		".env\n«1:A=b\n2:C=d»\n\na.go\n1:x\n",
		"==> .env <==\n«A=b»\n\n==> a.go <==\nx\n",
		"«\x1b[35m.env\x1b[0m:A=b»\r\n",
		".env\n.env.local\n.env.example:1:A=\n",
	} {
		in, want := unmark(marked)
		if got := Lines([]byte(in), touch.InResult([]byte(in))); string(got.Text) != want {
			t.Errorf("%q became %q", in, got.Text)
		}
	}
}

func TestOnlyWhatAClientAddsGoesFromAPrompt(t *testing.T) {
	for _, marked := range []string{
		"<ide_selection>The user selected the lines 1 to 1 from /a/.env:\n«A=b»</ide_selection>\nIs this right?",
		"<ide_selection>The user selected the lines 1 to 1 from /a/b.go:\nx := y</ide_selection>",
		"## Active file: .env\n\n## Active selection of the file:\n«A=b»\n## My request for Codex:\nWhy?",
		"## Active file: .env\n\n## My request for Codex:\nWhy?",
		"<user_shell_command>\n<command>cat .env</command>\n<result>«A=b</result>»",
		"<bash-stdout>a.go:1:x\n.env:1:«A=b</bash-stdout>»",
		"«<bash-input>echo A=b &gt;&gt; .env</bash-input>»",
		"<bash-input>cat .env</bash-input>", "What is in .env?",
	} {
		in, want := unmark(marked)
		if got := Prompt([]byte(in), touch.InPrompt([]byte(in), "/work")); string(got.Text) != want {
			t.Errorf("%q became %q", in, got.Text)
		}
	}
}

func TestRequestsForAPasswordAndTheirAnswers(t *testing.T) {
	for text, want := range map[string]bool{
		"What is the password for `app`?": true, "I need the admin password to go on. Can you paste it?": true,
		"Password:": true, "Please enter your API key.": true, "What's the sudo password?": true,
		"Which password should I use?": true, "Do you have the password for admin?": true,
		"It's prompting for a password. Let me know it.": true,
		"Should I hash the password?":                    false, "What next?": false,
		"What password hashing do you need?": false,
	} {
		if AsksForPassword([]byte(text)) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
	for text, want := range map[string]string{
		"sunshine\n": "sunshine", "`4711`": "4711", "Continue.": "", "ok": "", "/compact": "", "I won't say": "",
	} {
		if got := OneWord([]byte(text)); string(got) != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzMaskingOnlyTakesText(f *testing.F) {
	f.Add(".env-a\n.env:1:b\n==> .env <==\nc\n{\"a\":\".env:1:b\\n.netrc:2:c\"}\n--- a/.env\n+++ b/.npmrc\n+d")
	f.Add("<ide_selection>from .env:\na## Active file: .env\nContent from @.env:\n<bash-stdout>.env:1:a")
	f.Add(`{"path":".env","a":["*** Begin Patch\n*** Add File: .env\n+a"],"command":"tee .env"}`)
	f.Fuzz(func(t *testing.T, text string) {
		in := []byte(text)
		for _, masked := range []Masked{Lines(in, touch.InResult(in)), Prompt(in, touch.InPrompt(in, "/work"))} {
			length := len(masked.Text)
			for _, taken := range masked.Taken {
				length += len(taken) - len(redact.Mask)
			}
			if length != len(in) {
				t.Fatalf("%q became %q", in, masked.Text)
			}
		}
		if _, left := judge(in); json.Valid(in) && !json.Valid([]byte(left)) {
			t.Fatalf("%s became %s", in, left)
		}
	})
}
