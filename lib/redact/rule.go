package redact

import "slices"

// A Rule is the reason for a mask. Where matches overlap they become one mask,
// counted under the rule that comes first here.
type Rule uint8

// The rules, most specific first. Their numbers may change; store their names.
const (
	// The first three depend on other rows, so the caller applies them.
	SensitiveFile Rule = iota
	PrintedSecret
	RequestedPassword

	PrivateKey
	AnthropicKey
	OpenAIKey
	GitHubToken
	AWSKey
	SlackToken
	GoogleKey
	StripeKey
	OtherVendorKey
	JWT
	BearerToken
	URLPassword
	CommandPassword
	CredentialField
	CredentialAssignment
	CustomPattern
	RandomToken
	RepeatedSecret

	// NumRules is one more than the highest Rule.
	NumRules = iota
)

var ruleNames = [NumRules]string{
	SensitiveFile:        "sensitive_file",
	PrintedSecret:        "printed_secret",
	RequestedPassword:    "requested_password",
	PrivateKey:           "private_key",
	AnthropicKey:         "anthropic_key",
	OpenAIKey:            "openai_key",
	GitHubToken:          "github_token",
	AWSKey:               "aws_key",
	SlackToken:           "slack_token",
	GoogleKey:            "google_key",
	StripeKey:            "stripe_key",
	OtherVendorKey:       "other_vendor_key",
	JWT:                  "jwt",
	BearerToken:          "bearer_token",
	URLPassword:          "url_password",
	CommandPassword:      "command_password",
	CredentialField:      "credential_field",
	CredentialAssignment: "credential_assignment",
	CustomPattern:        "custom_pattern",
	RandomToken:          "random_token",
	RepeatedSecret:       "repeated_secret",
}

// String returns the rule's stable name.
func (r Rule) String() string {
	if r >= NumRules {
		return "unknown"
	}
	return ruleNames[r]
}

func ruleNamed(name string) (rule Rule, found bool) {
	i := slices.Index(ruleNames[:], name)
	return Rule(i), i >= 0
}

// isVendorKey reports whether the rule knows a secret by its own shape.
func (r Rule) isVendorKey() bool { return r >= AnthropicKey && r <= JWT }
