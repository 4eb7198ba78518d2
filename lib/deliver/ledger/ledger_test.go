package ledger

import (
	"encoding/json"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/statefile"
)

// A cursor that is accepted can be used, and is written back whole.
func FuzzFile(f *testing.F) {
	l := New(f.TempDir() + "/cursor.json")
	l.Land("p", "", roaring64.BitmapOf(1, 2, 2e15), journal.Totals{})
	l.Of("p").Done = statefile.Hashes{7, 9}
	if _, err := l.Launch("p", roaring64.BitmapOf(3)); err != nil {
		f.Fatal(err)
	}
	seed, _ := json.Marshal(&l.File)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var file, again File
		if statefile.Parse(data, &file) != nil {
			return
		}
		if written, err := json.Marshal(&file); err != nil || statefile.Parse(written, &again) != nil {
			t.Fatalf("it can't be written back: %v", err)
		}
		rows := roaring64.BitmapOf(1, 3, 2e15)
		for name, record := range file.Partitions {
			if !record.Unpassed(rows).Equals(again.Partitions[name].Unpassed(rows)) || len(record.Flights) != len(again.Partitions[name].Flights) {
				t.Fatalf("%q changed", name)
			}
		}
	})
}
