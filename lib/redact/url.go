package redact

var (
	urlStop = setOf(" \t\r\n\"`<>\x00")
	slashes = setOf(`/\`)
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
			inPassword := password > 0 && host < password && !isPort(s[password:i]) && s[user] != '['
			if !inPassword {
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

func isPort(s []byte) bool {
	return len(s) <= maxJudged && (len(s) > 0 && digit.all(s) || isPlaceholder(s))
}
