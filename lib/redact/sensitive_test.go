package redact

import "testing"

func TestSensitiveFilesAreRecognisedInAnyArgument(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			".env", "/home/dev/api/.env", "cat .env.local", "source ./.env&&run",
			"wc <.env", "ls\n.env\nls", "cat .env*", "cat '.ENV'",
			"docker run --env-file=prod.env x", "cat ~/.ssh/id_ed25519",
			"cat ~/.ssh/deploy", "cat ~/.ssh/*", "ssh -i id_rsa_work x",
			"cat ~/.netrc", "cat $HOME/.aws/credentials",
			`type C:\Users\me\.aws\credentials`, "cat ~/.kube/config", "cat /etc/shadow",
			"~/.config/gcloud/application_default_credentials.json",
			"service-account-prod.json", "privkey.pem", "tls/site.key", "a.p12",
			"cat /run/secrets/db", "cat ~/.aws/cred*", "cd ~/.aws && cat credentials",
			"grep -r . ~/.ssh/", "~/.ssh/work/deploy", `.ssh/"id"`,
			"~/.aws/sso/cache/a.json", "/etc/ssh/ssh_host_rsa_key", ".netrc.bak", "/proc/12/environ", "prod.tfvars", "A.PEM",
			"@.env", "file:///srv/%2Eenv", "git show HEAD:.env", "cat {.env,.env.local}", "rg KEY -g '**/.env*'",
			"cat /proc/${PID}/environ", "cat jwt.key", "find . -name '*.key'", "cert-key.pem", "open(Path.home() / '.netrc')",
			"*** Update File: api/.env\n", "${HOME}/.docker/config.json", "~/.m2/settings.xml", "~/.gemini/oauth_creds.json",
			"app-firebase-adminsdk-a1.json", "prod.auto.tfvars.json", "AuthKey_A1.p8", "./kubeconfig", "k8s/secret.yaml",
		},
		false: {
			"", "ls -la", "cat .env.example", "cat example.env", "node -p process.env.HOME",
			"import.meta.env", "c.env", "cmd.Env", ".environment",
			".env/bin/python", "cat ~/.ssh/id_rsa.pub", "cat ~/.ssh/known_hosts",
			"cat ~/.ssh/config", "os.environ", "grep credentials main.go", "item.key",
			"fullchain.pem", "docs/config", "lib/secrets/Store.java",
		},
	} {
		for _, command := range commands {
			args := `{"steps":[{"command":` + quoted(command) + `}]}`
			for _, form := range []string{command, args, quoted(args)} {
				if got := NamesSensitiveFile([]byte(form)); got != want {
					t.Errorf("%s: got %t", form, got)
				}
			}
		}
	}
}

func TestArgumentsAreJudgedByWhatTheyOpen(t *testing.T) {
	for args, want := range map[string]bool{
		`{"file_path":".gitignore","content":".env\n"}`: false,
		`{"file_path":".env","content":"A=1"}`:          true,
		`{"file_path":"\u002eenv"}`:                     true,
		`{"files":{".env":"A=1"}}`:                      true,
		`{"content":{"path":".env"}}`:                   true,
		`{"todos":[{"content":"add .env"}]}`:            false,
		`{"command":"cat .env`:                          true,
	} {
		if got := NamesSensitiveFile([]byte(args)); got != want {
			t.Errorf("%s: got %t", args, got)
		}
	}
}
