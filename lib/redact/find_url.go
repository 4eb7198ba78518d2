package redact

import "bytes"

const maxHost = 260

var (
	hostByte = setOf(lowercase + numerals + "-_.:[]")
	hostName = setOf(lowercase + numerals + "-_.")
	urlStop  = setOf(" \t\r\n\"`<>\x00")
)

// urlLogin proposes the credentials of the URL whose scheme ends at colon.
func (sc *scanner) urlLogin(colon int) {
	s := sc.text
	if hasFoldAt(s, colon-len("file"), "file") {
		return
	}
	user := slashes.skip(s, colon+1)
	password, host := splitAuthority(s, user)
	if host == 0 {
		return
	}
	// The user may be named x-access-token, but what follows the at sign is not its value.
	sc.readTo.name = max(sc.readTo.name, host)
	userEnd := host - 1
	if password > 0 && password < host {
		userEnd = password - 1
		sc.proposeLogin(s[user:userEnd], password, host-1)
	}
	// Git hosts take a token in place of the user.
	if name := s[user:userEnd]; len(name) >= 20 && base64URL.all(name) && looksGenerated(name) {
		sc.proposeLogin(nil, user, userEnd)
	}
}

// proposeLogin proposes a user's password.
func (sc *scanner) proposeLogin(user []byte, start, end int) {
	sc.propose(candidate{form: urlPassword, rule: URLPassword, start: start, end: end, owner: owner{name: user}})
}

// splitAuthority returns where the password and the host start in the authority at user. Each is 0 if no colon or at
// sign comes before it. People paste passwords unescaped, so one may hold a slash or an at sign.
func splitAuthority(s []byte, user int) (password, host int) {
	for i := user; i < len(s) && !urlStop[s[i]]; i++ {
		switch s[i] {
		case ':':
			if slashes[at(s, i+1)] && slashes[at(s, i+2)] {
				return password, host // the next URL
			}
			if password == 0 {
				password = i + 1
			}
		case '@':
			host = i + 1
		case '/', '?', '#', '\\', ',', '\'', ';':
			isDomain := s[i] == '\\' && password == 0 && letter.all(s[user:i]) && !escapeLetter[at(s, i+1)] // corp\user
			if isDomain {
				continue
			}
			if password == 0 || s[user] == '[' || endsAuthority(s[:i], password, host) {
				return password, host
			}
		}
	}
	return password, host
}

// endsAuthority reports whether s ends in a host or a port, and so not in the middle of a password.
func endsAuthority(s []byte, password, host int) bool {
	last := s[max(password, host):]
	if len(last) > maxHost {
		return true
	}
	if isShellExpansion(last) || hasTemplateField(last) {
		return true
	}
	return len(last) >= 2 && (digit.all(last) || host > password && hostByte.all(last))
}

// startsRepository reports whether a host and a path start at i: git.example.com/acme or git.example.com:acme.
func startsRepository(s []byte, i int) bool {
	end := hostName.skip(upTo(s, i+maxName), i)
	return (at(s, end) == '/' || at(s, end) == ':') && alnum[at(s, end+1)] && end-i >= 6 && fullStop.any(s[i:end])
}

var loginStop = setOf(" \t\r\n\"'`")

// schemelessLogin proposes the password of a connection string that is no URL, and has an at sign just before host:
// user:password@tcp(host), user:password@host:port or jdbc:oracle:thin:user/password@host.
func (sc *scanner) schemelessLogin(host int) {
	s := sc.text
	isDriver := skipAny(s, host, "tcp(", "unix(") > host
	hostEnd := hostName.skip(upTo(s, host+maxName), host)
	hasPort := hostEnd > host && at(s, hostEnd) == ':' && digit[at(s, hostEnd+1)] && !hasAt(s, host, "sha")
	if isDriver || hasPort || skipAny(s, host, "/", "(") > host || startsRepository(s, host) {
		sc.loginBefore(host-1, isDriver)
	}
}

// userSchemes are followed by a colon and a user, and not by a password: mailto:me@host.
const userSchemes wordList = "mailto sftp ssh sip sips xmpp acct"

// loginBefore proposes the password of the user:password that ends at end. Without isCertain it must look like one.
func (sc *scanner) loginBefore(end int, isCertain bool) {
	near := before(sc.text, end, maxJudged)
	login := near[loginStop.findBack(near, len(near)):]
	separator := byte(':')
	if _, rest, isOracle := bytes.Cut(login, []byte(":thin:")); isOracle {
		login = rest
		separator = '/'
		isCertain = true
	}
	if user, password, _ := bytes.Cut(login, []byte("/")); identifier.all(user) && isPlainlyPassword(password) {
		separator = '/'
	}
	mark := bytes.IndexByte(login, separator)
	if mark < 1 || bytes.Contains(login, []byte(":/")) || bytes.Contains(login, []byte(`:\`)) {
		return
	}
	user := login[identifier.skipBack(login, mark):mark]
	password := login[mark+1:]
	looksRight := len(user) > 0 && looksSecret(password) && !slashes.any(password) && !userSchemes.has(user)
	if isCertain || looksRight {
		sc.proposeLogin(user, end-len(password), end)
	}
}

var pgpassField = setOf(alphanumeric + "*_.-")

// pgpassEntry proposes the password of PostgreSQL's host:port:database:user:password. The first colon is at i.
func (sc *scanner) pgpassEntry(i int) {
	s := upTo(sc.text, i+maxLine)
	near := before(s, i, maxName)
	host := pgpassField.skipBack(near, len(near))
	if host == len(near) || at(near, host-1) == ':' {
		return
	}
	for field := range 3 {
		end := pgpassField.skip(s, i+1)
		isUserID := field > 0 && digit.all(s[i+1:end]) // as in /etc/passwd
		if end == i+1 || at(s, end) != ':' || isUserID {
			return
		}
		i = end
	}
	password := s[i+1 : loginStop.find(s, i+1)]
	if alnum.any(password) && bytes.IndexByte(password, ':') < 0 {
		sc.proposeLogin(wordBefore(s, i), i+1, i+1+len(password))
	}
}
