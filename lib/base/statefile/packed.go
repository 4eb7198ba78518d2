package statefile

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Pack spells binary data as text with a checksum, since JSON would not show damage to it.
func Pack(data []byte) []byte {
	return base64.StdEncoding.AppendEncode(nil, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// Unpack reverses Pack.
func Unpack(text []byte) ([]byte, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errors.New("a checksum in it is wrong")
	}
	return data[:end], nil
}

// Rows is a set of row numbers that is stored packed. One that was read from nothing has a nil Bitmap.
type Rows struct{ *roaring64.Bitmap }

// NewRows returns an empty set.
func NewRows() Rows { return Rows{roaring64.New()} }

// MarshalText packs the set.
func (r Rows) MarshalText() ([]byte, error) {
	r.RunOptimize()
	data, err := r.ToBytes()
	return Pack(data), err
}

// UnmarshalText unpacks the set.
func (r *Rows) UnmarshalText(text []byte) error {
	data, err := Unpack(text)
	if err != nil {
		return err
	}
	r.Bitmap = roaring64.New()
	return r.UnmarshalBinary(data)
}

// Hashes is a set of 64-bit hashes, in order, that is stored packed.
type Hashes []uint64

// NewHashes returns the set of all the given hashes.
func NewHashes(lists ...[]uint64) Hashes {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Contains reports whether the hash is in the set.
func (h Hashes) Contains(hash uint64) bool {
	_, found := slices.BinarySearch(h, hash)
	return found
}

// MarshalText packs the set.
func (h Hashes) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.BigEndian, []uint64(h))
	return Pack(data), err
}

// UnmarshalText unpacks the set.
func (h *Hashes) UnmarshalText(text []byte) error {
	data, err := Unpack(text)
	if err == nil {
		*h = make(Hashes, len(data)/8)
		_, err = binary.Decode(data, binary.BigEndian, []uint64(*h))
	}
	return err
}
