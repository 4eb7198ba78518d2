package sink

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"hypkit/lib/base/freelist"
)

// The content encodings.
const (
	Zstd = "zstd"
	Gzip = "gzip"
)

// BestEncoding picks from the values of an Accept-Encoding header, or returns "".
func BestEncoding(header []string) string {
	best := ""
	for offer := range strings.SplitSeq(strings.Join(header, ","), ",") {
		switch acceptedName(offer) {
		case Zstd:
			return Zstd
		case Gzip:
			best = Gzip
		}
	}
	return best
}

// acceptedName returns the name in an offer such as "gzip; q=0.5", or "" if its weight rules it out.
func acceptedName(offer string) string {
	compact := strings.Join(strings.Fields(strings.ToLower(offer)), "")
	name, weightText, hasWeight := strings.Cut(compact, ";q=")
	if !hasWeight {
		return name
	}
	weight, err := strconv.ParseFloat(weightText, 64)
	if err == nil && weight > 0 && weight <= 1 {
		return name
	}
	return ""
}

// Compress returns data in one of the content encodings, valid until release is called.
func Compress(encoding string, data []byte) (packed []byte, release func(), err error) {
	buffer := packedBuffers.Get()
	*buffer = slices.Grow((*buffer)[:0], len(data)/4) // enough for most text, which saves growing by steps
	if encoding == Zstd {
		*buffer, err = appendZstd(*buffer, data)
	} else {
		*buffer, err = appendGzip(*buffer, data)
	}
	return *buffer, func() { packedBuffers.Put(buffer) }, err
}

var (
	packedBuffers freelist.List[[]byte]
	gzipWriters   freelist.List[gzipWriter]
)

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(4<<20),     // a whole batch, so that a system prompt in every row is sent once
		zstd.WithEncoderConcurrency(2), // each holds a window
		zstd.WithLowerEncoderMem(true))
})

func appendZstd(dst, data []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return dst, err
	}
	return encoder.EncodeAll(data, dst), nil
}

// gzipWriter is made at its first use.
type gzipWriter struct{ *gzip.Writer }

func appendGzip(dst, data []byte) ([]byte, error) {
	writer := gzipWriters.Get()
	defer gzipWriters.Put(writer)
	if writer.Writer == nil {
		writer.Writer, _ = gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // only a bad level fails
	}
	out := bytes.NewBuffer(dst)
	writer.Reset(out)
	if _, err := writer.Write(data); err != nil {
		return dst, err
	}
	err := writer.Close()
	return out.Bytes(), err
}
