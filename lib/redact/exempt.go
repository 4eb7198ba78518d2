package redact

import (
	"math/bits"
	"sync"
)

// An exemption is one reason to leave unmasked what a finder proposes. Each one is a way for a secret to leave.
type exemption struct {
	name string
	// example is left alone, and is masked once this line is taken out. A test puts a random text in place of §.
	example string
	forms   form
	holds   func(*candidate) bool
}

// exemptions are all the reasons. Add one only if it spares text that it was not written for.
var exemptions = []exemption{
	// What only stands for a secret (exempt_placeholder.go)
	{"shell variable", `password="$DB_PASS"`, anyValue, byText(isShellExpansion)},
	{"template's field", `password: "{{ vault.db }}"`, anyValue, byText(hasTemplateField)},
	{"label in brackets", `password="<db-login>"`, anyValue, byText(isBracketedLabel)},
	{"format", `secret = "%s:%s"`, anyValue, byText(isFormat)},
	{"filler", `password="xXxXxXxX"`, anyValue, byText(isFiller)},
	{"key cut short", `API_KEY="sk-ant-..."`, anyValue, byText(isCutShort)},
	{"JWT's header alone", `eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9`, anyValue | vendorKey | oddRun, byText(isHeaderOfJWT)},
	{"instruction", `password="replace-me"`, anyValue, byText(isInstruction)},
	{"variable in JSON", `{"API_KEY":"${input:api-key}"}`, jsonString, byText(isVariableReference)},
	{"documentation's login", `postgres://user:password@host/db`, urlPassword, isNobodysPassword},
	{"words after a vendor's prefix", `sk-ant-YOUR-API-KEY-goes-here-replacement`, vendorKey, byText(isWords)},

	// Strings that are about a secret (exempt_label.go)
	{"dummy in code", `password: "foobar"`, quotedValue, isDummy},
	{"the name again", `CLIENT_SECRET = "client_secret"`, namedValue, repeatsName},
	{"no key that a service issues", `API_KEY=test_key`, namedValue, isUnissued},
	{"status", `password: "configured"`, namedValue, isStatus},
	{"message", `password: "Password is required"`, quotedValue, isMessage},
	{"path or address", `secret: "/run/db/secret"`, namedValue, isPathOrAddress},
	{"name of a variable", "| Secret | Use |\n|-|-|\n| STAGING_HOST | ssh |", quotedValue, isListedName},
	{"punctuation", `secret="-"`, namedValue, isPunctuation},
	{"label in another language", `password: "Contraseña"`, quotedValue, byText(isTranslation)},
	{"code of an error", `ERR_INVALID_PRIVATE_KEY = 404026`, namedValue, isAboutAnError},
	{"badge's token", `https://example.test/badge.svg?token=rn91iI4bSe`, namedValue, isOfBadge},
	{"schema", `{"password":{"type":"string"}}`, container, byText(isSchema)},
	{"entry of a table in code", `x = {'api_key': {path: ['id']}}`, container, isEntryInCode},
	{"count of masks", `{"redacted":{"url_password":2}}`, jsonNumber, isCountOfMasks},

	// Code (exempt_code.go)
	{"keyword or type", `f(private_key: &[u8])`, bareValue, byText(startsWithKeyword)},
	{"number", `BadSecret = 5005,`, bareValue, isConstant},
	{"expression", `apiKey: opts?.key2 ?? x`, bareValue, isExpressionInCode},
	{"call", `privateKey = modcrypt32.NewProc("x")`, bareValue, isCall},
	{"member named for a credential", `secret = tls13.EarlySecret`, bareValue, isCredentialMember},
	{"variable in code", `self.password = pw2`, bareValue, isVariableInCode},
	{"name that a bundler numbered", `f({auth: AUTH_OPTIONS$1})`, bareValue | nearbyWord, byText(isRenamedByBundler)},
	{"PowerShell command", `$password = Read-Host -Prompt x`, bareValue, isCmdlet},
	{"regular expression", `sed 's/password=[^&]*/x/'`, namedValue, byText(isPattern)},
	{"colon of another kind", `:param password: Hex64`, namedValue, followsOtherColon},
	{"end of a path", `cat: /etc/passwd: denied`, namedValue, endsPath},
	{"test's result", `--- PASS: TestLogin401`, bareValue, isTestResult},
	{"port mapping", `docker run --name mysql -p3306:3306 x`, argument, byText(isPortMapping)},

	// Plain words (exempt_word.go)
	{"keyword argument", `connect(user=u, password=entered)`, bareValue, isKeywordArgument},
	{"variable in a list", `login({password: entered, user})`, bareValue, isVariableInList},
	{"variable that ends its line", `password = new_value`, bareValue, isVariableAtLineEnd},
	{"start of a sentence", `password: Whatever the user typed`, bareValue, startsSentence},
	{"word in a sentence", `the password is user:name@1`, bareValue, isNameInSentence},
	{"word of a usage line", `use the login -p option to`, bareValue | argument, isUsage},
	{"word after Bearer", `Bearer authentication`, bearerToken, isWordAfterBearer},

	// What is random but no secret (exempt_public.go)
	{"named as public", `requestId: §`, randomToken | taggedKey | nearbyWord, isNamedAsPublic},
	{"id after its tag", `commit_0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f`, taggedKey, hasTagOfID},
	{"checksum or address", `h1:§=`, oddRun, isPublicRun},
	{"SVG path", `d="M4zm2h4V2h4v1zm0h4v4H4v4zM2c5q7Tz"`, oddRun, byText(svgPath.all)},
	{"table or packed data", `C7C7CqBqBGDCDzBDB7DCHCk3B3BDC3BkEBG3BhhCkCHqBHFBDHCDkCDChqBzDB3BGk`, randomToken, isPacked},
	{"labelled data", `data:image/png;base64,§`, encodedRun, isLabelledData},
	{"long data", `§+§/§+§/§+§`, encodedRun, isLongData},
	{"wrapped data", "§+§\n§+§\n§+§", encodedRun, isWrappedData},
	{"encoded prose", `Tm90aGluZyBpbiB0aGlzIHRleHQgaXMgc2VjcmV0`, encodedRun, byText(isEncodedProse)},
	{"certificate or public key", "-----BEGIN CERTIFICATE-----\n§\n-----END CERTIFICATE-----", armour, isPublicBlock},
}

