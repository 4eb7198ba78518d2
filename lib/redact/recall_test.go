package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// A secretKind makes a secret, and the text that goes before and after it.
type secretKind struct {
	name string
	rule Rule
	make func(dice *rand.Rand) (before, secret, after string)
}

func pick(dice *rand.Rand, options ...string) string { return options[dice.IntN(len(options))] }

func keyKind(name string, rule Rule, alphabet string, length int, prefixes ...string) secretKind {
	return secretKind{name, rule, func(d *rand.Rand) (_, _, _ string) {
		return "", pick(d, prefixes...) + madeUp(d, alphabet, length), ""
	}}
}

const (
	urlSafe       = alphanumeric + "-_"
	passwordBytes = urlSafe + "!@#$%^&*()+=[]{}<>,.;:?/|~"
)

var credentialKeys = []string{
	"password", "DB_PASSWORD", "api_key", "apiKey", "access_token", "client-secret", "SECRET_KEY", "Authorization",
}

var trials = flag.Int("trials", 2000, "secrets to generate of each kind in each context")

var secretKinds = []secretKind{
	keyKind("anthropic", AnthropicKey, urlSafe, 95, "sk-ant-api03-", "sk-ant-oat01-"),
	keyKind("openai project", OpenAIKey, urlSafe, 120, "sk-proj-", "sk-svcacct-"),
	keyKind("openai legacy", OpenAIKey, alphanumeric, 48, "sk-"),
	keyKind("github", GitHubToken, alphanumeric, 36, "ghp_", "gho_", "ghs_", "github_pat_"),
	keyKind("aws key id", AWSKey, uppercase+"234567", 16, "AKIA", "ASIA"),
	keyKind("aws secret key", RandomToken, alphanumeric+"+/", 40, ""),
	keyKind("slack", SlackToken, alphanumeric, 24, "xoxb-123456789012-1234567890123-", "xoxp-1-2-"),
	keyKind("google", GoogleKey, urlSafe, 35, "AIza", "GOCSPX-", "ya29."),
	keyKind("stripe", StripeKey, alphanumeric, 24, "sk_live_", "rk_live_", "sk_test_", "whsec_"),
	keyKind("other vendors", OtherVendorKey, alphanumeric, 36, "glpat-", "npm_", "hf_"),
	keyKind("random 32 alphanumeric", RandomToken, alphanumeric, 32, ""),
	keyKind("random 32 base64url", RandomToken, urlSafe, 32, ""),
	keyKind("random 64 base64", RandomToken, alphanumeric+"+/", 64, ""),
	keyKind("random 40 lower case and digits", RandomToken, lowercase+numerals, 40, ""),
	keyKind("random 40 upper case and digits", RandomToken, uppercase+numerals, 40, ""),
	{"private key", PrivateKey, func(d *rand.Rand) (_, _, _ string) {
		label := pick(d, "", "RSA ", "EC ", "OPENSSH ") + "PRIVATE KEY"
		lines := madeUp(d, alphanumeric+"+/", 64) + "\n" + madeUp(d, alphanumeric, 12)
		return marker("BEGIN", label) + "\n", lines, "\n" + marker("END", label)
	}},
	{"jwt", JWT, func(d *rand.Rand) (_, _, _ string) {
		part := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) + "." }
		return "", part(`{"alg":"HS256"}`) + part(`{"sub":"`+madeUp(d, numerals, 8)+`"}`) + madeUp(d, urlSafe, 43), ""
	}},
	{"bearer", BearerToken, func(d *rand.Rand) (_, _, _ string) {
		return pick(d, "Bearer ", "bearer "), madeUp(d, urlSafe+".~", 12+d.IntN(30)), ""
	}},
	{"url password", URLPassword, func(d *rand.Rand) (_, _, _ string) {
		scheme := pick(d, "https", "postgres", "mongodb+srv")
		return scheme + "://app:", madeUp(d, urlSafe+"!$%&*+/=@#", 8+d.IntN(16)), "@db.example.com/x"
	}},
	{"git remote", URLPassword, func(d *rand.Rand) (_, _, _ string) {
		user := pick(d, "", "oauth2:", "x-access-token:")
		return "https://" + user, madeUp(d, "0123456789abcdef", 40), "@git.example.com/acme/api.git"
	}},
	{"named member", CredentialAssignment, func(d *rand.Rand) (_, _, _ string) {
		return `body {"` + pick(d, credentialKeys...) + `": "`, madeUp(d, passwordBytes+" ", 8+d.IntN(16)), `"}`
	}},
	{"named value", CredentialAssignment, func(d *rand.Rand) (_, _, _ string) {
		mark := pick(d, "", "'", `"`)
		return pick(d, credentialKeys...) + pick(d, "=", ": ", " = ") + mark, madeUp(d, passwordBytes, 8+d.IntN(16)), mark
	}},
}

