package parquet

import "testing"

func TestAReusedFooterHasEachFilesOwnSchema(t *testing.T) {
	type element struct {
		Name string `thrift:"4,required"`
	}
	type metadata struct {
		Schema []element `thrift:"2,required"`
		Rows   int64     `thrift:"3,required"`
		Groups []element `thrift:"4,required"`
	}
	var f footer
	for i, name := range []string{"cwd", "cwd", "cwe", "cwd"} {
		data := marshal(t, metadata{Schema: []element{{"root"}, {name}}, Rows: int64(i)})
		if i == 3 { // a schema that fails halfway must leave nothing to reuse
			cut := newDecoder(data[:10])
			f.decode(&cut)
		}
		d := newDecoder(data)
		f.decode(&d)
		if d.err != nil || len(f.schema) != 2 || f.schema[1].name != name || f.rows != int64(i) {
			t.Errorf("file %d was read as %+v: %v", i, f, d.err)
		}
	}
}
