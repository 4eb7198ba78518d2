package redact

// This file finds the value after an operator: name=value, name: value, name := value and the like.

var (
	comparisons = []string{"===", "!==", "!=", "=="}
	// assignments are tried in order. A quote at the end of one is the value's.
	assignments = []string{":=", "=> ", "=>'", `=>"`, "?=", "+=", "||=", "??=", "<- ", ":** ", ":", "="}
	// parameterStart comes before a name in a connection string or a query.
	parameterStart = setOf(";&?")
)

func startsOperator(s []byte, i int) bool {
	return skipAny(s, i, assignments...) > i || hasAt(s, i, "!=")
}

// operatorEnd returns the end of the one of operators that is at i, or i.
func operatorEnd(s []byte, i int, operators []string) int {
	end := skipAny(s, i, operators...)
	if end > i && quote[s[end-1]] {
		return end - 1
	}
	return end
}

// assignedValue proposes the value after the operator at i.
func (sc *scanner) assignedValue(n name, i int) {
	s := sc.text
	if hasAt(s, n.start-2, "${") && i == n.end {
		sc.shellDefault(n, i)
		return
	}
	if end := operatorEnd(s, i, comparisons); end > i {
		v := n.literalAt(s, skipSpacing(s, end))
		v.kind = v.unsureKind()
		sc.proposeValue(v)
		return
	}
	end := operatorEnd(s, i, assignments)
	v := n.valueAt(s, skipType(s, skipSpacing(s, end)))
	v.syntax = syntaxOf(s, n, i, v.start)
	v.isSetting = v.syntax == shellSyntax && n.isSetting(s)
	v.kind = v.kindInPlace(s, n)
	if continued := skipAny(s, end, "\\\n", "\\\r\n"); continued > end {
		v.start = skipGutter(s, continued)
	}
	if opened := skipAny(s, v.start, "("); endsLine(s, opened) {
		v.start = blank.skip(s, opened)
		v = v.onNextLine(s)
	}
	sc.proposeValue(v)
}

var typeByte = setOf(alphanumeric + "_.&'[]<>|?* ")

// skipType skips the "string = " of password: string = "…".
func skipType(s []byte, i int) int {
	end := typeByte.skip(upTo(s, i+32), i)
	if end > i && !quote[s[i]] && hasAt(s, end-1, " = ") && isQuoteAt(s, end+2) {
		return end + len("= ")
	}
	return i
}

// kindInPlace returns what a name says of its value, given where the two stand.
func (v value) kindInPlace(s []byte, n name) nameKind {
	isSet := v.syntax == shellSyntax && (n.isVariable(s) || v.kind == passName && parameterStart[at(s, n.start-1)])
	switch {
	case isSet && v.kind >= weakName && v.kind <= passName:
		return strongName
	case v.kind == hintName && n.isVariable(s) && v.namesPassword(): // DB_PASSWORD_ADMIN
		return loginName
	}
	return v.kind
}

// onNextLine moves a value that its line doesn't hold to the next, if that is indented. Formatters put a long one
// there.
func (v value) onNextLine(s []byte) value {
	line := skipGutter(s, skipLineBreak(s, v.start))
	start := skipSpacing(s, line)
	isKey := at(s, whitespace.find(upTo(s, start+maxJudged), start)-1) == ':'
	if start == line || isKey || hasAt(s, start, "```") {
		return value{}
	}
	v.start = start
	if !isQuoteAt(s, start) {
		v.kind = min(v.kind, weakName) // it is more often a statement
	}
	return v
}

// shellDefault proposes the default of ${NAME:-default}, whose operator is at i.
func (sc *scanner) shellDefault(n name, i int) {
	s := upTo(sc.text, i+maxJudged)
	start := skipAny(s, i, ":-", ":=", ":?", ":+", ":", "=")
	end := indexFrom(s, start, '}')
	isSubstring := start == i+1 && digit[at(s, start)] && (at(s, start+1) == ':' || end == start+1)
	if start > i && end < len(s) && s[start-1] != '?' && s[start-1] != '+' && !blank[s[start]] && !isSubstring {
		sc.proposeLiteral(n.valueAt(s, start), end)
	}
}
