package hyppolicy

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/cli"
)

const longestToken = 32 << 10

// readToken takes the bootstrap token from a file, or from stdin if path is "" or "-".
func readToken(ctx context.Context, env *cli.Env, path string) (string, error) {
	source := env.Stdin
	if path != "" && path != "-" {
		file, err := os.Open(cli.ExpandHome(path))
		if err != nil { // the name isn't echoed: it may be the token, given by mistake
			return "", fault.New(fault.BadInput, "can't read --token-file: %w", errors.Unwrap(err))
		}
		defer file.Close() //nolint:errcheck // only read
		source = file
	}
	token, err := readSecret(ctx, source)
	switch {
	case err != nil:
		return "", err
	case token == "":
		return "", fault.WithHint(fault.New(fault.BadInput, "no token was given"), "Give it on stdin, or with --token-file.")
	case strings.ContainsAny(token, "\r\n") || len(token) >= longestToken:
		return "", fault.New(fault.BadInput, "the token must be one short line, with nothing else")
	}
	return token, nil
}

func readSecret(ctx context.Context, source io.Reader) (string, error) {
	if cli.IsTerminal(source) {
		return cli.Terminal{File: source.(*os.File)}.AskSecret(ctx, "Bootstrap token:")
	}
	data, err := cli.Interruptible(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(source, 2*longestToken)) // it may be UTF-16
	})
	return strings.TrimSpace(string(statefile.Text(data))), err
}
