package redact

// This file knows what the passwords that people choose look like. Its tests run from the most lenient to the
// strictest.

const (
	minChosen       = 8
	maxChosen       = 64
	passwordSymbols = "!@#$%^&*+?"
)

var (
	passwordSym  = setOf(passwordSymbols)
	passwordByte = setOf(alphanumeric + passwordSymbols + "-_")
)

// isMoreThanAWord reports whether a text could be a password, and is no plain word, number or path.
func isMoreThanAWord(text []byte) bool {
	if len(text) < 6 || whitespace.any(text) || !letter.any(text) || isLocation(text) {
		return false
	}
	if digit.any(text) {
		return !hasOnlyTechnicalNumbers(text)
	}
	return passwordSym.any(text) || !readsAsWords(text) || upper[text[0]] && isCompound(text)
}

// isShortPassword knows a word with a number, which is too short for looksSecret: tulip7.
func isShortPassword(text []byte) bool { return len(text) < minChosen && isWordAndNumber(text, 5) }

// looksChosen reports whether a word looks more like a password or a key than like anything else.
func looksChosen(word []byte) bool {
	if !looksSecret(word) || !passwordByte.all(word) || isUUIDAt(word, 0) {
		return false
	}
	isMixed := lower.any(word) && upper.any(word)
	return looksGenerated(word) || isMixed && (hasLongNumber(word) || evidence(word) > len(word))
}

// isPlainlyPassword passes words with a number at their end (Maple-Otter471), words with digits and symbols in them
// (Tr0ub4dor!x), and what a password manager makes.
func isPlainlyPassword(word []byte) bool {
	if len(word) < minChosen || len(word) > maxChosen || !isVaried(word) {
		return false
	}
	if !digit.any(word) {
		return len(word) >= 12 && evidence(word) > len(word)
	}
	isRandom := len(word) >= 10 && alnum.all(word) && evidence(word) > len(word)/2
	return (hasPasswordSymbol(word) || endsInNumber(word) || isRandom) && !hasOnlyTechnicalNumbers(word)
}

// isVaried reports whether a word has small letters, and also capitals, a symbol or a number.
func isVaried(word []byte) bool {
	if !alnum[word[0]] || !lower.any(word) || !passwordByte.all(word) || hasAt(word, 0, "0x") {
		return false
	}
	return upper.any(word) || hasPasswordSymbol(word) && len(word) > minChosen || isWordAndNumber(word, 10)
}

// bitSizes end the names of types and algorithms.
const bitSizes wordList = "16 32 64 128 192 256 384 512 768 1024 1305 2048 4096 25519"

// endsInNumber reports whether two or more digits follow a word's last small letter, as in no variable's name.
func endsInNumber(word []byte) bool {
	end := alnum.findBack(word, len(word))
	number := digit.skipBack(word, end)
	isVariable := identifier.all(word) && !alnum.all(word)
	followsWord := number >= 4 && lower[at(word, alnum.findBack(word, number)-1)]
	return end-number >= 2 && followsWord && !isVariable && !bitSizes.has(word[number:end])
}

// isWordAndNumber reports whether a text is at least so many small letters, and then a number.
func isWordAndNumber(text []byte, letters int) bool {
	number := lower.skip(text, 0)
	return number >= letters && number < len(text) && digit.all(text[number:])
}

// hasPasswordSymbol reports whether a word has a symbol other than those of escapes, questions, sums and versions.
func hasPasswordSymbol(word []byte) bool {
	for i := passwordSym.find(word, 0); i < len(word); i = passwordSym.find(word, i+1) {
		_, isEscape := hexEscapeAt(word, i, "%", 2)
		isVersion := word[i] == '@' && digit[at(word, skipAny(word, i+1, "v"))]
		isCode := !upper.any(word) && (isVersion || word[i] == '+' || word[i] == '#' && digit[word[0]])
		if !isEscape && !isCode && (i < len(word)-1 || word[i] == '!') {
			return true
		}
	}
	return false
}
