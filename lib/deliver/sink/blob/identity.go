package blob

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"hypkit/lib/base/fault"
)

// roleTimeout bounds a request to a pod, a container or an instance for its role.
const roleTimeout = 5 * time.Second

// identity returns the one source of credentials: the key variables, else the profile, else the
// machine's role. Left to itself, the SDK would go on to the next when one that the user gave is incomplete.
func (s *settings) identity(ctx context.Context, client *http.Client) (aws.CredentialsProvider, error) {
	if s.env.Credentials.HasKeys() {
		return credentials.StaticCredentialsProvider{Value: s.env.Credentials}, nil
	}
	if os.Getenv("AWS_ACCESS_KEY_ID") != "" || os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
		return nil, noCredentials("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
	}
	options := []func(*config.LoadOptions) error{
		config.WithSharedConfigFiles([]string{s.configFile}),
		config.WithSharedCredentialsFiles([]string{s.credentialsFile}),
		config.WithDefaultRegion(defaultRegion),
		config.WithDefaultsMode(aws.DefaultsModeStandard), // "auto" would ask the instance where it is
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(roleTimeout)),
		config.WithServiceOptions(func(_ string, options any) { setHTTPClient(options, client) }),
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
		config.WithLogger(logging.Nop{}),
	}
	switch {
	case hasCredentials(&s.profile): // naming it puts it before the pod's role
		options = append(options, config.WithSharedConfigProfile(s.profileName))
	case s.profileIsChosen() || s.profile.RoleARN != "":
		return nil, noCredentials(fmt.Sprintf("the AWS profile %q has none", s.profileName))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if _, needsCode := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); needsCode {
		return nil, noCredentials("the profile's role needs an MFA code, and an export asks for nothing")
	}
	if err != nil {
		return nil, noCredentials(err.Error())
	}
	return loaded.Credentials, nil
}

// hasCredentials reports whether a profile says where its credentials, or those for its role, come from.
func hasCredentials(profile *config.SharedConfig) bool {
	if profile.Source != nil {
		return hasCredentials(profile.Source)
	}
	hasLogin := profile.SSOSessionName != "" || profile.SSOStartURL != "" || profile.LoginSession != ""
	return profile.Credentials.HasKeys() || hasLogin || profile.CredentialProcess != "" ||
		profile.CredentialSource != "" || profile.WebIdentityTokenFile != ""
}

// setHTTPClient has the services that exchange tokens use a client that follows no redirect.
func setHTTPClient(serviceOptions any, client *http.Client) {
	switch options := serviceOptions.(type) {
	case *sts.Options:
		options.HTTPClient = client
	case *sso.Options:
		options.HTTPClient = client
	case *ssooidc.Options:
		options.HTTPClient = client
	case *signin.Options:
		options.HTTPClient = client
	}
}

func noCredentials(reason string) error {
	err := fault.New(fault.BadCredential, "no S3 credentials were found: %s", reason)
	return fault.WithHint(err, "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set AWS_PROFILE to "+
		"a profile that has credentials. For SSO, run aws sso login.")
}

// retrievalError says why a source gave no credentials. The SDK's own text can quote a secret, such as
// the output of a credential_process.
func retrievalError(err error) error {
	if _, isProcess := errors.AsType[*processcreds.ProviderError](err); isProcess {
		return noCredentials("the profile's credential_process failed, or printed no credentials")
	}
	operation, isRequest := errors.AsType[*smithy.OperationError](err)
	if !isRequest {
		return noCredentials("the profile's login or token file is missing, unreadable or expired")
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return noCredentials(fmt.Sprintf("%s answered %.40q", operation.Service(), refusal.ErrorCode()))
	}
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return noCredentials(fmt.Sprintf("%s can't be reached: %v", operation.Service(), unsent.Err))
	}
	return noCredentials(operation.Service() + " gave none")
}
