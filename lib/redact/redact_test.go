package redact

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func newMasker(t testing.TB, custom ...Pattern) *Masker {
	t.Helper()
	r, err := New(custom)
	if err != nil {
		t.Fatal(err)
	}
	return r.Masker(Key{})
}

func newDice() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// madeUp builds secrets at run time, so that none is in the repository.
func madeUp(dice *rand.Rand, alphabet string, n int) string {
	s := make([]byte, n)
	for i := range s {
		s[i] = alphabet[dice.IntN(len(alphabet))]
	}
	return string(s)
}

func quoted(s string) string {
	var doc bytes.Buffer
	encoder := json.NewEncoder(&doc)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.TrimSuffix(doc.String(), "\n")
}

func marker(word, label string) string { return "-----" + word + " " + label + "-----" }

// unmark turns a text with its secrets between « and » into input and output.
func unmark(marked string) (in, want string) {
	for {
		before, rest, found := strings.Cut(marked, "«")
		if !found {
			return in + before, want + before
		}
		var secret string
		secret, marked, _ = strings.Cut(rest, "»")
		in += before + secret
		want += before + Mask
	}
}

type maskFunc func([]byte) ([]byte, []Rule, error)

func expect(t *testing.T, mask maskFunc, in, want string) {
	t.Helper()
	for _, text := range []string{in, want} {
		if got, _, err := mask([]byte(text)); string(got) != want || err != nil {
			t.Errorf("%s\n got %s (error %v)\nwant %s", text, got, err, want)
		}
	}
}

// expectMarked checks each text by itself and inside JSON strings.
func expectMarked(t *testing.T, m *Masker, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		in, want := unmark(marked)
		expect(t, m.Text, in, want)
		expect(t, m.JSON, quoted(in), quoted(want))
		expect(t, m.Text, quoted(quoted(in)), quoted(quoted(want)))
	}
}

func TestOnlyTheValueOfAnAssignmentIsMasked(t *testing.T) {
	expectMarked(t, newMasker(t),
		"DB_PASSWORD=«hunter» make",
		"a\npassword: «hunter»\nb",
		"PGPASSWORD=«a(b$c&d;e,f#g» psql",
		"password=«Tr(ub4dor»",
		"password=«$2b$10$abc»",
		"password=«password»",
		"pin_password=«1»",
		"api_key: '«two words»' # note",
		`clientSecret = "«say \"hi\"»";`,
		`password := "«hunter»"`,
		`'password' => '«hunter»',`,
		`const apiKey: string = "«hunter»"`,
		`password = b"«hunter»"`,
		`password = """«hunter»"""`,
		`os.environ["API_KEY"] = "«hunter»"`,
		"password = `«hunter»`",
		`password="«never closed»`+"\nnext",
		"API Key: «hunter»",
		"**Password:** «hunter»",
		"**Password**: «hunter»",
		"x-api-key:«hunter»",
		"API_KEY_2=«hunter» password2=«hunter»",
		"aws_secret_access_key = «abc/def+ghi»",
		"GITHUB_TOKEN=«hunter» DB_PASS=«hunter» MYSQL_PWD=«hunter»",
		"token: «hunter2hunter»",
		"/cb?access_token=«hunter»&state=1",
		"Server=db;Password=«hunter»;Database=x",
		"login(user=me, password=«hunter2»)",
		"password=«abc,api_key:» «hunter»",
		"passphrase: «correct horse battery»\nnext",
		"password: |\n  «one\n  two»\nnext: 1",
		"mysql --password «hunter2hunter» db",
		"Authorization: Basic «YTpi»\nHost: x",
		"authorization: «hunter2» and more",
		"Authorization: «Custom hunter2hunter»",
		`Authorization: Digest «username="me", response="abc"»`+"\nnext",
		`curl -H "Authorization: Bearer «abc»" -H 'X-Api-Key: «def»' x`,
		`see {"password": "«hunter»", "n": 1}`,
		`see "{\"password\":\"«hunter»\",\"n\":1}"`,
		`see {"password": «["a", "b"]», "n": 1}`,
		`see a\npassword=«hunter»\nb`,
		`password=«hun'ter"2» x`,
		`password=«hunter\ two» x`,
		`password: '«it''s»' x`,
		`PASSWORD='«a'\''b»' x`,
		"const apiKey =\n  \"«hunter»\";",
		"password:\r\n  «hunter2hunter»\r\nnext: 1",
		"API_KEY_PROD=«hunter» secretValue: «hunter»",
		"client.secret.value=«hunter»",
		"- name: DB_PASSWORD\n  value: «hunter»\n- name: PORT\n  value: eighty",
		`see - name: DB_PASSWORD\n  value: «hunter»\n`,
		`<add key="password" value="«hunter»"/>`,
		`login --password «hunter2» --api-key "«hunter»"`,
	)
}

