package cursor

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// FuzzDecode checks decode against protobuf's own reader, and that no blob can make a step panic.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x0a\x02hi"))
	f.Add([]byte("\x12\x0f\x0a\x06\x0a\x04\x0a\x02ls\xca\x03\x01c\xd8\x03\x07"))
	f.Add([]byte("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x0b\x0c\x0d1234"))
	f.Add([]byte("\x0a\x7f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := decode(data)
		if micros := stepOf(m).micros; micros < 0 || m.micros(1) < 0 {
			t.Fatalf("a time is negative")
		}
		if len(data) == 0 || proto.Unmarshal(data, &emptypb.Empty{}) != nil {
			return
		}
		if m == nil {
			t.Fatalf("a sound message was refused")
		}
		var want wrapperspb.BytesValue
		if err := proto.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		if len(m.all(1)) == 1 && !bytes.Equal(m.bytes(1), want.GetValue()) {
			t.Fatalf("field 1 is %q, want %q", m.bytes(1), want.GetValue())
		}
	})
}
