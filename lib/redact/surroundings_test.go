package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// expectForms puts each password in each form, in place of §, and expects just that to be masked.
func expectForms(t *testing.T, passwords []string, forms ...string) {
	t.Helper()
	m := newMasker(t)
	for _, form := range forms {
		for _, password := range passwords {
			expectMarked(t, m, strings.ReplaceAll(form, "§", "«"+password+"»"))
		}
	}
}

var (
	// likelyPasswords are known wherever a password may stand, and anyPasswords only where one must.
	likelyPasswords = []string{"Maple-Otter471", "k9Xq2mZr7w", "Tr0ub4dor!x"}
	anyPasswords    = append([]string{"tulip7", "correct-horse-battery", "Sunshine", "83920174"}, likelyPasswords...)
)

var commandForms = []string{
	"curl -u admin:§ https://example.test", "curl -sS https://example.test --user 'admin:§' | jq .",
	"curl -su admin:§ x", "curl -uadmin:§ x", "curl --user=admin:§ x", "curl -X POST \\\n  -d '{\n}' \\\n  -u me:§ x",
	"/usr/bin/curl.exe -u \"me:§\" x", "run `curl -u me:§` first", "http -a me:§ GET :8080",
	"wget --user=me --password=§ x", "wget --http-password § x", "lftp -u me,§ host", "smbclient //h/s -U me%§",
	"mysql -u root -p§ shop", "mysqldump -uroot -p'§' shop > dump.sql", `ssh db "mysql -p§"`,
	"docker exec db mariadb -p§ -e 'select 1'", "mysqladmin -u root password '§'", "mongosh -u me -p § admin",
	"redis-cli -h cache -a § ping", "redis-cli AUTH §", "sqlcmd -S db -U sa -P '§'", "sqlplus scott/§@orcl",
	"rabbitmqctl add_user app §", "ldapsearch -x -D cn=admin -w § -b dc=x", "mosquitto_pub -u me -P § -t a",
	"sshpass -p § ssh -p 2222 me@host", "sshpass -p'§' scp a b:", "zip -P § a.zip a", "7z x -p§ a.7z",
	"docker login -u me -p § registry.example.test", "az login --service-principal -u app -p § --tenant t",
	"keytool -list -storepass § -keystore a", "ssh-keygen -t rsa -N '§' -f k",
	"openssl pkcs12 -export -passout pass:§ -out a", "openssl enc -aes-256-cbc -k § -in a", "openssl passwd -6 §",
	"htpasswd -bc .users me §", "ConvertTo-SecureString '§' -AsPlainText -Force",
	"gh secret set DEPLOY --body '§'", "kubectl create secret generic db --from-literal=url=§ -n prod",
	"fly secrets set A=§ B=§", "vault kv put secret/app db=§", "pulumi config set --secret db §",
	"aws ssm put-parameter --name /a/b --value § --type SecureString",
	"aws secretsmanager create-secret --name a --secret-string '§'",
	"az keyvault secret set --vault-name v --name n --value §", "aws configure set aws_secret_access_key §",
	"npm config set //registry.example.test/:_authToken §", "git config --global github.password §",
	"heroku config:set DB_PASSWORD=§", "redis-cli CONFIG SET requirepass §", "ngrok config add-authtoken §",
	"echo § | docker login -u me --password-stdin", "echo -n '§' | sudo -S ls", "echo '§' | chpasswd",
	`printf '%s' "§" | gh secret set A`, "echo § | wrangler secret put A", "gh auth login --with-token <<< §",
	`run(["curl", "-u", "me:§", url])`, `exec.Command("mysql", "-u", user, "-p§")`, `spawn('sshpass', ['-p', '§'])`,
	`["mysql","-u","root","-p§"]`, `{"command":"redis-cli","args":["-a","§"]}`, `["deploy","--password","§"]`,
	`args: ['--password', '§']`, "args:\n  - --password\n  - §\n", `["bash","-lc","mysql -p§ shop"]`,
	"zip -rP § a.zip a", "ldapsearch -xw § -b dc=x", "@@\n-mysql -uroot -p§ shop", "a.sh-12-sshpass -p § ssh host",
	"signtool sign /f a.pfx /p § a.exe", "xfreerdp /v:host /p:§", "db2 connect to shop user app using §",
	"curl -fsSLu me:§ x", "rar a -hp§ a.rar a", "ACL SETUSER app on >§ ~*", "sqlcmd -S db ^\r\n -P § ^\r\n -i a.sql",
	`"C:\Tools\mysql.exe" -u root -p§`, `bash -c 'mysql -p'"'"'§'"'"' shop'`, "chpasswd <<EOF\n§\nEOF\nls",
	"test: [CMD, redis-cli, -a, §, ping]", "command:\n  - redis-cli\n  - -a\n  - \"§\"\n  - ping",
	"     1\trun([\n     2\t  \"sshpass\",\n     3\t  \"-p\",\n     4\t  \"§\",\n     5\t])",
}