func TestOnlyTheCredentialsOfAURLOrHeaderAreMasked(t *testing.T) {
	user := madeUp(newDice(), "0123456789abcdef", 40)
	expectMarked(t, newMasker(t),
		"postgres://app:«hunter»@db.example.com:5432/x?to=me@example.com",
		"redis://:«hunter»@db",
		"https://me:«p@ss»@host/a@b",
		"https://me:«p/s#s?»@host/",
		"https://me:«1234»@host/",
		"smtp://me@example.com:«hunter»@host",
		"amqp://a:«one»@h1,amqp://b:«two»@h2",
		`see https:\/\/me:«hunter»@host\/`,
		"https://«"+user+"»@github.com/acme/api.git",
		"send Bearer «mF_9.B5f-4».",
		"bearer%20«abcdef123»&x",
		`send Bearer \"«abc\/def:123»\" and Bearer\t«abcdef123»`,
	)
}

func TestPrivateKeysAreMaskedWholeOrCutOff(t *testing.T) {
	m := newMasker(t)
	line := madeUp(newDice(), lowercase, 26)
	for _, label := range []string{"PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"} {
		begin, end := marker("BEGIN", label), marker("END", label)
		expectMarked(t, m,
			"a\n«"+begin+"\nProc-Type: 4,ENCRYPTED\n\n"+line+"\nab==\n"+end+"»\nb",
			"1\t«"+begin+"\n2\t"+line+"\n3\t"+line+"»\n(cut off)",
			"«"+begin+"\n"+line+"\nabc»",
			"«"+begin+"\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n"+line+"»\n(cut off)",
			"starts with "+begin+", as usual",
		)
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	dice := newDice()
	hex := func(n int) string { return madeUp(dice, "0123456789abcdef", n) }
	random := func(n int) string { return madeUp(dice, alphanumeric, n) }
	uuid := hex(8) + "-" + hex(4) + "-" + hex(4) + "-" + hex(4) + "-" + hex(12)
	expectMarked(t, newMasker(t),
		"", "reset the password page", "Bearer authentication uses bearer tokens", "the --password option",
		hex(40), strings.ToUpper(hex(64)), "0x"+hex(40), "v1.2-3-g"+hex(40), uuid, "Session_"+uuid+"_Backup",
		"toolu_"+random(24), "msg_"+random(32), "chatcmpl-"+random(29), "/tmp/out/call_"+random(24)+".txt",
		"h1:"+random(43)+"=", "sha512-"+random(40)+"+"+random(45)+"==", "data:image/png;base64,iVBORw0KGgo"+random(200),
		marker("BEGIN", "CERTIFICATE")+"\n"+random(64)+"\n"+marker("END", "CERTIFICATE"),
		tokenBytes, "TestReplayLeavesTheCursorWhereItWas2",
		"OpAMD64VCVTTPD2UDQXMasked256load", "ETHTOOL_LINK_MODE_10000baseKX4_Full_BIT",
		"/home/dev/src/main/java/com/acme/XMLHttpRequestFactoryImpl.java",
		"task-runner-for-the-disk-cleanup-job", "monkeyJumpsOverTheLazyDogAgainAndAgain",
		"max_tokens: 4096", "token = lexer.next()", "token: IDENT",
		"--- PASS: TestX (0.01s)", "PWD=/home/dev2/work", "password_hint: pet",
		"password: str", "password = None", "Password: password,",
		"password = cfg.Password", "password := read()", "if password == other {",
		`password = os.getenv("X")`, `apiKey = env["X"]`, "apiKey: process.env.API_KEY,",
		`input("Password: ")`, `password = ""`, "Password:\nnext",
		"password=$DB_PASS", `password="${pass}"`, "password: ${{ secrets.X }}",
		"password=$(cat f)", "api_key=<your-key>", "password=%s",
		"if not password:\n    return", "password:\n  \"type\": x", "value: 12", "NODE_PROD=1",
		"Authorization: Bearer $TOKEN", "cat: /etc/passwd: denied", "Secret::new()",
		"https://example.com:8443/a@b", "ssh://git@example.com:22/acme/api.git",
		"git@example.com:acme/api.git", "postgres://app:${PASS}@db/x",
		"http://[::1]:80/@me", "https://example.com/a:b@c",
	)
}

func TestRandomTokensAreMaskedWithoutTheirSurroundings(t *testing.T) {
	secret := madeUp(newDice(), alphanumeric, 43)
	expectMarked(t, newMasker(t),
		"use «"+secret+"=» here",
		"https://example.com/hooks/«"+secret+"»/send",
		`a\n«`+secret+`»\n`,
		"\x1b[31m«"+secret+"»\x1b[0m",
		"x%3D«"+secret+"»",
		marker("BEGIN", "CERTIFICATE")+" «"+secret+"»",
	)
}

func TestCredentialFieldsAreMaskedWhateverTheyHold(t *testing.T) {
	m := newMasker(t)
	for in, want := range map[string]string{
		`{"Client-Secret":"a b","n":1}`:                             `{"Client-Secret":"#","n":1}`,
		`{"a":[{"password" : -1.5e3 }]}`:                            `{"a":[{"password" : "#" }]}`,
		`{"apiKey":{"v":["}",1]},"b":"c"}`:                          `{"apiKey":"#","b":"c"}`,
		`{"p\u0061ssword":"x"}`:                                     `{"p\u0061ssword":"#"}`,
		`["\ud83d\ude00\ud800 p\u0061ssword=\u0078y z"]`:            `["\ud83d\ude00\ud800 p\u0061ssword=# z"]`,
		`{"password=x":1}`:                                          `{"password=#":1}`,
		`{"name":"DB_PASSWORD","value":"x"}`:                        `{"name":"DB_PASSWORD","value":"#"}`,
		`{"user[password]":"x","SecretString":"x"}`:                 `{"user[password]":"#","SecretString":"#"}`,
		`{"token":"hunter2hunter"}`:                                 `{"token":"#"}`,
		`["{\"secret\":12}"]`:                                       `["{\"secret\":\"#\"}"]`,
		`[{"name":"password"},{"value":"x"}]`:                       ``,
		`{"password":null,"secret":true,"api_key":"","passwd":[ ]}`: ``,
		`{"token":"the","input_tokens":5}`:                          ``,
		`{"required":["password","x"]}`:                             ``,
	} {
		if want == "" {
			want = in
		}
		want = strings.ReplaceAll(want, "#", Mask)
		expect(t, m.JSON, in, want)
		expect(t, m.Text, in+"\n"+in, want+"\n"+want)
		expect(t, m.JSON, quoted(quoted(in)), quoted(quoted(want)))
	}
}

func TestDeepJSONIsRead(t *testing.T) {
	m := newMasker(t)
	nest := func(s string) string { return strings.Repeat(`{"a":[`, 256) + s + strings.Repeat("]}", 256) }
	expect(t, m.JSON, nest(`"password=x"`), nest(`"password=`+Mask+`"`))

	doc := `{"password":"hunter"}`
	for layer := range maxLayers + 3 {
		doc = quoted(doc)
		if got, _, _ := m.JSON([]byte(doc)); bytes.Contains(got, []byte("hunter")) || !json.Valid(got) {
			t.Errorf("in %d strings: got %.80s", layer+1, got)
		}
	}
}

func TestMalformedJSONIsStillRead(t *testing.T) {
	expect(t, newMasker(t).JSON, `{oops password=x "`, `{oops password=`+Mask+` "`)
}

func TestFieldsSparesOnlyExemptStringsOfTheRow(t *testing.T) {
	in, want := unmark(`{"cwd":"/password=x","note":"password=«x»","a":{"cwd":"/password=«x»"},` +
		`"model":["password=«x»"],"order_id":"password=x"}`)
	expect(t, newMasker(t).Fields, in, want)
}

func TestColumnNames(t *testing.T) {
	for _, c := range []struct {
		columns            string
		exempt, credential bool
	}{
		{"cwd repo_root model thinking_signature traceId id order_id orderID commit_sha", true, false},
		{"git_remote git_branch content_text valid input_tokens secret_id password_hash access_key_id", false, false},
		{"password apiKey X-Api-Key access_token client_secret Authorization token", false, true},
	} {
		for column := range strings.FieldsSeq(c.columns) {
			if Exempt(column) != c.exempt || CredentialName(column) != c.credential {
				t.Errorf("%s: exempt %t, credential %t", column, Exempt(column), CredentialName(column))
			}
		}
	}
}

func TestEachMaskIsCountedOnceUnderItsMostSpecificRule(t *testing.T) {
	text := "Authorization: Bearer ghp_" + madeUp(newDice(), alphanumeric, 36) + " password=x"
	_, hits, _ := newMasker(t).Text([]byte(text))
	if want := []Rule{GitHubToken, CredentialAssignment}; !slices.Equal(hits, want) {
		t.Errorf("got %v, want %v", hits, want)
	}
}

func TestRulesHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{"": true}
	for rule := range Rule(NumRules) {
		if seen[rule.String()] {
			t.Errorf("rule %d is named %q", rule, rule)
		}
		seen[rule.String()] = true
	}
}

func TestCleanInputIsReturnedWithoutAllocating(t *testing.T) {
	m := newMasker(t)
	in := []byte(`{"command":"ls \"a\"\ncat /home/dev/work/api/internal/Handler2.go","usage":{"input_tokens":5}}`)
	allocs := testing.AllocsPerRun(10, func() {
		for _, mask := range []maskFunc{m.Text, m.JSON, m.Fields} {
			if out, hits, err := mask(in); &out[0] != &in[0] || len(out) != len(in) || hits != nil || err != nil {
				t.Errorf("got %s, %v, %v", out, hits, err)
			}
		}
	})
	if allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}
