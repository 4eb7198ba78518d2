package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	usualBody = 5 << 20 // a client closes a batch once it reaches 4 MiB
	maxWindow = 8 << 20 // of a zstd frame
)

// inflate decodes a body, and believes the size that its sender claims only up to usualBody. If it
// is longer, the rest is only measured, and it is decoded again once it is known to be within the limit.
func inflate(ctx context.Context, decode decoder, packed []byte, claimed int64, room *upload) ([]byte, error) {
	guess := int64(usualBody)
	if claimed > 0 {
		guess = min(claimed, usualBody)
	}
	if err := room.grow(ctx, guess); err != nil {
		return nil, err
	}
	plain, err := decodeUpTo(guess, decode, packed)
	if err != nil || plain.size <= guess {
		return plain.kept, err
	}
	if err := room.grow(ctx, plain.size-guess); err != nil {
		return nil, err
	}
	plain, err = decodeUpTo(plain.size, decode, packed)
	return plain.kept, err
}

// decodeUpTo keeps the first bytes of the decoded body, and measures all of it.
func decodeUpTo(keep int64, decode decoder, packed []byte) (boundedBuffer, error) {
	plain := boundedBuffer{kept: make([]byte, 0, keep)}
	err := decode(&plain, bytes.NewReader(packed))
	switch {
	case err == nil:
		return plain, nil
	case errors.Is(err, errTooLarge):
		return boundedBuffer{}, errTooLarge
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return boundedBuffer{}, errEncoding // so that the client sends it plain
	}
	return boundedBuffer{}, refuse(http.StatusBadRequest, "bad_encoding")
}

// boundedBuffer keeps what fits its capacity, and counts the rest up to MaxBody.
type boundedBuffer struct {
	kept []byte
	size int64
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.size += int64(len(p))
	if b.size > MaxBody {
		return 0, errTooLarge
	}
	fits := min(len(p), cap(b.kept)-len(b.kept))
	b.kept = append(b.kept, p[:fits]...)
	return len(p), nil
}

type decoder func(plain io.Writer, packed io.Reader) error

// decoders has one for each Content-Encoding. A plain body needs none.
var decoders = map[string]decoder{"": nil, "identity": nil, "gzip": decodeGzip, "zstd": decodeZstd}

func decodeGzip(plain io.Writer, packed io.Reader) error {
	reader, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	_, err = io.Copy(plain, reader)
	return err
}

// zstdDecoders holds a few idle decoders. Each keeps a window, which the backlog doesn't count.
var zstdDecoders = sync.OnceValue(func() chan *zstd.Decoder {
	idle := make(chan *zstd.Decoder, min(runtime.GOMAXPROCS(0), 8))
	for range cap(idle) {
		// This fails only on bad options.
		reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		idle <- reader
	}
	return idle
})

func decodeZstd(plain io.Writer, packed io.Reader) error {
	reader := <-zstdDecoders()
	defer func() {
		_ = reader.Reset(nil) // lets go of the body
		zstdDecoders() <- reader
	}()
	if err := reader.Reset(packed); err != nil {
		return err
	}
	_, err := io.Copy(plain, reader)
	return err
}