var unsureCommandForms = []string{
	"unknown-shell -u me -p § -h db", "fetch -u me:§ x", "net user me § /add", "vault login §",
	`dotnet user-secrets set "Db" "§"`, "deploy --token § --prod", "unknown-tool -p § up",
}

func TestPasswordsGivenToCommandsAreMasked(t *testing.T) {
	expectForms(t, anyPasswords, commandForms...)
	expectForms(t, likelyPasswords, unsureCommandForms...)
}

var syntaxForms = []string{
	"CREATE USER app WITH PASSWORD '§';", "alter role app with encrypted password '§';",
	"CREATE USER 'app'@'%' IDENTIFIED BY '§';", "alter user app identified by §;",
	"ALTER USER a IDENTIFIED WITH caching_sha2_password BY '§';", "CREATE LOGIN a WITH PASSWORD = N'§';",
	"<password>§</password>", `<wsse:Password Type="text">§</wsse:Password>`, "<apiKey><![CDATA[§]]></apiKey>",
	`<property name="password">§</property>`, "<key>Password</key>\n<string>§</string>",
	"<name>db.password</name>\n<value>§</value>", `<input type="text" name="password" id="p" value="§">`,
	"ENV DB_PASSWORD §", "ARG NPM_TOKEN=§", "set -gx DB_PASSWORD §", "setenv DB_PASSWORD §", `setx API_KEY "§"`,
	`$env:DB_PASSWORD = "§"`, `$password = '§';`, "Connect-Db -Password § -Port 1", `#define WIFI_PASSWORD "§"`,
	"machine example.test login me password §", "machine example.test\n  login me\n  password §\n",
	"app:§@tcp(db:3306)/shop", "jdbc:oracle:thin:scott/§@db:1521/x", "host=db password=§ dbname=x",
	"Server=db;Uid=me;Pwd=§;", "jdbc:mysql://db/x?user=me&password=§&ssl=true",
	`conn.setPassword("§");`, `builder.password("§").build()`, `req.Header.Set("X-Api-Key", "§")`,
	`os.getenv("DB_PASSWORD", "§")`, `config("SECRET_KEY", default="§")`, `define('DB_PASSWORD', '§');`,
	`process.env.DB_PASSWORD || '§'`, `os.environ.get("DB_PASSWORD") or "§"`, "${DB_PASSWORD:-§}",
	`env::var("DB_PASSWORD").unwrap_or("§".into())`, `requests.get(url, auth=("me", "§"))`,
	"variable \"db_password\" {\n  type    = string\n  default = \"§\"\n}", `var password string = "§"`,
	`char password[] = "§";`, `let password: &str = "§";`, `jwtSecret = []byte("§")`, "PASSWORD ?= §",
	"password = §\n", "  password: §\n", "    12→  password: §\n    13→", "spring.datasource.password=§",
	"kind: Secret\nmetadata:\n  name: db\nstringData:\n  url: §\n  other: \"§\"\ntype: Opaque\n---\ndata:\n  a: b",
	"apiVersion: v1\ndata:\n  url: §\nkind: Secret\nmetadata:\n  name: db",
	"     1→kind: Secret\n     2→data:\n     3→  url: §\n", "+kind: Secret\n+data:\n+  url: §\n",
	"items:\n- data:\n    a: §\n  kind: Secret\n- data:\n    b: c\n  kind: ConfigMap",
	`{"data":{"url":"§"},"kind":"Secret","metadata":{"name":"db"}}`,
	"$ kubectl get\n{\n  \"data\": {\n    \"url\": \"§\"\n  },\n  \"kind\": \"Secret\"\n}",
	`{"value":"§","name":"DB_PASSWORD"}`, `{"key":"password","value":{"stringValue":"§"}}`,
	"next=%2Fin%3Fpassword%3D§&a=b", "q=%7B%22password%22%3A%22§%22%7D", "&quot;password&quot;:&quot;§&quot;",
	"https://x-access-token:§@git.example.test/acme/api.git", "Cookie: theme=dark; sessionid=§; lang=en",
	"ENV['API_KEY'] ||= '§'", "export DB_PASSWORD=\\\n§", "api_key = (\n    \"§\"\n)", "DB_PASSWORD := §\n",
	"- value: §\n  name: DB_PASSWORD", "DB_PASSWORD:\n  value: §",
	`<string name="api_key" translatable="false">§</string>`, "db.example.test:5432:shop:app:§", "*:*:*:app:§",
	`http://corp\ops:§@proxy.example.test:8080`, "user%5Bpassword%5D=§&a=b", "User ID=me;Password=§;Initial Catalog=a",
	"12:kind: Secret\n13:data:\n14:  url: §", "a.yml-1-kind: Secret\na.yml:2:data:\na.yml-3-  url: §",
	"-kind: Secret\n-data:\n-  url: §", "  1→os.getenv(\n  2→  \"DB_PASSWORD\",\n  3→  \"§\")",
	"variable \"db_password\" {\n  description = \"for ${var.env}\"\n  default = \"§\"\n}",
	`add_argument("--password", type=str, default="§")`, "Cookie: prefs=a,b; session=§",
	"--set auth.rootPassword=§,auth.database=shop",
	`keyring.set_password("shop", "me", "§")`, "     1\tos.getenv(\n     2\t  \"DB_PASSWORD\",\n     3\t  \"§\")",
}

