package redact

import "bytes"

// A loginCall says which argument of some functions is a password. It counts from 1.
type loginCall struct {
	endings  string // of the functions' names, in lower case
	argument int
}

var loginCalls = [...]loginCall{
	{"login auth authenticate credential credentials credentialsprovider userpassword newstaticv4 wifi.begin", 2},
	{"getconnection mysqli_connect mysqli pdo sequelize plainauth", 3},
}

// loginCall masks the password among the arguments that start at i.
func (sc *scanner) loginCall(call *loginCall, i int) {
	s := upTo(sc.text, i+maxPipeline)
	var buffer [8]word
	arguments, _ := readArgv(buffer[:0], s, i)
	if len(arguments) < call.argument {
		return
	}
	password := arguments[call.argument-1]
	start, end := unquote(s, password.start, password.end)
	sc.maskLiteral(value{name: []byte("password"), kind: passName, start: start}, end)
}

// insertedValue masks the value that SQL's INSERT gives to the column n.
func (sc *scanner) insertedValue(n name) {
	s := upTo(sc.text, n.end+2*maxPipeline)
	near := before(s, n.start, maxPipeline)
	opening := columnList.skipBack(near, len(near))
	closing := columnList.skip(upTo(s, n.end+maxPipeline), n.end)
	keyword := whitespace.skip(s, closing+1)
	if at(near, opening-1) != '(' || at(s, closing) != ')' || !hasFoldAt(s, keyword, "values") {
		return
	}
	column := bytes.Count(near[opening:], []byte(","))
	values, _ := readArgv(nil, s, min(len(s), whitespace.skip(s, keyword+len("values"))+1))
	if column < len(values) {
		start, end := unquote(s, values[column].start, values[column].end)
		sc.maskLiteral(n.valueAt(s, start), end)
	}
}

var columnList = setOf(alphanumeric + "_, \t\r\n\"`")

// maxNearby is how far after a credential's name a word is taken for its value by its looks.
const maxNearby = 56

// nearbyValue is the last resort for a name that no syntax joins to a value. It masks a word soon after it on its line
// that looks much like a secret, and is either quoted or the last after a colon:
//
//	getByLabel("Password").fill("…")        Secret Access Key [None]: …
func (sc *scanner) nearbyValue(n name) {
	s := upTo(sc.text, n.end+maxNearby+maxJudged)
	limit := lineEnd(upTo(s, n.end+maxNearby), n.end)
	for start := n.closed + 1; start < limit; start++ {
		opener := s[start-1]
		isQuoted := opener == '"' || opener == '\''
		if !isQuoted && !hasAt(s, start-2, ": ") {
			continue
		}
		end := nearbyStop.find(s, start)
		closing, isClosed := quoteAt(s, end)
		isWhole := isQuoted && isClosed && s[closing] == opener || !isQuoted && endsLine(sc.text, end)
		if isWhole && looksChosen(s[start:end]) {
			sc.add(start, end, CredentialAssignment)
			return
		}
	}
}

var (
	nearbyStop = setOf(" \t\r\n\"'`\\")
	chosenByte = setOf(alphanumeric + "!@#$%^&*+?-_")
)

// looksChosen reports whether a word looks more like a password or a key than like anything else.
func looksChosen(word []byte) bool {
	if !looksSecret(word) || !chosenByte.all(word) || isExample(word) || isUUIDAt(word, 0) {
		return false
	}
	isMixed := lower.any(word) && upper.any(word)
	return looksGenerated(word) || isMixed && (hasLongNumber(word) || evidence(word) > len(word))
}
