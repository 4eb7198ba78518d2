package parquet

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// boundedCodecs decode no more than a page's header allows. parquet-go's own believe the compressed data, in
// which five bytes of Snappy can ask for 4 GiB. LZ4 can't grow more than 255 times, and is left as it is.
var boundedCodecs = []compress.Codec{
	bounded{&parquet.Snappy, decodeSnappy},
	bounded{&parquet.Zstd, decodeZstd},
	bounded{&parquet.Gzip, decodeGzip},
	bounded{&parquet.Brotli, decodeBrotli},
}

// The libraries' own errors are dropped, since they could quote the page.
var errCompression = errors.New("a Parquet page doesn't decompress to the size that it claims")

type bounded struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

// Decode is given a dst as long as the header says that the page is.
func (b bounded) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a version 2 page of nulls may have no compressed stream at all
		return dst[:0], nil
	}
	page, err := b.decode(dst, src)
	if err != nil || len(page) > len(dst) {
		return nil, errCompression
	}
	return page, nil
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if length, err := snappy.DecodedLen(src); err != nil || length > len(dst) {
		return nil, errCompression
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	page, err := decoder.DecodeAll(src, dst[:0])
	if err != nil || len(page) > len(dst) {
		return nil, errCompression
	}
	return dst[:copy(dst, page)], nil // parquet-go reads dst, which the decoder may have left
}

func decodeGzip(dst, src []byte) ([]byte, error) {
	stream, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return readStream(dst, stream)
}

func decodeBrotli(dst, src []byte) ([]byte, error) {
	return readStream(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readStream reads the whole of a stream into dst.
func readStream(dst []byte, stream io.Reader) ([]byte, error) {
	page := bytes.NewBuffer(dst[:0])
	_, err := page.ReadFrom(io.LimitReader(stream, int64(len(dst))+1))
	if err != nil || page.Len() > len(dst) {
		return nil, errCompression
	}
	return dst[:copy(dst, page.Bytes())], nil // the buffer may have grown
}
