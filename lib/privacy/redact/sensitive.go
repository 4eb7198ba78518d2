package redact

import (
	"bytes"
	"slices"
	"strings"
)

// Names are compared in any ASCII case, as they are on macOS and Windows.
var (
	sensitiveNames = wordsOf(
		".credentials.json", "credentials.json", "credentials.toml", "credentials.tfrc.json",
		"application_default_credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
		"kubeconfig.yaml", "adc.json",
		"server.key", "client.key", "private.key", "tls.key", "ca.key", "master.key",
	)
	// sensitiveStems may go on after punctuation: .env.local, id_rsa_work.
	sensitiveStems = wordsOf(
		".env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".git-credentials", ".vault-token", ".dockercfg", ".s3cfg", ".boto", ".dev.vars",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host", "terraform.tfstate",
	)
	// Downloaded cloud keys: service-account-prod.json.
	sensitiveJSONStems  = []string{"service-account", "service_account", "serviceaccount", "client_secret"}
	sensitiveExtensions = wordsOf("p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfvars", "tfstate")
	// sensitiveTrees count themselves, as grep -r and cd name no more, and so
	// does all below them but public files.
	sensitiveTrees = wordsOf(".ssh", ".gnupg", ".aws", ".azure", ".kube")
	// sensitiveIn lists the files of a directory; none means all but public and source files.
	sensitiveIn = []struct {
		dir   string
		files []string
	}{
		{"secrets", nil},
		{"gcloud", []string{"credentials.db", "access_tokens.db", "*"}},
		{".docker", []string{"config.json"}},
		{".cargo", []string{"credentials"}},
		{".gem", []string{"credentials"}},
		{".codex", []string{"auth.json"}},
		{"gh", []string{"hosts.yml"}},
		{"etc", []string{"shadow"}},
	}

	publicSSHFiles   = wordsOf("known_hosts", "authorized_keys")
	publicExtensions = wordsOf("pub", "example", "sample", "template", "tmpl", "dist", "md")
	sourceExtensions = wordsOf("go", "py", "rs", "ts", "tsx", "js", "jsx", "java", "kt", "c", "h", "cpp", "cs", "rb", "php", "swift")
	publicPEMWords   = []string{"cert", "chain", "pub", "bundle", "crt", "csr"}
	// envOwners have a property called env: process.env is no file.
	envOwners = wordsOf("process", "meta", "os", "this", "self", "deno", "bun", "rails", "ctx", "context", "req", "request", "cmd", "options", "opts")
)

func isPublicFile(name []byte) bool {
	dot := bytes.LastIndexByte(name, '.')
	return publicSSHFiles.has(name) || dot >= 0 && publicExtensions.has(name[dot+1:])
}

func isSensitiveFile(dir, name []byte) bool {
	name = name[:fullStop.skipBack(name, len(name))]
	return len(name) > 0 && matchesSensitiveName(dir, name) && !isPublicFile(name)
}

func matchesSensitiveName(dir, name []byte) bool {
	dot := bytes.LastIndexByte(name, '.')
	stem, extension := name[:max(dot, 0)], name[dot+1:]
	if len(dir) > 0 && isSensitiveIn(dir, name, extension) {
		return true
	}
	if string(name) == "environ" { // of /proc/PID
		return len(dir) > 0 && digit.all(dir) || string(dir) == "self"
	}
	for end := 0; end < len(name); {
		if end = alnum.skip(name, end+1); sensitiveStems.has(name[:end]) {
			return true
		}
	}
	if len(stem) == 0 {
		return false
	}
	switch {
	case string(extension) == "env": // cmd.Env is a field
		owner := stem[bytes.LastIndexByte(stem, '.')+1:]
		return !envOwners.has(owner) && !publicExtensions.has(owner) && (len(owner) > 1 || string(owner) == "*")
	case equalFold(extension, "pem"):
		lowered := strings.ToLower(string(stem))
		for _, word := range publicPEMWords {
			if strings.Contains(lowered, word) && !strings.Contains(lowered, "priv") {
				return false
			}
		}
		return true
	case equalFold(extension, "key"):
		if len(dir) > 0 { // without a directory, item.key is as likely a property
			return true
		}
	case equalFold(extension, "json"):
		for _, prefix := range sensitiveJSONStems {
			if hasFoldAt(stem, 0, prefix) {
				return true
			}
		}
	}
	return sensitiveExtensions.has(extension) || sensitiveNames.has(name)
}

func isSensitiveIn(dir, name, extension []byte) bool {
	for i := range sensitiveIn {
		in := &sensitiveIn[i]
		if !equalFold(dir, in.dir) {
			continue
		}
		if in.files == nil {
			return !sourceExtensions.has(extension)
		}
		return slices.Contains(in.files, strings.ToLower(string(name)))
	}
	return false
}