var surroundings = map[string]func(string) string{
	"prose":            func(s string) string { return "I tried " + s + " and it failed." },
	"shell":            func(s string) string { return "cd api && ./deploy --with=" + s + " | tee log" },
	"json":             func(s string) string { return `{"note":` + quoted(s) + `,"n":1}` },
	"json in a string": func(s string) string { return `{"body":` + quoted(`{"note":`+quoted(s)+`}`) + `}` },
	"after an escape":  func(s string) string { return `got: first\n` + strings.Trim(quoted(s+" "), `"`) + `\nlast` },
}

// leaks reports whether any six bytes in a row of the secret are left.
func leaks(out, secret string) bool {
	for i := 0; i+6 <= len(secret); i++ {
		if strings.Contains(out, secret[i:i+6]) {
			return true
		}
	}
	return false
}

func TestGeneratedSecretsAreMasked(t *testing.T) {
	m := newMasker(t)
	trials := *trials
	for _, kind := range secretKinds {
		worst := trials
		for place, surround := range surroundings {
			dice := newDice()
			masked := 0
			for range trials {
				before, secret, after := kind.make(dice)
				in := []byte(surround(before + secret + after))
				out, hits, _ := m.Text(in)
				if !leaks(string(out), secret) && slices.Contains(hits, kind.rule) {
					masked++
				}
				if in[0] == '{' && !json.Valid(out) {
					t.Fatalf("%s became %s", in, out)
				}
			}
			worst = min(worst, masked)
			if masked*100 < trials*99 {
				t.Errorf("%s, %s: masked %d of %d", kind.name, place, masked, trials)
			}
		}
		t.Logf("%-32s at worst %.2f%%", kind.name, 100*float64(worst)/float64(trials))
	}
}

func TestGeneratedCredentialFieldsAreMasked(t *testing.T) {
	m := newMasker(t)
	dice := newDice()
	for range *trials {
		secret := madeUp(dice, passwordBytes+" ", 1+dice.IntN(24))
		in, want := unmark(`{"a":[{"` + pick(dice, credentialKeys...) + `":"«` + secret + `»"}]}`)
		expect(t, m.JSON, in, want)
		expect(t, m.JSON, quoted(in), quoted(want))
	}
}

// A format that is added to the table must be one that the scan can find.
func TestShortestKeyOfEachFormatIsFoundAtEveryAlignment(t *testing.T) {
	m := newMasker(t)
	for _, format := range keyFormats {
		filling := "A"
		if !format.body['A'] || format.body == &percentText {
			filling = "1"
		}
		for prefix := range strings.FieldsSeq(format.prefixes) {
			body := strings.Repeat(filling, format.minBody)
			if format.rule == JWT {
				body += ".A"
			}
			for indent := range stride {
				in, want := unmark(strings.Repeat(" ", indent) + "«" + prefix + body + "»")
				expect(t, m.Text, in, want)
			}
		}
	}
}

func TestEachCredentialNameIsFound(t *testing.T) {
	m := newMasker(t)
	secret := "«" + madeUp(newDice(), "0123456789abcdef", 32) + "»"
	for _, w := range credentialWords {
		names := []string{"my_" + w.word}
		if w.kind == plainName || !isASCII(w.word) {
			names = nil
		}
		for previous := range cmp.Or(w.strongAfter, setOfWords("")).words() {
			expectMarked(t, m, previous+"_"+w.word+"=«hunter»", `{"`+previous+"-"+w.word+`":"«hunter»"}`)
		}
		for _, name := range names {
			expectMarked(t, m, name+"="+secret, strings.ToUpper(name)+": "+secret, `{"`+name+`":"`+secret+`"}`)
		}
	}
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
