package cursor

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/privacy/seam"
)

// Fate is what has become of a row at one destination.
type Fate string

// The fates. Their names are part of the JSON output.
const (
	Sent       Fate = "sent"
	Replayed   Fate = "replayed"
	Inherited  Fate = "passed-by-hypaware" // which sent it or withheld it
	Pending    Fate = "pending"
	SetAside   Fate = "set-aside"
	Unnumbered Fate = "unnumbered"
	Withheld   Fate = "withheld"
)

// Fates sorts every row of a complete survey by its fate, as the next tick would see it. replayed
// holds the rows that replays have sent.
func (c *Cursor) Fates(survey *seam.Survey, replayed *roaring64.Bitmap) (map[Fate]*roaring64.Bitmap, error) {
	backlog := &Backlog{Survey: survey}
	if err := c.Account(backlog); err != nil {
		return nil, err
	}
	record := c.Of(survey.Name)
	unnumbered := survey.Rows(func(class seam.Class) bool { return c.audience.Admits(class.Verdict) })
	unnumbered.RemoveRange(0, cache.Unnumbered)
	fates, left := map[Fate]*roaring64.Bitmap{}, survey.All.Clone()
	for _, next := range []struct {
		fate Fate
		rows *roaring64.Bitmap
	}{
		{Sent, record.Sent.Bitmap}, {SetAside, record.Aside.Bitmap}, {Pending, backlog.Pending},
		{Replayed, replayed}, {Inherited, record.Inherited.Bitmap}, {Unnumbered, unnumbered}, {Withheld, survey.All},
	} {
		fates[next.fate] = roaring64.And(left, next.rows)
		left.AndNot(next.rows)
	}
	return fates, nil
}

// Blank returns the cursor that a first org would have.
func Blank() *Cursor { return &Cursor{Ledger: ledger.New(""), audience: seam.Org} }
