package redact

const maxHost = 260

var (
	hostByte = setOf(lowercase + numerals + "-_.:[]")
	urlStop  = setOf(" \t\r\n\"`<>\x00")
	slashes  = setOf(`/\`)
)

// urlPassword masks the credentials of the URL whose scheme ends at colon.
// People paste passwords unescaped, so one may hold a slash or an at sign.
func (sc *scanner) urlPassword(colon int) {
	s := sc.text
	user := slashes.skip(s, colon+1)
	password, host := 0, 0
read:
	for i := user; i < len(s) && !urlStop[s[i]]; i++ {
		switch s[i] {
		case ':':
			if slashes[at(s, i+1)] && slashes[at(s, i+2)] {
				break read // the next URL
			}
			if password == 0 {
				password = i + 1
			}
		case '@':
			host = i + 1
		case '/', '?', '#', '\\', ',', '\'':
			if password == 0 || s[user] == '[' || endsAuthority(s[:i], password, host) {
				break read
			}
		}
	}
	if host == 0 {
		return
	}
	userEnd := host - 1
	if password > 0 && password < host {
		userEnd = password - 1
		if !isPlaceholder(s[password : host-1]) {
			sc.add(password, host-1, URLPassword)
		}
	}
	// Git hosts take a token in place of the user.
	if name := s[user:userEnd]; len(name) >= 20 && identifier.all(name) && looksSecret(name) {
		sc.add(user, userEnd, URLPassword)
	}
}

// endsAuthority reports whether s ends in a host or a port, and so not in the
// middle of a password.
func endsAuthority(s []byte, password, host int) bool {
	last := s[max(password, host):]
	if len(last) > maxHost {
		return true
	}
	if host > password {
		return len(last) >= 2 && hostByte.all(last) || isPlaceholder(last)
	}
	return len(last) >= 2 && digit.all(last) || isPlaceholder(last)
}
