package parquet

import (
	"encoding/binary"
	"math"
)

// runs reads the hybrid of run-length encoding and bit packing, in which levels, dictionary indexes
// and some booleans are stored. It allocates nothing, whatever length a run claims.
type runs struct {
	data  []byte // the runs after the current one
	width uint   // of a value, in bits; at most 32

	left     int // values in the current run
	isPacked bool
	repeated int32  // the value of a run that is not packed
	packed   []byte // from the start of a packed run to the end of data
	bit      uint   // the place of the next value in packed
}

// startRun reads the header of the next run.
func (r *runs) startRun() error {
	header, used := binary.Uvarint(r.data)
	count := int(header >> 1)
	if used <= 0 || header > math.MaxUint32 || count == 0 {
		return errShortPage
	}
	body := r.data[used:]
	r.isPacked = header&1 != 0
	if r.isPacked {
		return r.startPacked(body, count)
	}
	size := int(r.width+7) / 8
	if size > len(body) {
		return errShortPage
	}
	r.left = count
	r.repeated = int32(littleEndian(body[:size]))
	r.data = body[size:]
	return nil
}

// startPacked begins a run of groups of eight values. Some writers leave out the end of the last group.
func (r *runs) startPacked(body []byte, groups int) error {
	size := groups * int(r.width)
	r.left = groups * 8
	if size > len(body) {
		size = len(body)
		r.left = size * 8 / int(r.width)
	}
	if r.left == 0 {
		return errShortPage
	}
	r.packed = body
	r.bit = 0
	r.data = body[size:]
	return nil
}

// littleEndian reads the first eight bytes of data as a number, or as many as it has.
func littleEndian(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var value uint64
	for i, b := range data {
		value |= uint64(b) << (8 * i)
	}
	return value
}

// read fills dst with the next values.
func (r *runs) read(dst []int32) error {
	for len(dst) > 0 {
		if r.left == 0 {
			if err := r.startRun(); err != nil {
				return err
			}
		}
		part := dst[:min(len(dst), r.left)]
		if r.isPacked {
			r.unpack(part)
		} else {
			fill(part, r.repeated)
		}
		r.left -= len(part)
		dst = dst[len(part):]
	}
	return nil
}

func fill(dst []int32, value int32) {
	for i := range dst {
		dst[i] = value
	}
}

func (r *runs) unpack(dst []int32) {
	packed, bit, width := r.packed, r.bit, r.width
	mask := uint64(1)<<width - 1
	for i := range dst {
		dst[i] = int32(littleEndian(packed[bit/8:]) >> (bit % 8) & mask)
		bit += width
	}
	r.bit = bit
}

// next returns the next value.
func (r *runs) next() (int32, error) {
	var one [1]int32
	err := r.read(one[:])
	return one[0], err
}

// only returns the value of a first run that repeats it exactly count times. It consumes nothing.
func (r runs) only(count int) (value int32, ok bool) {
	if r.left == 0 && r.startRun() != nil {
		return 0, false
	}
	return r.repeated, !r.isPacked && r.left == count
}

// readAll is read for all of a page's values. It fails if the last run is far too long for them.
func (r *runs) readAll(dst []int32) error {
	const padding = 1024 // writers fill their last block of packed values
	if err := r.read(dst); err != nil {
		return err
	}
	if r.left > padding {
		return errCount
	}
	return nil
}
