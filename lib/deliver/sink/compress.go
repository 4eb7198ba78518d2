package sink

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// The content encodings.
const (
	Zstd = "zstd"
	Gzip = "gzip"
)

// BestEncoding picks from the values of an Accept-Encoding header, or returns "".
func BestEncoding(header []string) (best string) {
	for offer := range strings.SplitSeq(strings.ToLower(strings.Join(header, ",")), ",") {
		name, weight, weighted := strings.Cut(strings.Join(strings.Fields(offer), ""), ";q=")
		if q, _ := strconv.ParseFloat(weight, 64); weighted && !(0 < q && q <= 1) {
			continue
		}
		if name == Zstd || name == Gzip && best == "" {
			best = name
		}
	}
	return best
}

var (
	// The window spans a batch, so that a system prompt repeated in every row is sent once.
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(4<<20), zstd.WithEncoderConcurrency(2), zstd.WithLowerEncoderMem(true))
	})
	gzipWriters = sync.Pool{New: func() any {
		writer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // only a bad level fails
		return writer
	}}
	buffers = sync.Pool{New: func() any { return new([]byte) }}
)

// Compress returns data in one of the content encodings, valid until release is called.
func Compress(encoding string, data []byte) (packed []byte, release func(), err error) {
	buffer := buffers.Get().(*[]byte)
	if encoding == Zstd {
		var encoder *zstd.Encoder
		if encoder, err = zstdEncoder(); err == nil {
			*buffer = encoder.EncodeAll(data, (*buffer)[:0])
		}
	} else {
		out, writer := bytes.NewBuffer((*buffer)[:0]), gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(out)
		_, err = writer.Write(data)
		err = errors.Join(err, writer.Close())
		*buffer = out.Bytes()
	}
	return *buffer, func() { buffers.Put(buffer) }, err
}
