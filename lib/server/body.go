package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"hypkit/lib/server/row"
)

// MaxBody is the size of the largest batch, as sent and as decoded.
const MaxBody = 64 << 20

const chunkSize = 64 << 10 // an upload holds no more room than this beyond what has arrived

var (
	errTooLarge = refuse(http.StatusRequestEntityTooLarge, "too_large")
	errEncoding = refuse(http.StatusUnsupportedMediaType, "unsupported_encoding")
	// Not 400, which would blame the rows for a fault of the link.
	errCutShort = refuse(http.StatusRequestTimeout, "incomplete_body")
)

// readObject decodes a small, uncompressed JSON object into document. It returns the object's text,
// as row.Queryable leaves it, or malformed if the body is not such a document.
func readObject(r *http.Request, limit int64, document any, malformed error) (string, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if err != nil {
		return "", errCutShort
	}
	if int64(len(body)) > limit {
		return "", errTooLarge
	}
	text := row.Queryable(string(body))
	isObject := strings.HasPrefix(strings.TrimSpace(text), "{") && utf8.ValidString(text)
	if !isObject || json.Unmarshal([]byte(text), document) != nil {
		return "", malformed
	}
	return text, nil
}

// readBatch returns the decoded body, having taken room for it.
func readBatch(r *http.Request, room *upload) (string, error) {
	claimed, _ := strconv.ParseInt(r.Header.Get("X-Hyp-Uncompressed-Length"), 10, 64) // only a hint
	decode, known := decoders[strings.ToLower(r.Header.Get("Content-Encoding"))]
	switch {
	case !known:
		return "", errEncoding
	case r.ContentLength < 0:
		return "", refuse(http.StatusLengthRequired, "length_required")
	case r.ContentLength > MaxBody || claimed > MaxBody:
		return "", errTooLarge
	}
	body, err := receive(r.Context(), r.Body, r.ContentLength, room)
	if err != nil {
		return "", err
	}
	if decode != nil {
		body, err = inflate(r.Context(), decode, body, claimed, room)
		if err != nil {
			return "", err
		}
	}
	return unsafe.String(unsafe.SliceData(body), len(body)), nil // nothing writes to it again
}

// receive reads size bytes, and takes room for them as they arrive.
func receive(ctx context.Context, body io.Reader, size int64, room *upload) ([]byte, error) {
	for left := size; left > 0; left -= chunkSize {
		length := min(left, chunkSize)
		if err := room.grow(ctx, length); err != nil {
			return nil, err
		}
		chunk := make([]byte, length)
		if _, err := io.ReadFull(body, chunk); err != nil {
			return nil, errCutShort
		}
		room.keep(chunk)
	}
	chunks, err := room.takeChunks()
	if err != nil {
		return nil, err
	}
	return bytes.Join(chunks, nil), nil
}
