package redact

import "strings"

// A cue is a short text that calls for a finder. It matches in any case.
type cue struct {
	text    string // in lower case
	next    string // the bytes that may follow it, or none if it is long enough to do without
	kind    cueKind
	command *command   // for a programCue
	call    *loginCall // for a callCue
}

type cueKind uint8

const (
	nameCue cueKind = iota
	programCue
	callCue
	markCue
	urlCue
	atSignCue
	armourCue
	bearerCue
	identifiedCue
	passwordFlagCue
	pgpassCue
	hereStringCue
	colourCue
	percentCue
	entityCue
)

// fixedCues are the cues that don't come from the tables of names, commands and calls.
var fixedCues = []cue{
	{text: ":/", next: `/`, kind: urlCue},
	{text: `:\/`, next: `\`, kind: urlCue},
	{text: `:\\`, next: `/`, kind: urlCue},
	{text: "@", next: lowercase + numerals + "/(", kind: atSignCue},
	// These two start too far from a long run, or may have none.
	{text: "q~", next: alphanumeric + "-_.~", kind: markCue},
	{text: "$prod", next: "u", kind: markCue},
	{text: "begin", next: " ", kind: armourCue},
	{text: "-end", next: " ", kind: armourCue},
	{text: "bearer", next: " \t\\", kind: bearerCue},
	{text: "identified", next: " ", kind: identifiedCue},
	{text: "-p", next: " ", kind: passwordFlagCue},
	{text: ":5432", next: ":", kind: pgpassCue},
	{text: ":*", next: ":", kind: pgpassCue},
	{text: "<<", next: "<-'\" E", kind: hereStringCue},
	{text: "\x1b[", next: alphanumeric + ";:?", kind: colourCue},
	{text: "\x1b(", next: "B", kind: colourCue},
	{text: `\u001b`, next: "[", kind: colourCue},
	{text: `\x1b`, next: "[", kind: colourCue},
	{text: `\033`, next: "[", kind: colourCue},
	{text: `\e`, next: "[", kind: colourCue},
	{text: "^[", next: "[", kind: colourCue},
	{text: "[0", next: "m", kind: colourCue},
	{text: "[39", next: "m", kind: colourCue},
	{text: "%3", next: "ADad", kind: percentCue},
	{text: "%2", next: "05BFbf", kind: percentCue},
	{text: "%5", next: "Dd", kind: percentCue},
	{text: "&quot", next: ";", kind: entityCue},
	{text: "&#34", next: ";", kind: entityCue},
	{text: "&#39", next: ";", kind: entityCue},
	{text: "&#x27", next: ";", kind: entityCue},
	{text: "&gt", next: ";", kind: entityCue},
}

const (
	// afterCredentialWord may follow a credential's word in a name, or end the name. A zero is the end of the text.
	afterCredentialWord = uppercase + numerals + "_-.:=\"'`\\ \t\r\n*([]<>?\x00"
	// operatorStart may follow a name that is given a value at once.
	operatorStart = "=:\"\\\x00"
	afterProgram  = " \"'\\.,\r\n"
	// maxShortWord is the length up to which a credential's word may well be the start of another word.
	maxShortWord = 5
)

func allCues() []cue {
	cues := append([]cue(nil), fixedCues...)
	for i := range credentialWords {
		cues = append(cues, cue{text: credentialWords[i].word, next: credentialWords[i].followers(), kind: nameCue})
	}
	for i := range commands {
		for program := range strings.FieldsSeq(commands[i].programs) {
			cues = append(cues, cue{text: program, next: afterProgram, kind: programCue, command: &commands[i]})
		}
	}
	for i := range loginCalls {
		for ending := range strings.FieldsSeq(loginCalls[i].endings) {
			cues = append(cues, cue{text: ending, next: "(", kind: callCue, call: &loginCalls[i]})
		}
	}
	return cues
}

// followers returns the next of the word's cue.
func (w *credentialWord) followers() string {
	switch {
	case w.next != "" || len(w.word) > maxShortWord:
		return w.next
	case w.kind >= loginName:
		return afterCredentialWord + ",)|"
	}
	return afterCredentialWord
}

// isAt reports whether the cue starts at s[i], and is followed as it must be.
func (c *cue) isAt(s []byte, i int) bool {
	return hasFoldAt(s, i, c.text) && (c.next == "" || strings.IndexByte(c.next, at(s, i+len(c.text))) >= 0)
}
