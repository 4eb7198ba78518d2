package parquet

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// values are the raw values of a dictionary, or those of a page that are not null.
type values struct {
	data    []byte
	offsets []uint32 // of byte arrays
	width   int      // of the others, but 0 for booleans, which take a bit each
}

var booleans = [2][]byte{{0}, {1}}

// valuesOf reports whether the page has the given number of values, for each of which at then works.
func valuesOf(page parquet.Page, count int) (v values, ok bool) {
	raw := page.Data()
	v.data, v.offsets = raw.Data()
	switch raw.Kind() {
	case encoding.ByteArray:
		if v.data == nil {
			v.data = []byte{} // so that an empty string is not nil
		}
		return v, len(v.offsets) == count+1
	case encoding.Boolean:
		return values{data: v.data}, len(v.data) == (count+7)/8
	case encoding.Int32, encoding.Float:
		v.width = 4
	case encoding.Int64, encoding.Double:
		v.width = 8
	case encoding.Int96:
		v.width = 12
	case encoding.FixedLenByteArray:
		_, v.width = raw.FixedLenByteArray()
	}
	return values{data: v.data, width: v.width}, v.width > 0 && len(v.data) == count*v.width
}

// hasSurplus reports whether bytes follow the last byte array. They do when damage has made nulls of values.
func (v *values) hasSurplus() bool {
	return v.offsets != nil && int(v.offsets[len(v.offsets)-1]) != len(v.data)
}

// at returns a value in PLAIN form, less any length. A boolean is a whole byte.
func (v *values) at(i int) []byte {
	switch {
	case v.offsets != nil:
		end := v.offsets[i+1]
		return v.data[v.offsets[i]:end:end]
	case v.width > 0:
		end := (i + 1) * v.width
		return v.data[end-v.width : end : end]
	}
	return booleans[v.data[i/8]>>(i%8)&1]
}
