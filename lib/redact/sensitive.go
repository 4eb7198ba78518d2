package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Names are compared in any ASCII case, as they are on macOS and Windows.
var (
	sensitiveNames = wordsOf(
		".env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".git-credentials", ".vault-token", ".dockercfg", ".s3cfg", ".boto", ".dev.vars",
		".credentials.json", "credentials.json", "credentials.toml", "credentials.tfrc.json",
		"application_default_credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
		"terraform.tfstate", "terraform.tfvars", "kubeconfig.yaml",
		"server.key", "client.key", "private.key", "tls.key", "ca.key", "master.key",
	)
	// sensitiveStems may go on after punctuation: .env.local, id_rsa_work.
	sensitiveStems = []string{
		".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
	}
	// Downloaded cloud keys: service-account-prod.json.
	sensitiveJSONStems  = []string{"service-account", "service_account", "serviceaccount", "client_secret"}
	sensitiveExtensions = wordsOf("p12", "pfx", "ppk", "jks", "keystore", "kdbx")
	// sensitiveIn lists the files of a directory; none means all but public and source files.
	sensitiveIn = []struct {
		dir   string
		files []string
	}{
		{".ssh", nil},
		{".gnupg", nil},
		{".azure", nil},
		{"secrets", nil},
		{".aws", []string{"credentials", "config", "*"}},
		{"gcloud", []string{"credentials.db", "access_tokens.db", "*"}},
		{".kube", []string{"config", "*"}},
		{".docker", []string{"config.json"}},
		{".cargo", []string{"credentials"}},
		{".gem", []string{"credentials"}},
		{".codex", []string{"auth.json"}},
		{"gh", []string{"hosts.yml"}},
		{"etc", []string{"shadow"}},
		{"self", []string{"environ"}},
	}

	publicSSHFiles   = wordsOf("config", "known_hosts", "authorized_keys")
	publicExtensions = wordsOf("pub", "example", "sample", "template", "tmpl", "dist", "md")
	sourceExtensions = wordsOf("go", "py", "rs", "ts", "tsx", "js", "jsx", "java", "kt", "c", "h", "cpp", "cs", "rb", "php", "swift")
	publicPEMWords   = []string{"cert", "chain", "pub", "bundle", "crt", "csr"}
	// envOwners have a property called env: process.env is no file.
	envOwners = wordsOf("process", "meta", "os", "this", "self", "deno", "bun", "rails", "ctx", "context", "req", "request", "cmd", "options", "opts")
	// proseArguments hold what a tool writes or is told, not what it opens.
	proseArguments = wordsOf("content", "contents", "file_text", "old_string", "new_string", "old_str", "new_str", "description", "prompt", "plan", "todos")
)

var (
	fileNameByte = setOf(alphanumeric + "._-*")
	fileNameHint = setOf("._/\\")
)

// NamesSensitiveFile reports whether a tool call's arguments, as JSON or plain
// text, name a file that holds secrets, as a path or as a word of a command.
// It is safe for concurrent use.
func NamesSensitiveFile(toolArgs []byte) bool {
	named := mentionsSensitiveFile(toolArgs)
	if !named && !bytes.Contains(toolArgs, []byte(`\u00`)) {
		return false
	}
	var args any
	if !opensLikeJSON(toolArgs) || json.Unmarshal(toolArgs, &args) != nil {
		return named
	}
	return argumentNamesSensitiveFile(args, 0)
}

func argumentNamesSensitiveFile(arg any, layer int) bool {
	switch arg := arg.(type) {
	case string:
		var inner any
		if text := []byte(arg); layer == maxLayers || !opensLikeJSON(text) || json.Unmarshal(text, &inner) != nil {
			return mentionsSensitiveFile(text)
		}
		return argumentNamesSensitiveFile(inner, layer+1)
	case []any:
		for _, item := range arg {
			if argumentNamesSensitiveFile(item, layer) {
				return true
			}
		}
	case map[string]any:
		for key, item := range arg {
			if mentionsSensitiveFile([]byte(key)) || !proseArguments.has([]byte(key)) && argumentNamesSensitiveFile(item, layer) {
				return true
			}
		}
	}
	return false
}

// mentionsSensitiveFile judges each word of s that has a dot or an underscore
// or follows a slash. A backslash may be an escape or a Windows separator, so
// both readings are tried.
func mentionsSensitiveFile(s []byte) bool {
	for i := fileNameHint.find(s, 0); i < len(s); i = fileNameHint.find(s, i) {
		if slashes[s[i]] {
			i++
		}
		start := fileNameByte.skipBack(s, i)
		i = fileNameByte.skip(s, i)
		if at(s, i) == '/' || i == start {
			continue
		}
		var dir []byte
		if dirEnd := slashes.skipBack(s, start); dirEnd < start {
			dir = s[fileNameByte.skipBack(s, dirEnd):dirEnd]
		}
		if isSensitiveFile(dir, s[start:i]) {
			return true
		}
		if tail := escapeTail(s, start); tail > 0 && isSensitiveFile(nil, s[start+tail:i]) {
			return true
		}
	}
	return false
}

func isSensitiveFile(dir, name []byte) bool {
	name = name[:fullStop.skipBack(name, len(name))]
	dot := bytes.LastIndexByte(name, '.')
	stem, extension := name[:max(dot, 0)], name[dot+1:]
	if len(name) == 0 || dot >= 0 && publicExtensions.has(extension) {
		return false
	}
	if len(dir) > 0 && isSensitiveIn(dir, name, extension) {
		return true
	}
	for _, prefix := range sensitiveStems {
		if !alnum[at(name, len(prefix))] && hasFoldAt(name, 0, prefix) {
			return true
		}
	}
	if len(stem) == 0 {
		return sensitiveNames.has(name)
	}
	switch string(extension) {
	case "env":
		owner := stem[bytes.LastIndexByte(stem, '.')+1:]
		return !envOwners.has(owner) && !publicExtensions.has(owner) && (len(owner) > 1 || string(owner) == "*")
	case "pem":
		lowered := strings.ToLower(string(stem))
		for _, word := range publicPEMWords {
			if strings.Contains(lowered, word) && !strings.Contains(lowered, "priv") {
				return false
			}
		}
		return true
	case "key":
		if len(dir) > 0 { // without a directory, item.key is as likely a property
			return true
		}
	case "json":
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
		if len(dir) != len(in.dir) || !hasFoldAt(dir, 0, in.dir) {
			continue
		}
		if in.files == nil {
			return !publicSSHFiles.has(name) && !sourceExtensions.has(extension)
		}
		return slices.Contains(in.files, strings.ToLower(string(name)))
	}
	return false
}