var unsureSyntaxForms = []string{
	"the password is §", "| password | § |", "requirepass §", `if password == "§":`, `SetBasicAuth("me", "§")`,
	"SET PASSWORD FOR me = '§';", "app:§@db.example.test:5432/x", "x-access-token:§@git.example.test/acme/api",
	"Set-Cookie: id=§; Path=/; Max-Age=31536000", "curl -b 'id=§' x", `[["Authorization","Basic §"]]`,
	`smtp.login("me@example.test", "§")`, `DriverManager.getConnection(url, "root", "§")`, `{user: "me", pwd: "§"}`,
	"INSERT INTO users (name, password) VALUES ('me', '§');", "page.getByLabel('Password').fill('§')",
	"Secret Access Key [None]: §", "/callback?code=§&state=1", "Credentials: me / §", "password set to §",
	"set-item DB_PASSWORD --value=§", "DBPassword:\n  Type: String\n  Default: §", `bcrypt.hash("§", 10)`,
	`jwt.sign({ a: 1, b: 2 }, "§")`, `connect("hr/§@db.example.test/xe")`, `AES.encrypt(data, "§")`,
	"conf/app.yml-11-password: §", "11:password:§", "/shop/prod/password: §", "DB_PASSWORD_ADMIN=§",
	"INSERT INTO users (name, password) VALUES ('a', '§'),\n ('b', '§');",
	"- { name: DB_PASS, value: § }",
}

// proseForms give a password away only to someone who reads them.
var proseForms = []string{
	"I reset the password for `ops` to `§`.", "§ is the root password", "sign in as **admin** / **§**.",
	"Password:\n§", "The generated password is:\n\n```\n§\n```", "$ echo $DB_PASSWORD\n§", "creds are deploy:§",
	"Test logins:\n- admin@example.test / §", "das Passwort ist §", "数据库密码是§，谢谢", "Пароль: §",
	"| User | Password |\n|---|---|\n| a | `§` |\n| b | §|\n\n| c | Other2024x |",
	"user,password,role\na,§,Owner2024", " user | password\n------+---------\n a    | §\n(1 row)",
	"USER   PASSWORD   ROLE\nadmin  §   Owner2024",
}

