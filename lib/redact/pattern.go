package redact

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"hypkit/lib/base/fault"
)

// A Pattern is a regular expression in JavaScript syntax, with its flags.
type Pattern struct {
	Pattern string `json:"pattern"`
	Flags   string `json:"flags"`
}

// backtrackSlots lets a repeated group cross about a megabyte.
const backtrackSlots = 8 << 20

// A customPattern is a Pattern that is known to compile.
type customPattern struct {
	// copies holds a *regexp2.Regexp for each search under way, as each search sets its own timeout.
	copies sync.Pool
}

func compilePatterns(patterns []Pattern) ([]*customPattern, error) {
	var compiled []*customPattern
	for i, p := range patterns {
		re, err := p.compile()
		if err != nil {
			return nil, fault.New(fault.BadInput, "redaction.custom_patterns: pattern %d: %w", i+1, err)
		}
		custom := new(customPattern)
		custom.copies.New = func() any {
			again, _ := p.compile() // it compiled above
			return again
		}
		custom.copies.Put(re)
		compiled = append(compiled, custom)
	}
	return compiled, nil
}

func (p Pattern) compile() (*regexp2.Regexp, error) {
	if p.Pattern == "" {
		return nil, errors.New("it is empty") // most likely a misspelt key
	}
	if i := strings.IndexFunc(p.Pattern, unicode.IsControl); i >= 0 {
		// JSON reads "\b" as a backspace, and the pattern would then never match.
		control, _ := utf8.DecodeRuneInString(p.Pattern[i:])
		err := fmt.Errorf("it holds the control character %U, which JSON makes of an escape with one backslash", control)
		return nil, fault.WithHint(err, `In JSON, write each backslash of a pattern twice, as in "\\bword\\b".`)
	}
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	return regexp2.Compile(p.Pattern, options, regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
}

func (p Pattern) options() (regexp2.RegexOptions, error) {
	options := regexp2.ECMAScript
	for _, flag := range p.Flags {
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u':
			options |= regexp2.Unicode
		case 'v':
			if usesSetNotation([]byte(p.Pattern)) {
				return 0, errors.New("the v flag's nested classes and set operations are not supported")
			}
			options |= regexp2.Unicode
		case 'g', 'd', 'y': // every match is masked, wherever it is
		default:
			return 0, fmt.Errorf("unknown flag %q", flag)
		}
	}
	return options, nil
}

// usesSetNotation finds the syntax of the v flag that regexp2 would silently
// read as something else.
func usesSetNotation(pattern []byte) bool {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		switch {
		case inClass && skipAny(rest, 0, "[", "--", "&&", `\q`) > 0:
			return true
		case rest[0] == '\\':
			i++
		case rest[0] == '[', rest[0] == ']':
			inClass = rest[0] == '['
		}
	}
	return false
}
