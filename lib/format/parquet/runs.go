package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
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

// nextPart consumes up to count values of one run, and says how many. It returns them in room, except
// that one value stands for all those of a run that is not packed.
func (r *runs) nextPart(room []int32, count int) (values []int32, length int, err error) {
	if r.left == 0 {
		if err := r.startRun(); err != nil {
			return nil, 0, err
		}
	}
	length = min(count, r.left)
	if r.isPacked {
		length = min(length, len(room))
		values = room[:length]
		r.unpack(values)
	} else {
		values = append(room[:0], r.repeated)
	}
	r.left -= length
	return values, length, nil
}

// onlyValue returns the value that all of the next count have, if they are equal. It consumes nothing.
func (r runs) onlyValue(count int) (value int32, ok bool) {
	var room [32]int32
	for done := 0; done < count; {
		values, length, err := r.nextPart(room[:], count-done)
		if err != nil {
			return 0, false
		}
		if done == 0 {
			value = values[0]
		}
		for _, other := range values {
			if other != value {
				return 0, false
			}
		}
		done += length
	}
	return value, true
}

// countHighest checks all count levels of a page, and returns how many are highest. It consumes nothing.
func (r runs) countHighest(count int, highest int32) (int, error) {
	const padding = 1024 // writers fill their last block of packed values
	var room [64]int32
	found := 0
	for count > 0 {
		if r.isPacked && r.width == 1 && min(count, r.left) >= 64 { // the usual levels, a word at a time
			found += bits.OnesCount64(littleEndian(r.packed[r.bit/8:]))
			r.bit += 64
			r.left -= 64
			count -= 64
			continue
		}
		levels, length, err := r.nextPart(room[:], count)
		if err != nil {
			return 0, err
		}
		repeats := length / len(levels)
		for _, level := range levels {
			if level > highest {
				return 0, errLevel
			}
			if level == highest {
				found += repeats
			}
		}
		count -= length
	}
	if r.left > padding {
		return 0, errCount
	}
	return found, nil
}