func TestPasswordsInSentencesAndTablesAreMasked(t *testing.T) {
	expectForms(t, likelyPasswords, proseForms...)
}

func TestEachSyntaxOfANameAndItsValue(t *testing.T) {
	expectForms(t, anyPasswords, syntaxForms...)
	expectForms(t, likelyPasswords, unsureSyntaxForms...)
}

func TestGeneratedValuesAreMaskedUnderWeakNames(t *testing.T) {
	dice := newDice()
	hex := madeUp(dice, "0123456789abcdef", 32)
	expectForms(t, []string{hex, madeUp(dice, alphanumeric, 20)},
		"DATADOG_KEY=§", "algoliaKey: '§',", `{"app_key":"§"}`, "/v1/find?key=§&q=1", "API_KEY_OPENAI=§",
		"?X-Amz-Expires=60&X-Amz-Signature=§", "SECRET_FOR_CI=§", `AES_KEY = bytes.fromhex("§")`,
		"VAULT_SECRET_ID=§", "PAGERDUTY_ROUTING_KEY=§", "TELEGRAM_API_HASH=§", "FACEBOOK_PAGE_TOKEN=§",
		"-Dsonar.login=§", "MASTER_KEY\x1b[20G§",
	)
	expectMarked(t, newMasker(t),
		"?sv=1&sig=«"+madeUp(dice, alphanumeric, 12)+"%2B"+madeUp(dice, alphanumeric, 28)+"%3D»&se=2",
		"use «acme_live_"+hex+"» or «qrx_"+hex+"» or «key-"+hex+"»",
		"«sk-acme-"+hex[:7]+"-x7k2mq9-w3z8vj4» «qrx_live_"+madeUp(dice, alphanumeric, 14)+"»",
		"«"+madeUp(dice, alphanumeric, 24)+"."+"GhX9_q"+"."+madeUp(dice, alphanumeric, 27)+"»",
		"VENDOR_KEY=«app-"+hex[:8]+"-x7k2mq9w»", "«"+hex+"_"+madeUp(dice, alphanumeric, 22)+"»",
		"-«qrx_"+hex+"»", "sed 's/«key-"+hex+"»//'", "«vendor_"+hex+"»", "«dose"+hex+"»", "123456789012345|«"+hex+"»",
		"the client secret that they sent is «"+hex+"»", "the secret's commit is "+hex, "app-"+hex+"01234567",
		"notes.md:«"+madeUp(dice, alphanumeric, 32)+"»", "session_"+hex, "pod/token-service-7d9c6b5f48-x2kqp",
		"cache_key="+hex, "commit_"+hex, "tmp_"+hex, "resp_"+hex, "PUBLIC_KEY="+hex, "secret_hash: "+hex,
	)
}

func TestPasswordsThatReadLikeCodeAreMaskedInSettings(t *testing.T) {
	expectForms(t, []string{"SuperSecretPass", "acme_prod_pass", "DonkeyKong"},
		"POSTGRES_PASSWORD: §\n", "Server=db;Password=§;Encrypt=true", "mysql --password=§ -h db",
		"spring.datasource.password=§",
	)
	seed := "ripple canyon this donkey option ivory jungle kitten lemon marble noble oyster"
	expectForms(t, []string{seed}, `MNEMONIC="§"`, "mnemonic: §\nnext", `{"mnemonic":"§"}`, "SEED_PHRASE='§'",
		`seedPhrase = "§"`, "Seed phrase: §",
	)
	expectMarked(t, newMasker(t),
		"spring.datasource.password=«Blue.Tiger.Lamp»", "[db]\n    password = «dragonfly»\n", "DB_PASSWORD='«$uperb!»'",
		`password: "«Grünkohlsuppe»"`, `passphrase = "«monkey river candle»"`, "SECRET_KEY=«g&pr=zqw+cmn1)0gib»",
		`mnemonic: "ADD"`, `Password("«supersecret»")`, `Password("", 1)`,
	)
}

