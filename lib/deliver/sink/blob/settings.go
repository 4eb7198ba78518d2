package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"

	"hypkit/lib/base/fault"
)

// settings are the AWS variables and the profile, as the SDK reads them. Nothing of them is stored.
type settings struct {
	env             config.EnvConfig
	profileName     string
	profile         config.SharedConfig // empty if the default profile doesn't exist
	configFile      string
	credentialsFile string
}

func loadSettings(ctx context.Context) (*settings, error) {
	env, err := config.NewEnvConfig()
	if err != nil {
		return nil, fmt.Errorf("an AWS variable is not valid: %w", err)
	}
	s := &settings{env: env, profileName: cmp.Or(env.SharedConfigProfile, config.DefaultSharedConfigProfile)}
	s.configFile = pathOrDefault(env.SharedConfigFile, config.DefaultSharedConfigFilename())
	s.credentialsFile = pathOrDefault(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename())
	for _, path := range []string{s.configFile, s.credentialsFile} {
		if err := checkReadable(path); err != nil {
			return nil, err
		}
	}
	s.profile, err = s.loadProfile(ctx, s.configFile)
	_, isMissing := err.(config.SharedConfigProfileNotExistError) //nolint:errorlint // wrapped, it is a source profile
	if err != nil && (!isMissing || s.profileIsChosen()) {
		err = fmt.Errorf("the AWS profile %q can't be used: %w", s.profileName, err)
		return nil, fault.WithHint(err, "Check AWS_PROFILE, %s and %s.", s.configFile, s.credentialsFile)
	}
	return s, nil
}

// pathOrDefault expands a leading ~, as AWS's own commands do and cron doesn't.
func pathOrDefault(path, otherwise string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return cmp.Or(path, otherwise)
}

// checkReadable refuses a file that the SDK would pass over in silence, in whole or in part. Without
// the endpoint that it may name, rows for an in-house store would go to Amazon.
func checkReadable(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the AWS settings can't be read: %w", err)
	}
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(data, []byte(mark)) {
			err := fmt.Errorf("%s begins with a byte order mark, which AWS's tools can't read", path)
			return fault.WithHint(err, "Save it as UTF-8 with no byte order mark.")
		}
	}
	return nil
}

// loadProfile reads the profile from the credentials file and any config files.
func (s *settings) loadProfile(ctx context.Context, configFiles ...string) (config.SharedConfig, error) {
	return config.LoadSharedConfigProfile(ctx, s.profileName, func(options *config.LoadSharedConfigOptions) {
		options.ConfigFiles = append([]string{}, configFiles...) // nil would mean the default
		options.CredentialsFiles = []string{s.credentialsFile}
	})
}

func (s *settings) profileIsChosen() bool { return s.env.SharedConfigProfile != "" }

// region returns "" if none is set.
func (s *settings) region() string { return cmp.Or(s.env.Region, s.profile.Region) }

// endpoint returns the S3 endpoint that is set, or nil for Amazon's own.
func (s *settings) endpoint(ctx context.Context) (*url.URL, error) {
	text, err := s.endpointText(ctx)
	if err != nil || text == "" {
		return nil, err
	}
	endpoint, err := url.Parse(text)
	if err != nil || !isBareHost(endpoint) {
		return nil, errors.New("the S3 endpoint must be https://host or http://host, with a port if need be")
	}
	return endpoint, nil
}

func isBareHost(endpoint *url.URL) bool {
	isHTTP := endpoint.Scheme == "http" || endpoint.Scheme == "https"
	return isHTTP && endpoint.Host != "" && endpoint.User == nil && strings.Trim(endpoint.Path, "/") == ""
}

// endpointText follows the order of AWS's own commands. The SDK's client has that order too, but it
// misses the profile's services section if AWS_ENDPOINT_URL is set and empty.
func (s *settings) endpointText(ctx context.Context) (string, error) {
	isIgnored, _, err := config.GetIgnoreConfiguredEndpoints(ctx, []any{s.env, s.profile})
	if err != nil || isIgnored {
		return "", err
	}
	if text := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), s.env.BaseEndpoint); text != "" {
		return text, nil
	}
	if name := s.profile.ServicesSectionName; name != "" && len(s.profile.Services.ServiceValues) == 0 {
		return "", fmt.Errorf("%s has no settings under [services %s], which the profile names", s.configFile, name)
	}
	// When both files have the profile, the SDK drops an endpoint_url of the credentials file.
	fromCredentials, _ := s.loadProfile(ctx)
	fromServices := s.profile.Services.ServiceValues["s3"]["endpoint_url"]
	return cmp.Or(fromServices, fromCredentials.BaseEndpoint, s.profile.BaseEndpoint), nil
}
