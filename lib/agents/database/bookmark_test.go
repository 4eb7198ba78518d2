package database

import (
	"reflect"
	"testing"
)

var sample = &bookmark{
	ends: map[string]tableEnd{"message": {7, 9}},
	sessions: []*entry{
		{id: "a", state: []byte("{}\n"), head: head{Version: 1, Opening: 2, ChangedAt: -3, Due: true, Waits: true}},
		{id: "deleted", state: []byte{}, head: head{Again: true, IsCounted: true}},
	},
}

func TestABookmarkComesBackWholeOrEmpty(t *testing.T) {
	data := sample.encode()
	if got := decodeBookmark(data); !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v", got)
	}
	if got := decodeBookmark(data[:len(data)-1]); len(got.ends)+len(got.sessions) > 0 {
		t.Errorf("one that was cut short gave %+v", got)
	}
}

func FuzzBookmark(f *testing.F) {
	f.Add(sample.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		first := decodeBookmark(data)
		if second := decodeBookmark(first.encode()); !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v", first, second)
		}
	})
}
