package iceberg

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	puffinMagic = "PFA1"
	vectorMagic = "\xd1\xd3\x39\x64"
)

var (
	errFooter = errors.New("the Puffin footer is damaged")
	errVector = errors.New("the deletion vector is damaged")
)

// puffin is a file of blobs, with its footer's account of them.
type puffin struct {
	data  []byte
	Blobs []puffinBlob
}

type puffinBlob struct {
	Type           string
	Offset, Length int64
	Properties     struct {
		Target string `json:"referenced-data-file"`
	}
}

// openPuffin reads the footer: magic, JSON, its length, flags, magic.
func openPuffin(data []byte) (*puffin, error) {
	end := len(data) - 12
	if end < 8 || string(data[:4]) != puffinMagic || string(data[end+8:]) != puffinMagic {
		return nil, errors.New("not a Puffin file, or cut short")
	}
	const compressedFlag = 1
	if data[end+4]&compressedFlag != 0 {
		return nil, errors.New("the Puffin footer is compressed, which can't be read")
	}
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	if start < 8 || string(data[start-4:start]) != puffinMagic {
		return nil, errFooter
	}
	file := &puffin{data: data}
	if err := json.Unmarshal(data[start:end], file); err != nil {
		return nil, errFooter
	}
	return file, nil
}

// vector returns the deletion vector at offset, and the location of the data file that it is for.
func (p *puffin) vector(offset, length int64) (_ *roaring64.Bitmap, target string, err error) {
	i := slices.IndexFunc(p.Blobs, func(b puffinBlob) bool {
		return b.Type == "deletion-vector-v1" && b.Offset == offset && b.Length == length
	})
	if i < 0 || offset < 4 || length < 0 || length > int64(len(p.data))-offset {
		return nil, "", errors.New("the Puffin file has no deletion vector where its manifest says")
	}
	vector, err := decodeVector(p.data[offset:][:length])
	return vector, p.Blobs[i].Properties.Target, err
}

// decodeVector decodes a deletion-vector-v1 blob: length, magic, a portable roaring bitmap, CRC-32.
func decodeVector(blob []byte) (_ *roaring64.Bitmap, err error) {
	defer reportPanic(&err)
	const shortest = 20 // with a bitmap of no buckets
	if len(blob) < shortest {
		return nil, errVector
	}
	length := int(binary.BigEndian.Uint32(blob))
	body := blob[4 : len(blob)-4]
	checksum := binary.BigEndian.Uint32(blob[len(blob)-4:])
	bitmap, hasMagic := bytes.CutPrefix(body, []byte(vectorMagic))
	if length != len(body) || !hasMagic || crc32.ChecksumIEEE(body) != checksum {
		return nil, errVector
	}
	if buckets := binary.LittleEndian.Uint64(bitmap); buckets > uint64(len(bitmap)) { // the library allocates them
		return nil, errVector
	}
	vector := roaring64.New()
	rest := bytes.NewReader(bitmap)
	if _, err := vector.ReadFrom(rest); err != nil || rest.Len() > 0 {
		return nil, errVector
	}
	return rebuilt(vector)
}

// rebuilt copies a bitmap that was read unchecked, in which a lookup could miss a position. Validate
// would also refuse containers that are sound but larger than need be.
func rebuilt(unchecked *roaring64.Bitmap) (*roaring64.Bitmap, error) {
	const mostRows = 1 << 26 // of one file; it bounds this loop
	sound := roaring64.New()
	left := unchecked.GetCardinality()
	if left > mostRows {
		return nil, errVector
	}
	for positions := unchecked.Iterator(); positions.HasNext() && left > 0; left-- {
		sound.Add(positions.Next())
	}
	if sound.GetCardinality() != unchecked.GetCardinality() {
		return nil, errVector
	}
	return sound, nil
}