func TestNamesThatStartLikeHarmlessOnesStillCount(t *testing.T) {
	expectForms(t, likelyPasswords,
		"MSG_BROKER_PASSWORD=§", "LABEL_STUDIO_API_KEY=§", "ERROR_TRACKING_SECRET=§", "CURSOR_TOKEN=§", "SYNC_TOKEN=§",
	)
}

func TestAMaskEndsWhereItsSecretMust(t *testing.T) {
	expectMarked(t, newMasker(t),
		"mysql -u root -p\"«abc123 shop»\nERROR 1045\nmore", "sudo -s <<EOF\napt update\nEOF",
		"https://«ghp_"+madeUp(newDice(), alphanumeric, 36)+"»@git.example.test/a/b.git",
		"a.json:12:  \"secret\": «{\na.json:13:    \"a\": \"Maple-Otter471\",»\nmore",
	)
}

func TestColourCodesHideNothing(t *testing.T) {
	body := madeUp(newDice(), lowercase, 36)
	for _, escape := range []string{"\x1b", `\u001b`, `\033`, `\e`, "^[", ""} {
		for _, marked := range []string{
			`¦[34;1m"password"¦[0m: ¦[32m"«tulip7»"¦[0m`,
			"pass¦[01;31mword¦[0m=«tul¦[1mip7»¦[0m next",
			"¦[1m«gh¦[0mp_" + body[:9] + "¦[0m" + body[9:] + "»",
			"x¦[31m«sk-" + body + "»¦[0m",
			"mysql ¦[33m-p¦[0m«tulip7»",
			"password: ¦[1mnull¦[0m",
		} {
			expectMarked(t, newMasker(t), strings.ReplaceAll(marked, "¦", escape))
		}
	}
	expectMarked(t, newMasker(t, Pattern{Pattern: `acme-\d+`}), "\x1b[1m«acme\x1b[0m-12»\x1b[K")
}

