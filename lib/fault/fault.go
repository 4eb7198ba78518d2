// Package fault classifies errors by the exit code they end in.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Code is an exit code.
type Code int

// The documented exit codes.
const (
	OK Code = iota
	Failed
	Usage
	Partial
	Refused
	Busy
)

type coded struct {
	error
	code Code
}

func (c coded) Unwrap() error { return c.error }

// New formats an error that ends in code. Lines after the first give the next step.
func New(code Code, format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), code}
}

// Headline returns an error's first line, which says what went wrong.
func Headline(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// urgency ranks codes, so that a failure is never hidden behind one that cron ignores.
var urgency = [...]int{OK: 0, Busy: 1, Refused: 2, Partial: 3, Usage: 4, Failed: 5}

// CodeOf returns the exit code of err: the most urgent one if several errors were joined.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	for ; err != nil; err = errors.Unwrap(err) {
		switch e := err.(type) { //nolint:errorlint // this loop is the unwrapping
		case coded:
			return e.code
		case interface{ Unwrap() []error }:
			worst := OK
			for _, part := range e.Unwrap() {
				if code := CodeOf(part); urgency[code] > urgency[worst] {
					worst = code
				}
			}
			return worst
		}
	}
	return Failed
}
