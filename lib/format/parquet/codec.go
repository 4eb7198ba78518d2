package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// No page can shrink by more than these factors.
const (
	maxSnappyRatio = 32
	maxLZ4Ratio    = 255
)

// The libraries' own errors are dropped, since they could quote the page.
var errCompression = errors.New("a Parquet page doesn't decompress to the size that it claims")

// decompressor keeps what a codec can reuse.
type decompressor struct {
	zstd *zstd.Decoder // with one goroutine, it needs no closing
}

// decompress returns a page of the given size, in the memory of dst if it fits. A size that the page
// claims is never allocated on its word alone.
func (d *decompressor) decompress(dst, body []byte, codec format.CompressionCodec, size int) ([]byte, error) {
	if size < 0 {
		return nil, errCompression
	}
	if len(body) == 0 { // a version 2 page of nulls may have no compressed stream at all
		codec = format.Uncompressed
	}
	var err error
	switch codec {
	case format.Uncompressed:
		dst = append(dst[:0], body...)
	case format.Snappy:
		dst, err = decodeSnappy(dst, body, size)
	case format.Lz4Raw, format.Lz4:
		dst, err = decodeLZ4(dst, body, size, codec == format.Lz4)
	case format.Gzip, format.Brotli, format.Zstd:
		dst, err = d.decodeStream(dst, body, codec, size)
	default:
		return nil, fmt.Errorf("a Parquet column has compression %d, which can't be read", codec)
	}
	if err != nil || len(dst) != size {
		return nil, errCompression
	}
	return dst, nil
}

func decodeSnappy(dst, body []byte, size int) ([]byte, error) {
	length, err := snappy.DecodedLen(body)
	if err != nil || length != size || size > maxSnappyRatio*len(body) {
		return nil, errCompression
	}
	return snappy.Decode(resize(dst, size), body)
}

// decodeLZ4 reads one block. The older LZ4 codec meant that to some writers, and Hadoop's frames to others.
func decodeLZ4(dst, body []byte, size int, mayBeFramed bool) ([]byte, error) {
	if size > maxLZ4Ratio*len(body) {
		return nil, errCompression
	}
	dst = resize(dst, size)
	if size == 0 || mayBeFramed && decodeHadoopFrames(dst, body) {
		return dst, nil
	}
	length, err := lz4.UncompressBlock(body, dst)
	if err != nil {
		return nil, err
	}
	return dst[:length], nil
}

// decodeHadoopFrames reports whether body is frames that fill dst. Each is two lengths and a block.
func decodeHadoopFrames(dst, body []byte) bool {
	for len(body) >= 8 {
		plain := int(binary.BigEndian.Uint32(body))
		packed := int(binary.BigEndian.Uint32(body[4:]))
		body = body[8:]
		if plain > len(dst) || packed > len(body) {
			return false
		}
		length, err := lz4.UncompressBlock(body[:packed], dst[:plain])
		if err != nil || length != plain {
			return false
		}
		dst = dst[plain:]
		body = body[packed:]
	}
	return len(body) == 0 && len(dst) == 0
}

func (d *decompressor) decodeStream(dst, body []byte, codec format.CompressionCodec, size int) ([]byte, error) {
	stream, err := d.openStream(codec, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	page := bytes.NewBuffer(dst[:0])
	page.Grow(min(size, maxSnappyRatio*len(body)) + bytes.MinRead)
	_, err = page.ReadFrom(io.LimitReader(stream, int64(size)+1))
	return page.Bytes(), err
}

func (d *decompressor) openStream(codec format.CompressionCodec, body io.Reader) (io.Reader, error) {
	switch codec {
	case format.Brotli:
		return brotli.NewReader(body), nil
	case format.Gzip:
		return gzip.NewReader(body)
	}
	if d.zstd != nil {
		return d.zstd, d.zstd.Reset(body)
	}
	var err error
	d.zstd, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	return d.zstd, err
}
