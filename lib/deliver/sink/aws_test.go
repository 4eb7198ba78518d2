package sink_test

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"hypkit/lib/base/fault"
)

// account stands in for S3 and for the services that give out credentials. It records each upload as
// "<which endpoint> <key id> <region>".
type account struct {
	*place
	expand *strings.Replacer // puts URLs for $A, $B and $TOKENS

	mutex   sync.Mutex
	uploads []string
}

// newAccount returns a machine with one row to send and no AWS settings.
func newAccount(t *testing.T) *account {
	a := new(account)
	a.place = onS3(t, "ndjson", a.store("A"), "", "")
	t.Setenv("AWS_ENDPOINT_URL", "")
	tokens := newGate(t, http.HandlerFunc(serveTokens)).url
	for _, service := range []string{"STS", "SSO", "SSO_OIDC"} {
		t.Setenv("AWS_ENDPOINT_URL_"+service, tokens)
	}
	a.expand = strings.NewReplacer(
		"$A", a.gate.url, "$B", newGate(t, a.store("B")).url, "$TOKENS", tokens, "$HOME", os.Getenv("HOME"))
	a.ingest(row("a", "claude", 1, ""))
	return a
}

func (a *account) store(name string) http.Handler {
	signer := regexp.MustCompile(`Credential=([^/]*)/\d+/([^/]*)/s3/`)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Has("location") && name == "A":
			_, _ = fmt.Fprint(w, "<LocationConstraint>asked-1</LocationConstraint>")
		case r.URL.Query().Has("location"):
			w.Header().Set("X-Amz-Bucket-Region", "hinted-1")
			w.WriteHeader(http.StatusForbidden)
		default:
			a.mutex.Lock()
			defer a.mutex.Unlock()
			match := signer.FindStringSubmatch(r.Header.Get("Authorization"))
			a.uploads = append(a.uploads, name+" "+strings.Join(match[1:], " "))
			w.Header().Set("ETag", `"1"`)
		}
	})
}

