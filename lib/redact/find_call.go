package redact

import "bytes"

// This file finds the secrets among the arguments of functions and of SQL's INSERT.

// accessors are the functions whose first argument is a name, and whose second is its value or default.
const accessors wordList = "set put add env getenv setenv putenv environ get define fetch header property fill " +
	"default setdefault config variable append option"

// nextArgument proposes the string that follows a quoted name and a comma, as in getenv("NAME", "default").
func (sc *scanner) nextArgument(n name, i int) {
	s := sc.text
	if !isQuoteAt(s, n.end) {
		return
	}
	isOnNextLine := endsLine(s, i)
	if at(s, whitespace.skip(s, i)) == '[' {
		return
	}
	i = skipArgvGap(s, i)
	v := n.literalAt(s, skipAny(s, i, "with: ", "default=", "default: ", "fallback=", "value="))
	near := before(s, n.start, maxName)
	opening := beforeArgument.skipBack(near, argumentOpener.skipBack(near, len(near)))
	function := bytes.TrimSuffix(near[:max(0, opening-1)], []byte("<string>"))
	isAccessor := at(near, opening-1) == '(' && accessors.hasWordOf(wordBefore(function, len(function)))
	isFlag := at(s, n.start) == '-' && at(near, opening-1) != '('
	switch {
	case at(s, n.start) == '-' && (at(s, v.start+1) == '-' || !isQuoteAt(s, v.start)):
		if at(near, opening-1) == '(' { // add_argument("--password", "-p", default="…")
			sc.flagDefault(n)
		}
		return
	case isAccessor || isFlag:
	case isOnNextLine, s[n.end] == '`': // a list of names, as in Markdown
		v.kind = keyName
	default:
		v.kind = v.unsureKind() // it may be a list of names
	}
	sc.proposeValue(v)
}

var (
	argumentOpener = setOf("\"'`\\#")
	beforeArgument = setOf(numerals + " \t\r\n+-:→") // it may be on the next line, after that line's gutter
)

// flagDefault proposes the default among the later arguments of the call that defines a flag.
func (sc *scanner) flagDefault(n name) {
	s := upTo(sc.text, n.end+maxArguments)
	for i := argumentEndFrom(s, n.closed); at(s, i) == ','; i = argumentEndFrom(s, i+1) {
		argument := skipArgvGap(s, i)
		if start := skipAny(s, argument, "default="); start > argument {
			sc.proposeValue(n.literalAt(s, start))
		}
	}
}

// calledWith proposes the argument at i of a function that is named for a credential: setPassword("…").
func (sc *scanner) calledWith(n name, i int) {
	s := sc.text
	v := n.literalAt(s, whitespace.skip(s, i))
	function := s[identifier.skipBack(s[:n.end], n.end):n.end]
	isSetter := hasFoldAt(function, 0, "set") || hasFoldAt(function, 0, "with") || equalFold(function, "password")
	if !isSetter {
		v.kind = v.unsureKind()
	}
	isLookup := skipAny(function, 0, "get", "remove", "delete") > 0
	if isLookup || v.kind == weakName && !loginWords.hasWordOf(function) && !isSetter {
		v.kind = keyName // getPassword("user1"), or a parser's token("name")
	}
	second, isPair := secondOfPair(s, v.start)
	if isPair && loginWords.hasWordOf(function) {
		return // it is one of the loginCalls
	}
	if isPair && isSetter && isQuoteAt(s, second) { // set_password("service", "user", "…")
		v.start = second
		if third, ok := secondOfPair(s, second); ok {
			v.start = third
		}
	}
	sc.proposeValue(v)
}

// loginWords name what takes a user and then a password.
const loginWords wordList = "auth credential credentials creds"

// secondOfPair returns where the second argument starts, if the list at i has one.
func secondOfPair(s []byte, i int) (start int, ok bool) {
	near := upTo(s, i+maxJudged)
	comma := argumentEndFrom(near, i)
	return whitespace.skip(near, comma+1), at(near, comma) == ','
}

