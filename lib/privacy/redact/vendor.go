package redact

import "math/bits"

var (
	upperAlnum = setOf(uppercase + numerals)
	urlPath    = setOf(alphanumeric + "/")
)

// A keyFormat is a prefix and then at least minBody bytes of body.
type keyFormat struct {
	rule    Rule
	prefix  string
	body    *byteSet
	minBody int
	// ambiguous marks a prefix that also occurs inside words (task-, monkeyJar),
	// and so must start one.
	ambiguous bool
}

// keyFormats are tried in order. Each key must have minRun token bytes in a row,
// starting within maxDottedPrefix bytes.
var keyFormats = [...]keyFormat{
	{AnthropicKey, "sk-ant-", &base64URL, 16, false},
	{OpenAIKey, "sk-proj-", &base64URL, 16, false},
	{OpenAIKey, "sk-svcacct-", &base64URL, 16, false},
	{OpenAIKey, "sk-admin-", &base64URL, 20, true},
	{OpenAIKey, "sk-None-", &base64URL, 16, false},
	{OpenAIKey, "sk-", &alnum, 20, true},
	{GitHubToken, "ghp_", &alnum, 20, false},
	{GitHubToken, "gho_", &alnum, 20, false},
	{GitHubToken, "ghu_", &alnum, 20, false},
	{GitHubToken, "ghs_", &alnum, 20, false},
	{GitHubToken, "ghr_", &alnum, 20, false},
	{GitHubToken, "github_pat_", &identifier, 20, false},
	{AWSKey, "AKIA", &upperAlnum, 16, false},
	{AWSKey, "ASIA", &upperAlnum, 16, true},
	{AWSKey, "ABIA", &upperAlnum, 16, true},
	{SlackToken, "xoxa-", &base64URL, 13, false},
	{SlackToken, "xoxb-", &base64URL, 13, false},
	{SlackToken, "xoxc-", &base64URL, 13, false},
	{SlackToken, "xoxd-", &token, 13, false},
	{SlackToken, "xoxe-", &base64URL, 13, false},
	{SlackToken, "xoxp-", &base64URL, 13, false},
	{SlackToken, "xoxr-", &base64URL, 13, false},
	{SlackToken, "xoxs-", &base64URL, 13, false},
	{SlackToken, "xapp-", &base64URL, 20, true},
	{SlackToken, "com/services/T", &urlPath, 36, true}, // a webhook
	{GoogleKey, "AIza", &base64URL, 30, false},
	{GoogleKey, "GOCSPX-", &base64URL, 20, false},
	{GoogleKey, "ya29.", &dotted, 20, false},
	{StripeKey, "sk_live_", &alnum, 10, false},
	{StripeKey, "rk_live_", &alnum, 10, true},
	{StripeKey, "sk_test_", &alnum, 16, true},
	{StripeKey, "rk_test_", &alnum, 16, true},
	{StripeKey, "whsec_", &base64Std, 20, false},
	{OtherVendorKey, "sk-or-v1-", &alnum, 32, false},
	{OtherVendorKey, "SG.", &dotted, 66, true},
	{OtherVendorKey, "glpat-", &dotted, 20, false},
	{OtherVendorKey, "npm_", &alnum, 36, true},
	{OtherVendorKey, "pypi-AgE", &base64URL, 32, false},
	{OtherVendorKey, "hf_", &alnum, 34, true},
	{OtherVendorKey, "dop_v1_", &hexDigit, 64, false},
	{OtherVendorKey, "shpat_", &hexDigit, 32, false},
	{OtherVendorKey, "AGE-SECRET-KEY-", &upperAlnum, 32, false},
	{JWT, "eyJ", &dotted, 24, true},
}

const (
	// maxDottedPrefix is how far before a run of token bytes a key may start.
	maxDottedPrefix = len("ya29.c.")
	maxKeyOverlap   = len("github")
)

// formatsByHead[n][c] has a bit for each of keyFormats whose prefix has c at n.
var formatsByHead = func() (index [3][256]uint64) {
	var _ [64 - len(keyFormats)]struct{} // each needs a bit
	for bit, format := range keyFormats {
		for n := range index {
			index[n][format.prefix[n]] |= 1 << bit
		}
	}
	return index
}()

// vendorKeys finds the keys that start in or just before a run of token bytes.
func (sc *scanner) vendorKeys(start, end int) {
	s := sc.text
	if at(s, start-1) == '.' {
		start -= maxDottedPrefix
	}
	for i := max(start, sc.keyEnd); i+minRun <= end; i++ {
		possible := formatsByHead[0][s[i]] & formatsByHead[1][s[i+1]] & formatsByHead[2][s[i+2]]
		for ; possible != 0; possible &= possible - 1 {
			format := &keyFormats[bits.TrailingZeros64(possible)]
			if keyEnd, ok := format.match(s, i); ok {
				sc.add(i, keyEnd, format.rule)
				// The key's last letters may be the prefix of the next.
				sc.keyEnd = keyEnd - maxKeyOverlap
				i = sc.keyEnd - 1
				break
			}
		}
	}
}

var fullStop = setOf(".")

func (f *keyFormat) match(s []byte, i int) (end int, ok bool) {
	if !hasAt(s, i, f.prefix) || f.ambiguous && !startsWord(s, i) {
		return 0, false
	}
	body := i + len(f.prefix)
	end = f.body.skip(s, body)
	return fullStop.skipBack(s, end), end-body >= f.minBody
}
