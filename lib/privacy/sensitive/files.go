package sensitive

import (
	"path"
	"slices"
	"strings"
)

// The files that hold secrets. Names are compared in lower case, as they are on macOS and Windows.
var (
	names = setOf(`.credentials.json credentials.json credentials.toml credentials.yaml credentials.yml credentials.csv
		credentials.ini credentials.tfrc.json adc.json secrets.json secrets.yaml secrets.yml secrets.toml secret.json
		secret.yaml secret.yml kubeconfig.yaml kubeconfig.yml oauth_creds.json rclone.conf wp-config.php pgpass.conf
		local.settings.json`)
	// stems may go on after punctuation: .env.local, id_rsa_work.
	stems = strings.Fields(`.env .envrc .flaskenv .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .mylogin.cnf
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
	elements := strings.FieldsFunc(strings.ToLower(fullPath), func(r rune) bool { return r == '/' || r == '\\' })
	if len(elements) == 0 {
		return false
	}
	name, dir := elements[len(elements)-1], ""
	if len(elements) > 1 {
		dir = elements[len(elements)-2]
	}
	if isPublic(name) || dir == ".ssh" && name == "config" {
		return false
	}
	isInTree := slices.ContainsFunc(elements, func(element string) bool { return trees[element] })
	isEnvironment := name == "environ" && slices.Contains(elements, "proc")
	isInSecrets := dir == "secrets" && !sourceExtensions[path.Ext(name)]
	return isInTree || isEnvironment || isInSecrets || namesInDirs[dir+"/"+name] || hasFileEnding(name) || isFileName(name)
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
	return slices.ContainsFunc(stems, func(stem string) bool {
		rest, hasStem := strings.CutPrefix(strings.TrimLeft(name, "*{"), stem)
		return hasStem && (rest == "" || !isLetterOrDigit(rune(rest[0])))
	})
}

func isLetterOrDigit(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }
