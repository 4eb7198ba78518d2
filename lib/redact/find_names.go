package redact

import "bytes"

// A nameKind is what a name says about its value. The later kinds say more.
type nameKind uint8

const (
	plainName   nameKind = iota
	keyName              // mostly harmless, so the value must look generated
	hintName             // is a keyName, and a password may be near it
	keyVariable          // is written like VENDOR_KEY, so the value need only be long and varied
	cookieName           // the value is a list of cookies
	weakName             // has harmless uses too, so the value must look like a secret
	loginName            // is said of a password, which may be near it, but has harmless uses too
	passName             // is short for password but has other uses, so the value must be more than a plain word
	strongName           // the value is a secret
	phraseName           // the value is a secret that may have spaces
	headerName           // the value is a secret, perhaps after a scheme such as Basic
)

// A credentialWord makes a name that ends in it a credential's.
type credentialWord struct {
	word string
	kind nameKind
	// alone means that it must be a word of its own: "bypass" doesn't end in the word "pass".
	alone bool
	// next, if set, holds the only bytes that may follow it. It spares the scan a word that code is full of.
	next string
	// The word before it may make it a strongName, or a plainName.
	strongAfter, plainAfter *wordSet
}

// credentialWords match in any case. The first match counts.
var credentialWords = [...]credentialWord{
	{word: "password", kind: strongName},
	{word: "passwords", kind: strongName},
	{word: "passwd", kind: strongName},
	{word: "passcode", kind: strongName},
	{word: "passphrase", kind: phraseName},
	{word: "pass_phrase", kind: phraseName},
	{word: "pass phrase", kind: phraseName},
	{word: "seedphrase", kind: phraseName},
	{word: "seed_phrase", kind: phraseName},
	{word: "seed phrase", kind: phraseName},
	{word: "_mnemonic", kind: phraseName},
	{word: "mnemonic", kind: keyName}, // an assembler has them too
	{word: "secret", kind: strongName, plainAfter: setOfWords("existing from pull")},
	{word: "authorization", kind: headerName},
	{word: "key", kind: keyName, strongAfter: secretKeyKinds, plainAfter: harmlessKeyKinds},
	{word: "keys", kind: plainName, strongAfter: setOfWords("api")},
	{word: "token", kind: weakName, strongAfter: secretTokenKinds, plainAfter: harmlessTokenKinds},
	{word: "pass", kind: passName, alone: true, strongAfter: passOwners, plainAfter: passSubjects},
	{word: "_pwd", kind: strongName},
	{word: "userpwd", kind: strongName},
	{word: "pwd", kind: passName, strongAfter: passOwners},
	{word: "pw", kind: passName, alone: true, strongAfter: passOwners},
	{word: "psk", kind: passName, alone: true},
	{word: "pat", kind: keyName, alone: true},
	{word: "basic auth", kind: loginName},
	{word: "auth", kind: weakName, alone: true, strongAfter: setOfWords("master rediscli stats")},
	{word: "cookie", kind: cookieName},
	{word: "cookies", kind: cookieName},
	{word: "credential", kind: loginName},
	{word: "credentials", kind: loginName},
	{word: "creds", kind: loginName},
	{word: "bearer", kind: weakName, alone: true},
	{word: "jwt", kind: weakName},
	{word: "sessid", kind: weakName},
	{word: "jsessionid", kind: weakName},
	{word: ".sid", kind: weakName},
	{word: "?sid", kind: weakName},
	{word: "&sid", kind: weakName},
	{word: "?session", kind: weakName},
	{word: "&session", kind: weakName},
	{word: "?code", kind: weakName}, // OAuth's, and an Azure function's key
	{word: "&code", kind: weakName},
	{word: "signature", kind: keyName, plainAfter: setOfWords("thinking thought")},
	{word: "sig", kind: keyName, alone: true, next: operatorStart},
	{word: "hmac", kind: keyName},
	{word: "salt", kind: keyName, alone: true},
	{word: "pepper", kind: keyName},
	{word: "secret_id", kind: keyName},
	{word: "api_hash", kind: keyName},
	{word: "api_tokens", kind: keyName},
	{word: "_appid", kind: keyName},
	{word: "?appid", kind: keyName},
	{word: "&appid", kind: keyName},
	{word: "_sk", kind: keyName, next: operatorStart},
	{word: "log in", kind: hintName, alone: true},
	{word: "sign in", kind: hintName, alone: true},
	{word: "login", kind: hintName, alone: true},
	{word: "logins", kind: hintName},
	{word: "authentication", kind: hintName},
	{word: "keystore", kind: hintName},
	{word: "encrypt", kind: hintName},
	{word: "decrypt", kind: hintName},
	{word: ".pfx", kind: hintName},

	// "Password" in other languages. Only ASCII matches in any case, so the Russian lacks its first letter.
	{word: "passwort", kind: loginName},
	{word: "kennwort", kind: loginName},
	{word: "mot de passe", kind: loginName},
	{word: "contraseña", kind: loginName},
	{word: "senha", kind: loginName, alone: true},
	{word: "wachtwoord", kind: loginName},
	{word: "hasło", kind: loginName},
	{word: "ароль", kind: loginName},
	{word: "密码", kind: loginName},
	{word: "パスワード", kind: loginName},
	{word: "비밀번호", kind: loginName},
}

const (
	credentialParts wordList = "pass pwd secret key apikey token auth cred cookie bearer jwt private"
	passwordWords   wordList = "password passwd passphrase passcode pwd"
)

var (
	secretKeyKinds = setOfWords("api secret access account private priv signing encryption master license licence " +
		"subscription preshared secretaccess xapi jwt hmac pragma")
	harmlessKeyKinds = setOfWords("public pub publishable site cache idempotency partition sort row object foreign " +
		"dedup dedupe lookup index group unique lock host websocket gpg")
	secretTokenKinds = setOfWords("access refresh auth oauth api bearer session security secret private bootstrap bot id")
	// harmlessTokenKinds mark a place in a list, or make a request safe to repeat.
	harmlessTokenKinds = setOfWords("page next continuation pagination sync resume version batch cursor " +
		"cancel cancellation idempotency key")
	passOwners = setOfWords("db database auth mysql pg postgres redis mongo smtp mail email ftp ssh admin root " +
		"user store key keystore require proxy bind sudo become login rabbitmq vnc wifi deploy")
	passSubjects = setOfWords("tests checks all should must to will first second last next one single render by")
	// verbs make a name more often that of a switch or a message: hasPassword.
	verbs = setOfWords("is has have no needs need use uses show hide ask prompt forgot invalid missing wrong incorrect")

	// qualifiers may follow a credential's word without changing what it means.
	qualifiers = setOfWords("value string str text plain plaintext base data confirmation confirm prod production " +
		"staging dev test live old new primary secondary")
	// descriptors make the name that of something about a credential.
	descriptors = setOfWords("id ids name names file path dir url uri endpoint type length len size count hint hash " +
		"sha digest fingerprint thumbprint checksum arn ref version prefix field header label algorithm alg at " +
		"time expiry address usage index uuid guid commit challenge")
)

const (
	// maxName bounds how much of a name is read on either side of its credential's word.
	maxName = 64
	// maxLaterWords is how many words of a name may follow its credential's word.
	maxLaterWords = 3
)

var (
	nameJoiner = setOf("_-. ")
	nameSuffix = setOf(numerals + "_")
	keyTail    = setOf(" ]:")
)

// kindOfName judges the name s[start:end]. The word before a credential's word may lie before start: "API key".
func kindOfName(s []byte, start, end int) nameKind {
	if hasAt(s, start-2, "::") || bytes.Contains(s[start:end], []byte("::")) {
		return plainName // a type's: AWS::KMS::Key
	}
	isQualified := true
	for range maxLaterWords + 1 {
		end = start + nameSuffix.skipBack(s[start:end], end-start)
		if found, ok := kindOfEnding(s[:end]); ok {
			return found.before(isQualified)
		}
		word, wordStart := lastWord(s[start:end], end-start)
		if wordStart == 0 || descriptors.has(word) {
			break
		}
		isQualified = isQualified && qualifiers.has(word)
		end = start + letter.findBack(s[start:end], wordStart)
	}
	return plainName
}

// before returns what is left of a word's kind when more words follow it. Qualifiers change nothing.
func (k nameKind) before(onlyQualifiers bool) nameKind {
	switch {
	case onlyQualifiers:
		return k
	case k >= strongName:
		return hintName
	}
	return min(k, keyName)
}

// wordsByEnding files the credentialWords under their last byte, in either case.
var wordsByEnding = func() (words [32][]*credentialWord) {
	for i := range credentialWords {
		w := &credentialWords[i]
		last := w.word[len(w.word)-1] % 32
		words[last] = append(words[last], w)
	}
	return words
}()

// kindOfEnding judges the credential's word that s ends in, if there is one.
func kindOfEnding(s []byte) (kind nameKind, found bool) {
	for _, w := range wordsByEnding[at(s, len(s)-1)%32] {
		if start := len(s) - len(w.word); hasFoldAt(s, start, w.word) {
			return w.kindAt(s, start), true
		}
	}
	return plainName, false
}

// kindAt judges the word, which is at s[start:], by what comes before it.
func (w *credentialWord) kindAt(s []byte, start int) nameKind {
	end := start
	if nameJoiner[at(s, end-1)] {
		end--
	}
	var previous []byte
	if letter[at(s, end-1)] {
		near := before(s, end, maxName)
		word, wordStart := lastWord(near, len(near))
		previous = word[min(len(word), escapeTail(near, wordStart)):]
	}
	isCamelCase := lower[at(s, start-1)] && upper[s[start]]
	switch {
	case w.strongAfter.has(previous):
		return max(w.kind, strongName)
	case w.plainAfter.has(previous) && string(s[start:]) != "TOKEN": // FACEBOOK_PAGE_TOKEN is one
		return plainName
	case hasAt(s, start-len("--no-"), "--no-"): // a switch
		return plainName
	case w.kind >= strongName && verbs.has(previous):
		return weakName
	case w.alone && !isCamelCase && !startsWord(s, start):
		return plainName
	case string(s[start:]) == "KEY" && at(s, start-1) == '_':
		return keyVariable
	}
	return w.kind
}

// kindOfKey judges a whole name, which may be a form's: user[password].
func kindOfKey(key []byte) nameKind {
	if at(key, 0) == '@' && slashes.any(key) {
		return plainName // a package
	}
	key = before(key, keyTail.skipBack(key, len(key)), 2*maxName)
	return kindOfName(key, 0, len(key))
}
