package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errPageSize = errors.New("a Parquet page is not of the size that it claims")

// decompress replaces the contents of dst with a page of the given size. A size that the page
// claims is never allocated on its word alone.
func (f *File) decompress(dst, body []byte, codec format.CompressionCodec, size int) []byte {
	var err error
	switch {
	case codec == format.Uncompressed || len(body) == 0:
		dst = append(dst[:0], body...)
	case codec == format.Snappy:
		if length, _ := snappy.DecodedLen(body); length != size || size > 32*len(body) { // more than snappy can pack
			panic(errPageSize)
		}
		dst, err = snappy.Decode(slices.Grow(dst[:0], size)[:size], body)
	case codec == format.Lz4Raw:
		dst, err = parquet.Lz4Raw.Decode(dst[:0], body)
	default:
		page := bytes.NewBuffer(dst[:0])
		_, err = page.ReadFrom(io.LimitReader(f.stream(codec, bytes.NewReader(body)), int64(size)+1))
		dst = page.Bytes()
	}
	if check(err); len(dst) != size {
		panic(errPageSize)
	}
	return dst
}

func (f *File) stream(codec format.CompressionCodec, body io.Reader) io.Reader {
	switch codec {
	case format.Brotli:
		return brotli.NewReader(body)
	case format.Gzip:
		reader, err := gzip.NewReader(body)
		check(err)
		return reader
	case format.Zstd:
		if f.zstd == nil { // with one goroutine it has nothing to close
			var err error
			f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
			check(err)
		}
		check(f.zstd.Reset(body))
		return f.zstd
	}
	panic(fmt.Errorf("a Parquet column has compression %d, which can't be read", codec))
}
