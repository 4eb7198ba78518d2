package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// awsSettings come from the AWS variables, and then from the profile. Nothing is stored.
type awsSettings struct {
	profileName string
	profile     map[string]string // from the AWS config file, if there is one
}

func loadAWSSettings() awsSettings {
	s, section := awsSettings{profileName: os.Getenv("AWS_PROFILE")}, "default"
	if s.profileName != "" && s.profileName != "default" {
		section = "profile " + s.profileName
	}
	path := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(os.Getenv("HOME"), ".aws", "config"))
	if file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path); err == nil {
		s.profile = file.Section(section).KeysHash()
	}
	return s
}

func (s awsSettings) region() string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), s.profile["region"])
}

func (s awsSettings) endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), s.profile["endpoint_url"], "https://s3.amazonaws.com"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be https://host or http://host, with a port if need be")
	}
	return u, nil
}

// providers returns where to look for credentials, in order. Keys or a profile that the user gave
// are never passed over for another identity.
func (s awsSettings) providers() ([]credentials.Provider, error) {
	switch {
	case cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")) != "":
		return []credentials.Provider{&credentials.EnvAWS{}}, nil
	case s.profile["role_arn"] != "":
		return nil, fmt.Errorf("AWS profile %q assumes a role, which hyp-export can't do\nUse a profile with credential_process.", cmp.Or(s.profileName, "default"))
	case s.profileName != "", !mayHaveRole():
		return []credentials.Provider{&credentials.FileAWSCredentials{}}, nil
	}
	return []credentials.Provider{&credentials.FileAWSCredentials{}, &credentials.IAM{Client: credentialClient}}, nil
}

// mayHaveRole reports whether a pod, a container or an instance may be asked for its role.
func mayHaveRole() bool {
	return !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") ||
		cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
}

var credentialClient = &http.Client{Timeout: 5 * time.Second}

// credentials settles on one provider. A chain would go on unsigned once a refresh failed.
func (s awsSettings) credentials() (*credentials.Credentials, error) {
	providers, err := s.providers()
	if err != nil {
		return nil, err
	}
	for _, provider := range providers {
		found := credentials.New(provider)
		// Its error could quote a line of the credentials file.
		if value, err := found.GetWithContext(&credentials.CredContext{Client: credentialClient}); err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "" {
			return found, nil
		}
	}
	return nil, errors.New("no S3 credentials were found\nSet both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set AWS_PROFILE to a profile that has some.")
}
