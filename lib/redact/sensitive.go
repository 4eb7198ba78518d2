package redact

import "bytes"

// Names are compared in any ASCII case, as they are on macOS and Windows.
var (
	sensitiveNames = setOfWords(".credentials.json credentials.json credentials.toml credentials.yaml " +
		"credentials.yml credentials.csv credentials.ini credentials.tfrc.json application_default_credentials.json " +
		"adc.json secrets.json secrets.yaml secrets.yml secrets.toml secret.json secret.yaml secret.yml " +
		"kubeconfig.yaml kubeconfig.yml oauth_creds.json rclone.conf wp-config.php pgpass.conf local.settings.json")
	// sensitiveStems may go on after punctuation: .env.local, id_rsa_work.
	sensitiveStems = setOfWords(".env .envrc .flaskenv .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .mylogin.cnf " +
		".pg_service.conf .htpasswd .git-credentials .vault-token .dockercfg .s3cfg .boto .dev.vars .secrets " +
		".terraformrc .databrickscfg .authinfo .sentryclirc .renviron " +
		"id_rsa id_dsa id_ecdsa id_ed25519 ssh_host terraform.tfstate terraform.tfvars")
	sensitiveExtensions = setOfWords("p12 p8 pfx ppk jks keystore keytab kdbx ovpn tfvars tfstate kubeconfig")
	// sensitiveTrees count themselves, as grep -r and cd name no more, and so does all below them but public files.
	sensitiveTrees = setOfWords(".ssh .gnupg .aws .azure .kube .oci .secrets .password-store")
	// sensitiveDirs lists the directories of sensitivePaths.
	sensitiveDirs = setOfWords(dirsOf(sensitivePaths) + " secrets")
)

const (
	// sensitivePaths are files whose names say nothing without their directory's.
	sensitivePaths wordList = "gcloud/credentials.db gcloud/access_tokens.db gcloud/* .docker/config.json " +
		"containers/auth.json .cargo/credentials .gem/credentials .m2/settings.xml .gradle/gradle.properties " +
		"composer/auth.json .composer/auth.json .codex/auth.json opencode/auth.json github-copilot/apps.json " +
		"github-copilot/hosts.json huggingface/token gh/hosts.yml doctl/config.yaml .kaggle/kaggle.json " +
		"kubernetes/admin.conf k3s/k3s.yaml serviceaccount/token etc/shadow"
	// cloudKeyParts are in the names of downloaded keys: service-account-prod.json.
	cloudKeyParts wordList = "service-account service_account serviceaccount client_secret adminsdk accesskeys " +
		"-credentials _credentials -key.json _key.json .tfvars."
	// keyOwners make NAME.key a file even without a directory, where item.key is a property.
	keyOwners wordList = "server client private priv tls ssl ca master root rsa jwt signing secret deploy production " +
		"localhost"

	publicSSHFiles   wordList = "known_hosts authorized_keys"
	publicExtensions wordList = "pub example sample template tmpl dist md"
	sourceExtensions wordList = "go py rs ts tsx js jsx java kt c h cpp cs rb php swift"
	publicPEMParts   wordList = "cert chain pub bundle crt csr"
	// envOwners have a property called env: process.env is no file.
	envOwners wordList = "process meta os this self deno bun rails ctx context req request cmd options opts"
)

func dirsOf(paths wordList) wordList {
	var dirs []byte
	for path := range paths.words() {
		dir, _, _ := bytes.Cut([]byte(path), []byte("/"))
		dirs = append(append(dirs, dir...), ' ')
	}
	return wordList(dirs)
}

func isPublicFile(name []byte) bool {
	dot := bytes.LastIndexByte(name, '.')
	return publicSSHFiles.has(name) || dot >= 0 && publicExtensions.has(name[dot+1:])
}

// isSensitiveFile judges a file's name. The name of its directory is empty if none was given.
func isSensitiveFile(dir, name []byte) bool {
	name = name[:fullStop.skipBack(name, len(name))]
	if len(name) == 0 {
		return false
	}
	return (isSensitiveIn(dir, name) || hasSensitiveStem(name) || hasSensitiveEnding(dir, name)) && !isPublicFile(name)
}

func isSensitiveIn(dir, name []byte) bool {
	if string(name) == "environ" { // of /proc/PID
		return len(dir) > 0 && (variableByte.all(dir) || string(dir) == "self" || string(dir) == "*" || equalFold(dir, "pid"))
	}
	if !sensitiveDirs.has(dir) {
		return false
	}
	if equalFold(dir, "secrets") {
		return !sourceExtensions.has(name[bytes.LastIndexByte(name, '.')+1:])
	}
	return sensitivePaths.has(bytes.Join([][]byte{dir, name}, []byte("/")))
}

var wildcard = setOf("*")

func hasSensitiveStem(name []byte) bool {
	name = upTo(name[wildcard.skip(name, 0):], maxListedWord+1)
	if !sensitiveStems.mayStart(name) {
		return false
	}
	for end := 0; end < len(name); {
		end = alnum.skip(name, end+1)
		if sensitiveStems.has(name[:end]) {
			return true
		}
	}
	return false
}

func hasSensitiveEnding(dir, name []byte) bool {
	dot := bytes.LastIndexByte(name, '.')
	if dot <= 0 {
		return len(dir) > 0 && equalFold(name, "kubeconfig")
	}
	stem, extension := name[:dot], name[dot+1:]
	switch {
	case string(extension) == "env": // cmd.Env is a field
		owner := stem[bytes.LastIndexByte(stem, '.')+1:]
		return !envOwners.has(owner) && !publicExtensions.has(owner) && (len(owner) > 1 || string(owner) == "*")
	case equalFold(extension, "pem"):
		return !publicPEMParts.hasPartOf(stem) || wordList("priv key").hasPartOf(stem) && !wordList("pub").hasPartOf(stem)
	case equalFold(extension, "key"):
		return len(dir) > 0 || string(stem) == "*" || dash.any(stem) || keyOwners.hasWordOf(stem)
	case (equalFold(extension, "json") || equalFold(extension, "csv")) && len(name) >= len("sa-key.json"):
		if cloudKeyParts.hasPartOf(name) {
			return true
		}
	}
	return sensitiveExtensions.has(extension) || sensitiveNames.has(name)
}