func TestCodeAndProseAboutCredentialsAreUntouched(t *testing.T) {
	expectMarked(t, newMasker(t),
		"if (typeof reply.refresh_token === 'string') save(reply)", "authorization: `Bearer ${this.session.jwt}`,",
		"self.password = password", "this.secret = value;", "const apiKey = options.key;", "password = new_password",
		"token = tokens[0]", "secret: opts?.secret ?? fallback,", "connect(password=pw, user=u)", "apiKey: key,",
		"password: Optional[str] = None", "def f(password=None):", "password?: string;", "secret: Buffer | string",
		"password: The password to log in with.", ":param password: user's password", `ACCESS_TOKEN = "access_token"`,
		`password: "Password is required"`, `apiKey: "YOUR_API_KEY"`, "API_KEY=sk-...", "password: ********",
		`password = f"{prefix}"`, "password: {{ .Values.db.password }}", "PASSWORD=%DB_PASS%", `password: "#{pw}"`,
		`"?token="+token`, "--- PASS: TestE2E_Login (0.01s)", `fields = ["password", "email"]`, `get("password", "")`,
		`{"password":{"type":"string","minLength":8}}`, "postgres://user:password@localhost/db", "id-token: write",
		"docker run -u 1000:1000 -p 8080:80 app", "mysql -u root -p shop", "mkdir -p a/b1/c2345 && git push -u origin x",
		"curl -u $USER:$PASS x", "echo $TOKEN | docker login --password-stdin", "echo hello2world | grep login",
		"the item identified by its name", "use the login -p option to", "set the password in the config",
		"usage: login --password PASSWORD", "kind: ConfigMap\ndata:\n  a: b", "image:v1.2.3@sha256:0123",
		"sk-ant-your-api-key-goes-here", "re_compile_pattern_with_a_very_long_name", "secretName: db-credentials",
		"secret: !0,", "my $pwd = $ftp->pwd;", "case 'accesskey': {\n  run()\n}", `password = "(hidden)"`,
		"f({ authToken: token }).then(g)", "ACCESS_TOKEN: 2001,", `type T = "CLIENT_SECRET" | "CLIENT_PATH"`,
		"f({password:r,options:i})", "All tests pass: TestLoginWorks", "SECRET=<base64_32_char_secret>",
		"`Bearer ${r.jwt}`", "API_KEY=test_key", `password: "foobar"`, "arn:aws:secretsmanager:r:1:secret:db",
		"userPrivateKey: Uint8Array,", "fn sign(private_key: &[u8]) {", "login(password: String!): Payload",
		"@type password: L{bytes}", ":param access_token: OpenID Connect token", "privateKey: 32-byte seed",
		"        password=dict(type='str'),", "    password = password[:-1]", "        secret = stdout\n",
		"{\n  refresh_token: refresh\n}", "this.#t.password = this.#c(e)", "InvalidSecret = 5005,", "--pass: #34d399;",
		"e&&(t.accessToken=w)}catch{}return", "let{email:n,password:r,options:i}=e", `a?"API_KEY":"other"`,
		`password: "Contraseña"`, `x = {'password': 'Пароль'}`, `accessToken: 'at', refreshToken: 'mock-refresh'`,
		`SecretAccessKey: "STRING_VALUE"`, `path.replace(/password=[^&]*/g, '')`, `Pwd: "C:\Users\me"`, "PASS: OnRemove",
		`["password", "new_password2"]`, `('auth', '0001_initial')`, `add_argument('--private-key', '--key-file')`,
		`'get_api_key': {path: [], query: ['id']}`, `"Bearer "+c.cfg.APIKey`, "sshpass -e ssh -p 2200 host",
		"pg_dump --no-password shop_2025", "docker run --name mysql -p3306:3306 mysql", "PASSWORD :'app_password';",
		"$Password = Read-Host -AsSecureString", `{"API_KEY":"${input:api-key}"}`, "restic -r sftp:u6190072@host.test:/a",
		"token: 'eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...'", "| Secret | Use |\n|---|---|\n| `STAGING_HOST` | ssh |",
		"type T struct {\n\tPassword  string\n\tHost      HostName2\n}", "[\n  \"ApiToken\",\n  \"PullRequest\",\n]",
		"- **Authorization:** Requires a session", "**Password Security**:", `log("encryption key: configured")`,
		"API key: usage-based pricing", "see RFC8628 for the authorization flow", `set_cookie(key="access_token")`,
		`h["x-api-key"]=o},next(e){`, "if not password: return",
		`BEARER = 'urn:oasis:names:tc:SAML:2.0:cm:bearer'`, `s = {"secret": "emoji/3299.png?v8"}`, "from_secret: db_host",
		`{"@repo/api-key":"workspace:*"}`, "echo ${API_KEY:0:4}", `accessSecret: 'oauth_token_secret'`, "API_KEY=SET",
		"GPG_ERR_NO_AUTH = _gpgme.GPG_ERR_NO_AUTH", `print("refresh token: ").strip()`, "http://auth:5000/v2.0",
		"file:///C:/Users/me/node_modules/@scope/a.js", "root:*:123:123:Operator",
		`h = {'Authorization': type1msg}`, "ERR_INVALID_PRIVATE_KEY = 404026",
		"pass=$((pass+1))", `secret = "%s:%s:%s"`, `{"apiKey":%q,"other":1}`, `case"apiKey":e=f.create(c,{key:r})`,
		"t.accessToken=null==r?void 0:r.a", `{key:"getAccessToken",value:(j=(0,s.a)(i.b((function(e){})))},{key:"b"}`,
		"add('AUTH', 'zones/layer7/summary')", "http://KEY:SECRET@host",
		"ACCESS_TOKEN = 'YYYYYYYY'", "#define REQ_MUTUAL_AUTH 0x00000002", `{'password': xq_ctx["password"]}`,
		"/ipfs/bafybeicklkqcnlvtiscr2hzkubjwnwjinvskffn4xorqeduft3wq7vm5u5",
		"document.cookie = 'sidebar=collapsed'", "pass=${line#*=}", "/nix/store/q7k2m9x4w1z8v5j3h6d0f2g9s4b7n1c5-xz",
		`STATE_KEY = "com.example.web2app.i18n.layers"`, "(r=r||{}).access_token=e;var a", `get_password("service1")`,
		"Authorization: Bearer &lt;access_token&gt;", "0x3859a10d43f7d7a2ad8ba1c940d7bebe6c7ee123f6a48659n",
		`ranges("C7C7CqBqBGDCDzBDB7DCHCk3B3BDC3BkEBG3BhhCkCHqBHFBDHCDkCDChqBzDB3BGk")`,
	)
}

