package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MaxBody is the size of the largest batch, as sent and as decoded.
const MaxBody = 64 << 20

const (
	usualBody   = 5 << 20   // a client closes a batch once it reaches 4 MiB
	maxWindow   = 8 << 20   // of a zstd frame
	requestCost = 256 << 10 // charged on top of each body, so that tiny batches are bounded too
)

var (
	errTooLarge = refuse(http.StatusRequestEntityTooLarge, "too_large")
	errEncoding = refuse(http.StatusUnsupportedMediaType, "unsupported_encoding")
	// Not 400, which would blame the rows for a fault of the link.
	errCutShort = refuse(http.StatusRequestTimeout, "incomplete_body")
)

// readDocument returns a small, uncompressed body.
func readDocument(r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if err != nil {
		return nil, errCutShort
	}
	if int64(len(body)) > limit {
		return nil, errTooLarge
	}
	return body, nil
}

// readBatch returns the decoded body, having taken room for it.
func readBatch(r *http.Request, room *lease) (string, error) {
	claimed, _ := strconv.ParseInt(r.Header.Get("X-Hyp-Uncompressed-Length"), 10, 64)
	decode, known := decoders[strings.ToLower(r.Header.Get("Content-Encoding"))]
	switch {
	case !known:
		return "", errEncoding
	case r.ContentLength < 0:
		return "", refuse(http.StatusLengthRequired, "length_required")
	case r.ContentLength > MaxBody || claimed > MaxBody:
		return "", errTooLarge
	}
	var guess int64 // the room for decoding, which believes the claim only so far
	if decode != nil {
		if guess = usualBody; claimed > 0 {
			guess = min(claimed, usualBody)
		}
	}
	if err := room.grow(r.Context(), requestCost+r.ContentLength+guess); err != nil {
		return "", err
	}
	body := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return "", errCutShort
	}
	if decode != nil {
		var err error
		if body, err = inflate(r.Context(), decode, body, guess, room); err != nil {
			return "", err
		}
	}
	return unsafe.String(unsafe.SliceData(body), len(body)), nil // nothing writes to it again
}

// inflate decodes packed into guess bytes. If it is longer, the rest is only measured, and it is
// decoded again once it is known to be within the limit.
func inflate(ctx context.Context, decode decoder, packed []byte, guess int64, room *lease) ([]byte, error) {
	plain := boundedBuffer{kept: make([]byte, 0, guess)}
	err := decode(&plain, bytes.NewReader(packed))
	if size := plain.size; err == nil && size > guess {
		if err := room.grow(ctx, size-guess); err != nil {
			return nil, err
		}
		plain = boundedBuffer{kept: make([]byte, 0, size)}
		err = decode(&plain, bytes.NewReader(packed))
	}
	switch {
	case err == nil:
		return plain.kept, nil
	case errors.Is(err, errTooLarge):
		return nil, errTooLarge
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, errEncoding // so that the client sends it plain
	}
	return nil, refuse(http.StatusBadRequest, "bad_encoding")
}

// boundedBuffer keeps what fits its capacity, and counts the rest up to MaxBody.
type boundedBuffer struct {
	kept []byte
	size int64
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.size += int64(len(p)); b.size > MaxBody {
		return 0, errTooLarge
	}
	b.kept = append(b.kept, p[:min(len(p), cap(b.kept)-len(b.kept))]...)
	return len(p), nil
}

type decoder func(plain io.Writer, packed io.Reader) error

var decoders = map[string]decoder{"": nil, "identity": nil, "gzip": decodeGzip, "zstd": decodeZstd}

func decodeGzip(plain io.Writer, packed io.Reader) error {
	reader, err := gzip.NewReader(packed)
	if err == nil {
		_, err = io.Copy(plain, reader)
	}
	return err
}

// zstdDecoders holds a few idle decoders. Each keeps a window, which the backlog doesn't count.
var zstdDecoders = sync.OnceValue(func() chan *zstd.Decoder {
	idle := make(chan *zstd.Decoder, min(runtime.GOMAXPROCS(0), 8))
	for range cap(idle) {
		reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)) // fails only on bad options
		idle <- reader
	}
	return idle
})

func decodeZstd(plain io.Writer, packed io.Reader) error {
	reader := <-zstdDecoders()
	defer func() { zstdDecoders() <- reader }()
	err := reader.Reset(packed)
	if err == nil {
		_, err = io.Copy(plain, reader)
	}
	return err
}