// fallbackEnd returns the position after what is at i, if it introduces a default or what is typed into a field.
func fallbackEnd(s []byte, i int) int {
	return skipAny(s, i, "||", "??", "?:", "or ", ".unwrap_or(", ".orElse(", ".unwrap_or_else(|_|", ".getOrElse(",
		".arg(", ".fill(", ".type(", ".sendKeys(", ".send_keys(", "| default(", "| default ")
}

// fallback proposes the default in env.NAME || "default", whose operator may be at i.
func (sc *scanner) fallback(n name, i int) {
	s := sc.text
	i = blank.skip(s, i)
	if end := fallbackEnd(s, i); end > i && at(s, n.end) != '`' && (s[i] != 'o' || afterCode[s[i-2]]) {
		sc.proposeValue(n.literalAt(s, blank.skip(s, end)))
	}
}

// A loginCall says which argument of some functions is a password. It counts from 1.
type loginCall struct {
	endings  string // of the functions' names, in lower case
	argument int
}

var loginCalls = [...]loginCall{
	{"login auth authenticate credential credentials credentialsprovider userpassword newstaticv4 pw_set wifi.begin", 2},
	{"jwt.sign jwt.verify jwt.encode jwt.decode createhmac sym_encrypt sym_decrypt aes_encrypt aes_decrypt bind_s", 2},
	{"getconnection mysqli_connect mysql_connect mysqli pdo sequelize plainauth create_user create_superuser " +
		"dbi->connect ftplib.ftp url.create andpassword", 3},
	{"bcrypt.hash argon2.hash hashsync hashpw password_hash hmac.new cookieparser hash::make .wallet toaccount", 1},
}

// loginCall proposes the password among the arguments that start at i.
func (sc *scanner) loginCall(call *loginCall, i int) {
	s := upTo(sc.text, i+maxArguments)
	for range call.argument - 1 {
		i = argumentEndFrom(s, i)
		if at(s, i) != ',' {
			return
		}
		i++
	}
	start := skipAny(s, whitespace.skip(s, i), "Some(")
	sc.proposeValue(value{owner{name: []byte("password"), kind: passName, syntax: literalOnly}, start})
}

// argumentEndFrom returns the position of the comma or the bracket that ends the argument at i, or len(s).
func argumentEndFrom(s []byte, i int) int {
	for depth := 0; i < len(s); i++ {
		mark, isQuote := quoteAt(s, i)
		switch {
		case isQuote:
			i = quotedEnd(s, mark, mark-i) - 1
		case opener[s[i]]:
			depth++
		case depth == 0 && (s[i] == ',' || closer[s[i]]):
			return i
		case closer[s[i]]:
			depth--
		}
	}
	return len(s)
}

var (
	opener = setOf("([{")
	closer = setOf(")]}")
)

// insertedValue proposes the value that SQL's INSERT gives to the column n.
func (sc *scanner) insertedValue(n name) {
	s := upTo(sc.text, n.end+maxInsert)
	near := before(s, n.start, maxArguments)
	opening := columnList.skipBack(near, len(near))
	closing := columnList.skip(upTo(s, n.end+maxArguments), n.end)
	keyword := whitespace.skip(s, closing+1)
	if at(near, opening-1) != '(' || at(s, closing) != ')' || !hasFoldAt(s, keyword, "values") {
		return
	}
	column := bytes.Count(near[opening:], []byte(","))
	for row := whitespace.skip(s, keyword+len("values")); at(s, row) == '('; {
		values, rowEnd := readArgv(nil, s, row+1)
		if column < len(values) {
			start, end := unquote(s, values[column].start, values[column].end)
			sc.proposeLiteral(n.valueAt(s, start), end)
		}
		if !hasAt(s, rowEnd, "),") {
			return
		}
		row = whitespace.skip(s, rowEnd+len("),"))
	}
}

const (
	// maxArguments bounds how much is read of a call's arguments, or of a list of columns.
	maxArguments = 256
	// maxInsert bounds how much is read of an INSERT.
	maxInsert = 8 << 10
)

var columnList = setOf(alphanumeric + "_, \t\r\n\"`")
