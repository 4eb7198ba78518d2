package parquet

import (
	"errors"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

func marshal(t *testing.T, value any) []byte {
	data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
	must(t, err)
	return data
}

func TestFieldsOfALaterFormatAreSkipped(t *testing.T) {
	type inner struct {
		Flags []bool `thrift:"1,required"`
	}
	data := marshal(t, struct {
		Columns []inner   `thrift:"1,required"`
		Nested  [][]inner `thrift:"2,required"`
		Rows    int64     `thrift:"3,required"`
		Flag    bool      `thrift:"4,required"`
		Byte    int8      `thrift:"5,required"`
		Short   int16     `thrift:"6,required"`
		Ratio   float64   `thrift:"7,required"`
		Far     string    `thrift:"400,required"`
	}{nil, [][]inner{{{[]bool{true, false, true}}}}, 42, true, -1, 300, 0.5, "text"})
	var group rowGroup
	d := newDecoder(append(data, "the page"...))
	group.decode(&d)
	if d.err != nil || d.at != len(data) || group.rows != 42 {
		t.Errorf("read %d of %d bytes as %+v: %v", d.at, len(data), group, d.err)
	}
}

func TestAMissingOrMistypedFieldIsRefused(t *testing.T) {
	type missing struct {
		Rows int64 `thrift:"3,required"`
	}
	type mistyped struct {
		Columns []missing `thrift:"1,required"`
		Rows    string    `thrift:"3,required"`
	}
	for _, data := range [][]byte{marshal(t, missing{1}), marshal(t, mistyped{Rows: "1"}), {0x19, 0x10, 0x26, 2, 0}} {
		d := newDecoder(data)
		new(rowGroup).decode(&d)
		if !errors.Is(d.err, errField) {
			t.Errorf("%x: got %v", data, d.err)
		}
	}
}
