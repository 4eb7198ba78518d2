// Package fault says what kind of failure an error is, and what the user can do about it.
//
// An error's text says what went wrong, on one line. The next step is a hint, which is kept apart
// from that text, so that a newline in a path can't pass for a line of ours:
//
//	err := fault.New(fault.OrgManaged, "%s is org-managed", id)
//	return fault.WithHint(err, "You can still keep directories local.")
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

type kindError struct {
	error
	kind Kind
}

func (e kindError) Unwrap() error { return e.error }
func (e kindError) Kind() Kind    { return e.kind }

// New formats an error of the given kind. %w wraps a cause, as in fmt.Errorf.
func New(kind Kind, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

type hintError struct {
	error
	hint string
}

func (e hintError) Unwrap() error { return e.error }
func (e hintError) Hint() string  { return e.hint }

// WithHint adds the next step to an error, as a full sentence. It returns nil for a nil error.
func WithHint(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return hintError{err, fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of an error. Of several joined errors it returns the most urgent, so that
// a failure is never hidden behind an exit code that cron ignores.
func KindOf(err error) Kind {
	if err == nil {
		return Kind{}
	}
	if known, ok := err.(interface{ Kind() Kind }); ok {
		return known.Kind()
	}
	causes := causesOf(err)
	if len(causes) == 0 && errors.Is(err, fs.ErrPermission) {
		return Permission
	}
	if len(causes) == 0 {
		return Failed
	}
	var worst Kind
	for _, cause := range causes {
		kind := KindOf(cause)
		if urgency[kind.Exit] > urgency[worst.Exit] {
			worst = kind
		}
	}
	return worst
}

// ExitOf returns the exit code in which an error ends.
func ExitOf(err error) Exit { return KindOf(err).Exit }

func causesOf(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}

// Messages returns what went wrong: one message for each of the errors that errors.Join put
// together, with no repeats. Words that were wrapped around a join begin each of its messages.
func Messages(err error) []string {
	if err == nil {
		return nil
	}
	causes := causesOf(err)
	var texts []string
	for _, cause := range causes {
		texts = append(texts, cause.Error())
	}
	prefix, endsInCauses := strings.CutSuffix(err.Error(), strings.Join(texts, "\n"))
	if len(causes) == 0 || !endsInCauses {
		return []string{err.Error()}
	}
	var messages []string
	for _, cause := range causes {
		for _, message := range Messages(cause) {
			messages = appendNew(messages, prefix+message)
		}
	}
	return messages
}

// Headline returns the first of an error's messages.
func Headline(err error) string { return Messages(err)[0] }

// Hints returns the next steps that were added to an error or to its causes, with no repeats.
func Hints(err error) []string {
	var hints []string
	for _, cause := range causesOf(err) {
		for _, hint := range Hints(cause) {
			hints = appendNew(hints, hint)
		}
	}
	if hinted, ok := err.(interface{ Hint() string }); ok {
		hints = appendNew(hints, hinted.Hint())
	}
	return hints
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
