//go:build !linux

package store

import (
	"errors"
	"os"
)

func openNameless(string) (file *os.File, link func(path string) error, err error) {
	return nil, nil, errors.ErrUnsupported
}
