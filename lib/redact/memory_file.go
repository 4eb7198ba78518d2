package redact

import (
	"bytes"
	"net/netip"
	"net/url"
)

// This file picks out what is worth remembering from a text that is masked whole, such as a sensitive file's.

// minUnnamed is the least length of a setting's value that is remembered whatever its name.
const minUnnamed = 16

var (
	settingEnd     = setOf(" \t\r\n\"'`,;<>\\")
	settingClosers = setOf("\"'\\ \t")
)

// SecretsOfFile returns the values in such a text that are worth remembering: each word that has a line to itself, and
// each setting's value that is long or has a credential's name. What the rules would mask in it is not looked for. The
// result is valid until the next call.
func (m *Masker) SecretsOfFile(text []byte) []Secret {
	m.secrets = m.secrets[:0]
	for line := range bytes.Lines(withoutColour(text)) {
		line = bytes.TrimSpace(line[skipGutter(line, 0):])
		line = line[:closingTagAt(line)]
		settings := m.noteSettings(line)
		isLoneWord := settings == 0 && len(line) >= minRemembered && !whitespace.any(line) && !opener[line[0]]
		if isLoneWord && !isPlace(line) {
			m.noteWord(line)
		}
	}
	return m.secrets
}

// closingTagAt returns where the tag starts in which a client has wrapped a command's output, or the line's end.
func closingTagAt(line []byte) int {
	if i := bytes.Index(line, []byte("</")); i >= 0 {
		return i
	}
	return len(line)
}

// noteSettings notes the values of a line's name=value, name: value and "name":"value", and counts them.
func (m *Masker) noteSettings(line []byte) (count int) {
	for i := 0; i < len(line); i++ {
		isColon := line[i] == ':' && (blank[at(line, i+1)] || quote[at(line, i-1)])
		if line[i] != '=' && !isColon {
			continue
		}
		start := settingClosers.skip(line, i+1)
		end := settingEnd.find(line, start)
		value := line[start:end]
		if alnum.any(value) { // or else it is the padding of base64
			count++
			m.noteSetting(before(line, settingClosers.skipBack(line, i), maxName), value)
		}
		i = max(i, end-1)
	}
	return count
}

// noteSetting takes the text that ends in the setting's name. A credential needs no digit if it is long.
func (m *Masker) noteSetting(name, value []byte) {
	m.noteGeneratedParts(value)
	if len(value) < minRemembered || isPlace(value) {
		return
	}
	isCredential := kindOfKey(name) >= keyVariable
	if isCredential && len(value) >= minUnnamed && !isShellExpansion(value) && !isLocation(value) {
		m.noteAnyWord(value)
	} else if isCredential || len(value) >= minUnnamed {
		m.noteWord(value)
	}
}

// noteGeneratedParts notes a key that is only part of a value, as in a webhook's URL or in sed's s/A=.*/A=key/.
func (m *Masker) noteGeneratedParts(value []byte) {
	for start := base64URL.find(value, 0); start < len(value); {
		end := base64URL.skip(value, start)
		if part := value[start:end]; len(part) < len(value) && looksGenerated(part) {
			m.noteWord(part)
		}
		start = base64URL.find(value, end)
	}
}

// isPlace knows a path of words, and an address such as http://localhost:3000/api. Most .env files have one, and a
// session repeats it hundreds of times. It has no login or query in which a secret could be.
func isPlace(value []byte) bool {
	if !bytes.Contains(value, []byte("://")) {
		return isLocation(value) && readsAsWords(value)
	}
	address, err := url.Parse(string(value))
	if err != nil || address.Scheme+"://"+address.Host+address.Path != string(value) {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	isLocal := address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate()
	return isLocal && (len(address.Path) < minRemembered || isWordsOnly([]byte(address.Path)))
}