func randomBase64(dice *rand.Rand, size, width int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(dice.Uint32())
	}
	var lines []string
	for text := base64.StdEncoding.EncodeToString(data); text != ""; text = text[min(width, len(text)):] {
		lines = append(lines, text[:min(width, len(text))])
	}
	return strings.Join(lines, "\n")
}

func TestEncodedDataIsUntouched(t *testing.T) {
	m := newMasker(t)
	dice := newDice()
	for range 50 {
		wrapped := randomBase64(dice, 200+dice.IntN(2000), 76)
		expectMarked(t, m,
			wrapped, `x = "`+strings.ReplaceAll(wrapped, "\n", "\" +\n  \"")+`"`,
			"   * "+strings.ReplaceAll(wrapped, "\n", "\n   * "),
			randomBase64(dice, 150+dice.IntN(2000), 1<<20), randomBase64(dice, 4000, 64),
			`{"base64":"`+randomBase64(dice, 1+dice.IntN(150), 1<<20)+`"}`,
		)
	}
	random := func(n int) string { return madeUp(dice, alphanumeric, n) }
	expectMarked(t, m,
		random(20)+"#"+random(20)+"^"+random(25)+":"+random(40)+";"+random(25)+"#"+random(20)+"^"+random(20),
		"QlpoOTFBWSZTW"+random(40)+"\n"+random(33)+"\n"+random(58)+"\n", `d="M24 4zm2 30h-4V22h4v12zm0-16h-4v-4h4v4z"`,
		"dpl_"+random(28), "«"+random(70)+"»,«"+random(40)+"»,«"+random(70)+"»",
	)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	prose := strings.Repeat("Nothing in this text is a secret.\n", 8)
	expectMarked(t, m, encode(prose), "«"+encode(prose+"password=tulip7\n")+"»")
}

func TestPiecesOfAPrivateKeyAreMasked(t *testing.T) {
	lines := randomBase64(newDice(), 48*4, 64)
	begin, end := marker("BEGIN", "PRIVATE KEY"), marker("END", "PRIVATE KEY")
	for _, sign := range []string{"+", "-", " "} {
		diff := strings.ReplaceAll(begin+"\n"+lines+"\nabQx", "\n", "\n"+sign)
		expectMarked(t, newMasker(t), "@@\n"+sign+" «"+diff+"»\n[cut off]")
	}
	expectMarked(t, newMasker(t), "tail:\n«"+lines+"\nab==\n"+end+"»", "middle:\n«"+lines+"»\nand so on")
}

func TestMaskingKeepsKeysApart(t *testing.T) {
	m := newMasker(t)
	dice := newDice()
	key := func() string { return "ghp_" + madeUp(dice, alphanumeric, 36) }
	in := `{"` + key() + `":1,"a":{"` + key() + `":2},"` + key() + `":3,"# 3":4,"` + key() + `":5,"#":6}`
	want := `{"#":1,"a":{"#":2},"# 2":3,"# 3":4,"# 4":5,"# 5":6}`
	in, want = strings.ReplaceAll(in, "#", Mask), strings.ReplaceAll(want, "#", Mask)
	for _, mask := range []maskFunc{m.Text, m.JSON, m.Fields} {
		expect(t, mask, in, want)
		expect(t, mask, `{"a":`+quoted(quoted(in))+`}`, `{"a":`+quoted(quoted(want))+`}`)
	}
}