// A form is what kind of thing a candidate is. It is one bit, so that an exemption can apply to several.
type form uint16

const (
	quotedValue form = 1 << iota // of a credential's name, and text for certain
	bareValue                    // of such a name, and perhaps code or prose
	jsonString                   // under a credential's key
	jsonNumber                   // likewise
	container                    // an object or an array, likewise
	argument                     // of a command, or a cookie, or a Kubernetes Secret's data
	urlPassword
	bearerToken
	nearbyWord // near a credential's name
	vendorKey  // the candidate's text is what follows the prefix
	taggedKey
	randomToken
	oddRun     // token bytes in a row, in which random tokens are to be looked for
	encodedRun // likewise, with the lines that it is wrapped over
	armour     // the candidate's text is the label after BEGIN
	numForms   = iota

	namedValue = quotedValue | bareValue
	anyValue   = namedValue | argument | urlPassword | bearerToken | nearbyWord
)

// A candidate is what a finder takes for a secret.
type candidate struct {
	form       form
	rule       Rule
	doc        []byte
	start, end int
	owner      // of a value. Of a URL's password, its name is the user's

	text []byte // the start of doc[start:end], which is all that is judged
}

// before returns the nearest of the text before the candidate.
func (c *candidate) before() []byte { return before(c.doc, c.start, maxJudged) }

// after returns the nearest of the text after the candidate.
func (c *candidate) after() []byte { return upTo(c.doc[c.end:], maxJudged) }

func byText(holds func([]byte) bool) func(*candidate) bool {
	return func(c *candidate) bool { return holds(c.text) }
}

// exemptionsByForm files the table under the number of each form's bit.
type exemptionsByForm [numForms][]exemption

var sharedExemptions = sync.OnceValue(func() *exemptionsByForm { return fileExemptions(exemptions) })

func fileExemptions(table []exemption) *exemptionsByForm {
	var filed exemptionsByForm
	for bit := range filed {
		for _, e := range table {
			if e.forms&(1<<bit) != 0 {
				filed[bit] = append(filed[bit], e)
			}
		}
	}
	return &filed
}

// propose masks a candidate unless it is empty or exempt, and reports whether it did.
func (sc *scanner) propose(c candidate) bool {
	if c.start >= c.end || sc.isExempt(c) {
		return false
	}
	sc.add(c.start, c.end, c.rule)
	return true
}

// isExempt judges a candidate that is not empty. It is in the scanner's text unless it has a doc of its own.
func (sc *scanner) isExempt(c candidate) bool {
	if c.doc == nil {
		c.doc = sc.text
	}
	if c.text == nil {
		c.text = upTo(c.doc[c.start:c.end], maxJudged)
	}
	sc.judged = c // the address of c itself would cost an allocation
	for _, e := range sc.exemptions[bits.TrailingZeros16(uint16(c.form))] {
		if e.holds(&sc.judged) {
			return true
		}
	}
	return false
}