func serveTokens(w http.ResponseWriter, r *http.Request) {
	const assumed = `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId>
		<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
		</Credentials></%[1]sResult></%[1]sResponse>`
	role := r.FormValue("RoleArn")
	switch {
	case r.URL.Path == "/container":
		_, _ = fmt.Fprint(w, `{"AccessKeyId":"container","SecretAccessKey":"s"}`)
	case r.URL.Path == "/token":
		_, _ = fmt.Fprint(w, `{"accessToken":"renewed","expiresIn":3600}`)
	case r.Header.Get("X-Amz-Sso_bearer_token") == "renewed":
		_, _ = fmt.Fprint(w, `{"roleCredentials":{"accessKeyId":"sso","secretAccessKey":"s","expiration":32472144000000}}`)
	case strings.HasSuffix(role, "/moved") && r.URL.Path == "/":
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	case role != "" && !strings.HasSuffix(role, "/denied"):
		_, _ = fmt.Fprintf(w, assumed, r.FormValue("Action"), "role-"+filepath.Base(role))
	default:
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`)
	}
}

// awsCase is some AWS settings. variables are NAME=value without the AWS_, and a | in a file ends a line.
type awsCase struct{ name, variables, config, credentials, want string }

const leakedSecret = "do-not-print-this"

func (a *account) apply(c awsCase) {
	login := fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("work")))
	for name, text := range map[string]string{
		".aws/config":      c.config,
		".aws/credentials": c.credentials,
		"token":            "a-web-identity",
		"keys":             `#!/bin/sh|echo '{"Version":1,"AccessKeyId":"process","SecretAccessKey":"s"}'`,
		"garbled":          "#!/bin/sh|echo " + leakedSecret,
		login: `{"accessToken":"old","expiresAt":"2001-01-01T00:00:00Z","refreshToken":"r",` +
			`"clientId":"c","clientSecret":"s"}`,
	} {
		path := filepath.Join(os.Getenv("HOME"), name)
		must(a.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(a.t, os.WriteFile(path, []byte(a.expand.Replace(strings.ReplaceAll(text, "|", "\n"))), 0o700))
	}
	for variable := range strings.FieldsSeq(a.expand.Replace(c.variables)) {
		name, value, _ := strings.Cut(variable, "=")
		a.t.Setenv("AWS_"+name, value)
	}
}

const (
	keyVariables = "ACCESS_KEY_ID=env SECRET_ACCESS_KEY=s "
	atA          = "ENDPOINT_URL=$A REGION=r "
	lakeAtA      = atA + "PROFILE=lake "
	inContainer  = "CONTAINER_CREDENTIALS_FULL_URI=$TOKENS/container "
	inPod        = "WEB_IDENTITY_TOKEN_FILE=$HOME/token ROLE_ARN=arn:aws:iam::1:role/pod "
	defaultKeys  = "[default]|aws_access_key_id = default|aws_secret_access_key = s|"
	lakeKeys     = "[lake]|aws_access_key_id = lake|aws_secret_access_key = s|"
	services     = "[default]|endpoint_url = $A|services = house|[services house]|s3 =|  endpoint_url = $B|"
	assumes      = "[lake]|source_profile = default|role_arn = arn:aws:iam::1:role/"
	ssoProfile   = "[profile lake]|sso_session = work|sso_account_id = 1|sso_role_name = r|" +
		"[sso-session work]|sso_region = r|sso_start_url = $TOKENS"
)

func TestAWSSettingsChooseTheEndpointIdentityAndRegion(t *testing.T) {
	for _, c := range []awsCase{
		{"services", "REGION=r", services, defaultKeys, "B default r"},
		{"services with CRLF", "REGION=r", strings.ReplaceAll(services, "|", "\r|"), defaultKeys, "B default r"},
		{"a variable before services", keyVariables + atA, services, "", "A env r"},
		{"S3's own variable first", keyVariables + atA + "ENDPOINT_URL_S3=$B", "", "", "B env r"},
		{"endpoint among the keys", "", "[default]|region = p", defaultKeys + "endpoint_url = $B", "B default p"},
		{"a tilde", "CONFIG_FILE=~/.aws/config REGION=r", services, defaultKeys, "B default r"},
		{"region from a variable", "DEFAULT_REGION=d", "[default]|region = p|endpoint_url = $A", defaultKeys, "A default d"},
		{"region from the bucket", keyVariables + "ENDPOINT_URL=$A", "", "", "A env asked-1"},
		{"region from a refusal", keyVariables + "ENDPOINT_URL=$B", "", "", "B env hinted-1"},
		{"a profile", lakeAtA, "[profile lake]|s3 =|  max_concurrent_requests = 2", defaultKeys + lakeKeys, "A lake r"},
		{"variables before a profile", keyVariables + lakeAtA, "", lakeKeys, "A env r"},
		{"a role among the keys", lakeAtA, "", defaultKeys + assumes + "writer", "A role-writer r"},
		{"a process of one word", lakeAtA, "[profile lake]|credential_process = $HOME/keys", "", "A process r"},
		{"an expired SSO token", lakeAtA, ssoProfile, "", "A sso r"},
		{"a container", atA + inContainer, "[default]|region = p", "", "A container r"},
		{"a pod", atA + inPod, "", "", "A role-pod r"},
		{"a profile before a pod", lakeAtA + inPod, "", lakeKeys, "A lake r"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t)
			a.apply(c)
			a.run("export")
			if got := strings.Join(a.uploads, ", "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestBadAWSSettingsAreNamedAndNothingElseIsTried(t *testing.T) {
	for _, c := range []awsCase{
		{"half a key pair", atA + "ACCESS_KEY_ID=env", "", defaultKeys, "only one of"},
		{"a misspelt profile", atA + "PROFILE=laek", "", defaultKeys + lakeKeys, `"laek"`},
		{"a profile with no keys", lakeAtA + inContainer, "[profile lake]|region = r", defaultKeys, "has none"},
		{"a role with no source", atA + inContainer, "[default]|role_arn = arn:aws:iam::1:role/r", "", "has none"},
		{"a missing source", atA + inContainer, "", "[default]|source_profile = x|role_arn = r", "can't be used"},
		{"a denied role", lakeAtA + inContainer, "", defaultKeys + assumes + "denied", "AccessDenied"},
		{"a redirected role", lakeAtA, "", defaultKeys + assumes + "moved", "STS"},
		{"a role with MFA", lakeAtA, "", defaultKeys + assumes + "writer|mfa_serial = m", "MFA"},
		{"a garbled process", lakeAtA, "[profile lake]|credential_process = $HOME/garbled", "", "credential_process"},
		{"no SSO login", lakeAtA, strings.ReplaceAll(ssoProfile, "work", "other"), defaultKeys, "aws sso login"},
		{"no credentials at all", atA, "", "", "no S3 credentials"},
		{"misspelt services", keyVariables, "[default]|endpoint_url = $A|services = house", "", "[services house]"},
		{"a byte order mark", keyVariables + atA, "\uFEFF" + services, "", "byte order mark"},
		{"an unreadable file", keyVariables + atA + "CONFIG_FILE=$HOME", "", "", "can't be read"},
		{"an endpoint with a path", keyVariables + "ENDPOINT_URL=$A/path", "", "", "must be https://host"},
		{"an endpoint with no scheme", keyVariables + "ENDPOINT_URL=localhost", "", "", "must be https://host"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t)
			a.apply(c)
			said := a.want(fault.ExitFailed, "", "export")
			if len(a.uploads) > 0 || !strings.Contains(said, c.want) || strings.Contains(said, leakedSecret) {
				t.Errorf("uploaded %q, and said: %s", a.uploads, said)
			}
		})
	}
}

func TestAnIdleTickReadsNoAWSSettings(t *testing.T) {
	a := newAccount(t)
	a.apply(awsCase{variables: keyVariables + atA})
	a.run("export")
	a.apply(awsCase{variables: "PROFILE=missing CONFIG_FILE=$HOME"})
	a.run("export")
	a.ingest(row("b", "claude", 1, ""))
	a.want(fault.ExitFailed, "", "export")
}
