package sensitive

import (
	"path"
	"strings"
)

// The files that hold secrets. Names are compared in lower case, as they are on macOS and Windows.
var (
	names = setOf(`.credentials.json credentials.json credentials.toml credentials.yaml credentials.yml credentials.csv
		credentials.ini credentials.tfrc.json adc.json secrets.json secrets.yaml secrets.yml secrets.toml secret.json
		secret.yaml secret.yml kubeconfig.yaml kubeconfig.yml oauth_creds.json rclone.conf wp-config.php pgpass.conf
		local.settings.json`)
	// stems may go on after punctuation: .env.local, id_rsa_work.
	stems = setOf(`.env .envrc .flaskenv .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .mylogin.cnf
		.pg_service.conf .htpasswd .git-credentials .vault-token .dockercfg .s3cfg .boto .dev.vars .secrets .terraformrc
		.databrickscfg .authinfo .sentryclirc .renviron id_rsa id_dsa id_ecdsa id_ed25519 ssh_host terraform.tfstate`)
	extensions = setOf(".p12 .p8 .pfx .ppk .jks .keystore .keytab .kdbx .ovpn .tfvars .tfstate .kubeconfig")
	// trees count themselves, as grep -r names no more, and so does all below them.
	trees = setOf(".ssh .gnupg .aws .azure .kube .oci .secrets .password-store")
	// namesInDirs say nothing without their directory's.
	namesInDirs = setOf(`gcloud/credentials.db gcloud/access_tokens.db gcloud/* .docker/config.json containers/auth.json
		.cargo/credentials .gem/credentials .m2/settings.xml .gradle/gradle.properties composer/auth.json
		.composer/auth.json .codex/auth.json opencode/auth.json github-copilot/apps.json github-copilot/hosts.json
		huggingface/token gh/hosts.yml doctl/config.yaml .kaggle/kaggle.json kubernetes/admin.conf k3s/k3s.yaml
		serviceaccount/token etc/shadow`)
)

// longestStem bounds how much of a name is tried as one.
const longestStem = 24

// cloudKeyParts are in the names of downloaded keys: service-account-prod.json.
const cloudKeyParts = `service-account service_account serviceaccount client_secret adminsdk accesskeys -credentials
	_credentials -key.json _key.json .tfvars.`

// The files that hold none, wherever they are.
var (
	publicNames      = setOf("known_hosts authorized_keys")
	publicExtensions = setOf(".pub .example .sample .template .tmpl .dist .md")
	sourceExtensions = setOf(".go .py .rs .ts .tsx .js .jsx .java .kt .c .h .cpp .cs .rb .php .swift")
)

// IsFile reports whether a path, which may have wildcards or be Windows's, names a file that holds secrets.
func IsFile(fullPath string) bool {
	fullPath = strings.TrimRight(strings.ReplaceAll(strings.ToLower(fullPath), `\`, "/"), "/")
	dirs, name := path.Split(fullPath)
	dir := path.Base(dirs)
	if isPublic(name) || dir == ".ssh" && name == "config" {
		return false
	}
	isEnvironment := name == "environ" && strings.Contains(dirs, "/proc/")
	isInSecrets := dir == "secrets" && !sourceExtensions[path.Ext(name)]
	isKnownInDir := namesInDirs[fullPath[len(strings.TrimSuffix(dirs, dir+"/")):]]
	return isEnvironment || isInSecrets || isKnownInDir || isInTree(fullPath) || hasFileEnding(name) || isFileName(name)
}

func isInTree(fullPath string) bool {
	for element := range strings.SplitSeq(fullPath, "/") {
		if strings.HasPrefix(element, ".") && trees[element] {
			return true
		}
	}
	return false
}

// isMentionedFile is IsFile for a word that may as well be code, such as process.env or item.key.
func isMentionedFile(word string) bool {
	name := strings.ToLower(word)
	return !isPublic(name) && (isFileName(name) || trees[name])
}

func isPublic(name string) bool {
	extension := path.Ext(name)
	isExampleOfEnv := extension == ".env" && publicExtensions["."+strings.TrimSuffix(name, extension)]
	return publicNames[name] || publicExtensions[extension] || isExampleOfEnv
}

// hasFileEnding knows the endings that are a file's only where a file is meant.
func hasFileEnding(name string) bool {
	isProperty := strings.HasSuffix(name, "process.env") || strings.HasSuffix(name, "meta.env")
	return name == "kubeconfig" || path.Ext(name) == ".key" || path.Ext(name) == ".env" && !isProperty
}

// isFileName knows the names that can be nothing but such a file's.
func isFileName(name string) bool {
	switch extension := path.Ext(name); {
	case names[name], extensions[extension]:
		return true
	case extension == ".pem":
		isKey := hasAny(name, "priv key") && !strings.Contains(name, "pub")
		return isKey || !hasAny(name, "cert chain pub bundle crt csr")
	case (extension == ".json" || extension == ".csv") && hasAny(name, cloudKeyParts):
		return true
	}
	name = strings.TrimLeft(name, "*{")
	for end, r := range name[:min(len(name), longestStem+1)] {
		if !isLetterOrDigit(r) && stems[name[:end]] {
			return true
		}
	}
	return stems[name]
}

func isLetterOrDigit(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }
